import { currencyDigits } from "./currencies.ts";

/** A sum in whole ISO 4217 minor units. */
export interface Money {
  amountMinor: number;
  currency: string;
}

/** The largest sum of one order. Thousands of them still add up exactly in a JavaScript number. */
export const AMOUNT_MINOR_MAX = 999_999_999_999;

/**
 * Reads decimal text exactly, with no float on the way. A fraction of a minor unit is refused.
 * @example parseAmount("8.20", "USD") // 820
 */
export function parseAmount(text: string, currency: string): number {
  const digits = currencyDigits(currency);
  const match = /^(-?)(\d{1,20})(?:\.(\d{1,20}))?$/.exec(text);
  if (!match) throw new RangeError(`${JSON.stringify(text.slice(0, 50))} is not a decimal amount such as "8.20"`);
  const [, sign, whole, fraction = ""] = match;
  if (/[^0]/.test(fraction.slice(digits))) {
    throw new RangeError(`${text} has a fraction of a minor unit: ${currency} has ${digits} decimal places`);
  }
  const minor = Number(`${whole}${fraction.slice(0, digits).padEnd(digits, "0")}`);
  if (!Number.isSafeInteger(minor)) throw new RangeError(`${text} ${currency} is too large to count exactly`);
  return sign && minor !== 0 ? -minor : minor;
}

/**
 * Writes minor units as exact decimal text.
 * @example formatAmount(12345, "KWD") // "12.345"
 */
export function formatAmount(amountMinor: number, currency: string): string {
  if (!Number.isSafeInteger(amountMinor)) throw new RangeError(`${amountMinor} is not a whole number of minor units`);
  const digits = currencyDigits(currency);
  const text = String(Math.abs(amountMinor)).padStart(digits + 1, "0");
  const decimal = digits === 0 ? text : `${text.slice(0, -digits)}.${text.slice(-digits)}`;
  return amountMinor < 0 ? `-${decimal}` : decimal;
}

/** A sum for a sentence: "49.99 ZAR". */
export function describeAmount(amountMinor: number, currency: string): string {
  return `${formatAmount(amountMinor, currency)} ${currency}`;
}

/**
 * Converts between ISO minor units and a provider's own scale. Gives null where the other scale
 * can't hold the sum exactly, because money is never rounded.
 */
export function rescale(amount: number, fromDigits: number, toDigits: number): number | null {
  const factor = 10 ** Math.abs(toDigits - fromDigits);
  const scaled = toDigits >= fromDigits ? amount * factor : amount / factor;
  return Number.isSafeInteger(amount) && Number.isSafeInteger(scaled) ? scaled : null;
}

export function sumOf<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** A rate such as 0.029 as `2.90%`, or nothing if it is not known. */
export function formatRate(rate: number | null): string {
  return rate === null ? "" : `${(rate * 100).toFixed(2)}%`;
}
