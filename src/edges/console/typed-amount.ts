import { AMOUNT_MINOR_MAX, parseAmount } from "../../platform/money/amounts.ts";
import { currencyDigits } from "../../platform/money/currencies.ts";

/** Each way of writing a sum: its whole part, then its fraction. Commas group in threes, or in India's twos. */
const SPELLINGS = [
  /^(\d+)(?:[.,](\d+))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d{2})+,\d{3})(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/,
  /^([1-9]\d{0,2}(?:\s\d{3})+)(?:[.,](\d+))?$/,
];

/** Reads a sum as a person types it, exactly. Throws a RangeError, worded for them, unless it can mean only one sum. */
export function parseTypedAmount(typed: string, currency: string): number {
  const digits = currencyDigits(currency);
  const text = typed
    .toUpperCase()
    .trim()
    .replace(new RegExp(`^${currency}\\s*|\\s*${currency}$`), "");
  const example = digits === 0 ? "1234" : `1234.${"5".padEnd(digits, "0")}`;

  // A point before three digits is how the console itself writes a currency that has three.
  const [, before, mark, after] = /^([1-9]\d{0,2})([.,])(\d{3})$/.exec(text) ?? [];
  if (mark === "," || (mark === "." && digits !== 3)) {
    throw new RangeError(
      `"${text}" is ambiguous: the ${mark === "," ? "comma" : "point"} could mark thousands or decimals. ` +
        `Type ${before}${after} for thousands${digits === 0 ? "" : `, or a point and ${digits} digits for decimals`}.`,
    );
  }
  const match = text.length <= 24 && SPELLINGS.map((spelling) => spelling.exec(text)).find(Boolean);
  if (!match) throw new RangeError(`Type an amount in digits, such as ${example}.`);
  const [, whole = "", fraction = "0"] = match;
  if (/[^0]/.test(fraction.slice(digits)))
    throw new RangeError(`${currency} has ${digits || "no"} decimal places, and amounts are never rounded.`);
  const units = whole.replace(/\D/g, "");
  if (Number(units) * 10 ** digits > AMOUNT_MINOR_MAX) throw new RangeError("This amount is too large.");
  const amountMinor = parseAmount(`${Number(units)}.${fraction.slice(0, digits + 1)}`, currency);
  if (amountMinor === 0) throw new RangeError("Type an amount above zero.");
  return amountMinor;
}
