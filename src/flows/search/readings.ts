import { isCurrency } from "../../platform/money/currencies.ts";
import { folded, TAGS, trigramsOf } from "./terms.ts";

/** One way to understand what was typed. An order matches if its text holds all the words and it has all the tags. */
export interface Reading {
  words: string[];
  tags: string[];
}

/** Each ambiguous word multiplies the readings, so once there are this many, the rest are read in their likeliest way. */
const READINGS_BEFORE_GUESSING = 4;

/** The sums that a word may be. In "1,234" the comma may mark thousands or decimals. */
function amountsOf(word: string): string[] {
  const [, whole, decimals] = /^\p{Sc}?(\d[\d.,']*?)(?:[.,](\d{1,3}))?\p{Sc}?$/u.exec(word) ?? [];
  if (whole === undefined) return [];
  const digits = whole.replace(/\D/g, "");
  if (decimals === undefined) return [digits];
  return decimals.length === 3 ? [digits + decimals, `${digits}.${decimals}`] : [`${digits}.${decimals}`];
}

/** Likeliest first. */
function meaningsOf(word: string, besideNumber: boolean): Reading[] {
  const tag = (name: string): Reading => ({ words: [], tags: [name] });
  const [, mask, last4] = /^([•*]*)(\d{4})$/.exec(word) ?? [];
  const card = last4 ? [tag(TAGS.card(last4))] : [];
  if (mask) return card;
  const code = word.toUpperCase();
  const currency = besideNumber && isCurrency(code) ? [tag(TAGS.currency(code))] : [];
  return [...card, ...currency, ...amountsOf(word).map(TAGS.amount).map(tag), { words: [word], tags: [] }];
}

/** "4242" may be a card, a sum or part of a reference. There are none where every word is too short to look up. */
export function readingsOf(typed: string): Reading[] {
  const words = folded(typed)
    .replace(/([•*\p{Sc}])\s+(?=[•*\d])/gu, "$1")
    .replace(/(?<=(?:^|\s)\d{1,3}(?: \d{3})*) (?=\d{3}(?: \d{3})*[.,]\d)/g, "")
    .split(/\s+/)
    .map((word) => word.replace(/^[#<"]|[>",]$/g, ""))
    .filter((word) => !/^\p{Sc}?$/u.test(word));
  const hasNumber = words.some((word) => amountsOf(word).length > 0);
  let readings: Reading[] = [{ words: [], tags: [] }];
  for (const word of words) {
    const meanings = meaningsOf(word, hasNumber).slice(0, readings.length < READINGS_BEFORE_GUESSING ? undefined : 1);
    readings = readings.flatMap((so) =>
      meanings.map((more) => ({ words: [...so.words, ...more.words], tags: [...so.tags, ...more.tags] })),
    );
  }
  return readings.filter(({ words, tags }) => tags.length > 0 || words.flatMap(trigramsOf).length > 0);
}
