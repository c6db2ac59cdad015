/**
 * An order's transfer reference is an ISO 11649 creditor reference: `RF`, two check digits, and the first 60 bits of
 * the order's id in Crockford's base 32. So it needs no column, and comes out the same after a restore. Its 16
 * characters fit the 18 that British banks carry. The odds that any two of a million orders share one are 1 in 2 million.
 */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

const ID_PREFIX = "ord_";

/** Five hex digits and four characters of the alphabet both hold 20 bits. */
const GROUPS = [0, 1, 2];

/** By ISO 7064, where a letter counts as the two digits from 10 to 35. */
function checkDigits(body: string): string {
  let rest = 0;
  for (const character of `${body}RF00`) {
    const value = Number.parseInt(character, 36);
    rest = (rest * (value < 10 ? 10 : 100) + value) % 97;
  }
  return String(98 - rest).padStart(2, "0");
}

/** What the buyer quotes on a bank transfer, such as `RF714K7MQ2XD90TB`. */
export function transferReference(orderId: string): string {
  let body = "";
  for (const group of GROUPS) {
    const start = ID_PREFIX.length + group * 5;
    const bits = Number.parseInt(orderId.slice(start, start + 5), 16);
    for (let shift = 15; shift >= 0; shift -= 5) body += ALPHABET[(bits >> shift) & 31];
  }
  return `RF${checkDigits(body)}${body}`;
}

function orderIdPrefix(body: string): string {
  const digits = GROUPS.map((group) =>
    [...body.slice(group * 4, group * 4 + 4)]
      .reduce((bits, character) => bits * 32 + ALPHABET.indexOf(character), 0)
      .toString(16)
      .padStart(5, "0"),
  );
  return ID_PREFIX + digits.join("");
}

/** German and Dutch banks number the pieces of a long text, and may break it in the middle of a reference. */
const PIECE_NUMBERS = /[?>][26]\d/g;

/**
 * How the ids begin of the orders whose references are in a text. Letter case, spaces, line breaks and punctuation
 * don't count, and `O`, `I` and `L` are read as the digits that they look like. Any other slip fails the check digits.
 */
export function quotedOrderPrefixes(text: string): string[] {
  const prefixes = new Set<string>();
  for (const reading of new Set([text, text.replace(PIECE_NUMBERS, "")])) {
    const bare = reading
      .normalize("NFKC")
      .toUpperCase()
      .replace(/[^0-9A-Z]+/g, "")
      .replaceAll("O", "0")
      .replace(/[IL]/g, "1");
    for (const [, check, body = ""] of bare.matchAll(/RF(?=(\d\d)([^U]{12}))/g))
      if (check === checkDigits(body)) prefixes.add(orderIdPrefix(body));
  }
  return [...prefixes];
}
