// What an order is found by. The index and the query both take their keys from here, so they can't disagree.
import { crc32 } from "node:zlib";
import { AMOUNT_MINOR_MAX } from "../../platform/money/amounts.ts";

/** How many orders are searched at a time. A block in which every order matches is read in a few milliseconds. */
export const BLOCK_SIZE = 16_384;

// A key is a term's hash, with its block above that. Keys may collide, so whatever they find is checked.
const HASH_BITS = 18;
const BLOCKS_IN_KEY = 2 ** (31 - HASH_BITS);

export function hashOf(term: string): number {
  return crc32(term) % 2 ** HASH_BITS;
}

/** SQL for the keys that an array of hashes has in a block. */
export function keysIn(block: string, hashes: string): string {
  return `array(select hash + (${block} % ${BLOCKS_IN_KEY} << ${HASH_BITS}) from unnest(${hashes}) hash)`;
}

/** Without letter case, accents and apostrophes, whatever the database's locale. Capitals first, to turn ß into ss. */
export function folded(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}'’]/gu, "")
    .toUpperCase()
    .toLowerCase()
    .replaceAll("ς", "σ");
}

/** Every run of three characters. A shorter word has none. */
export function trigramsOf(word: string): string[] {
  const letters = [...word];
  return letters.slice(2).map((letter, place) => `${letters[place]}${letters[place + 1]}${letter}`);
}

export const TAGS = {
  any: "order",
  status: (status: string): string => `status:${status}`,
  currency: (code: string): string => `currency:${code}`,
  account: (accountId: number): string => `account:${accountId}`,
  card: (last4: string): string => `card:${last4}`,
  /** From decimal text, so that "50" and "50.00" are one amount. */
  amount: (decimal: string): string =>
    `amount:${decimal
      .replace(/^0+(?=\d)/, "")
      .replace(/(\.\d*?)0+$/, "$1")
      .replace(/\.$/, "")}`,
};

// A sum lies in a band about 2% wide, and in three wider ones, each of four bands of the level below.
const BAND_LEVELS = [0, 1, 2, 3];
const BANDS_A_DOUBLING = 32;

const bandOf = (amountMinor: number): number => Math.floor(Math.log2(amountMinor + 1) * BANDS_A_DOUBLING);
const bandTerm = (band: number, level: number): string => `band:${level}:${Math.floor(band / 4 ** level)}`;

export function bandsOf(amountMinor: number): string[] {
  return BAND_LEVELS.map((level) => bandTerm(bandOf(amountMinor), level));
}

/** The fewest bands that cover a range of sums. */
export function bandsBetween(leastMinor = 0, mostMinor = AMOUNT_MINOR_MAX): string[] {
  const terms: string[] = [];
  const end = bandOf(mostMinor) + 1;
  for (let band = bandOf(leastMinor); band < end; ) {
    const level = BAND_LEVELS.findLast((each) => band % 4 ** each === 0 && band + 4 ** each <= end) ?? 0;
    terms.push(bandTerm(band, level));
    band += 4 ** level;
  }
  return terms;
}
