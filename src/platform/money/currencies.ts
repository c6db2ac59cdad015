import * as iso4217 from "dinero.js/currencies";

// ISO 4217 gives the ariary and the ouguiya two digits, although each divides into fifths.
const DIGITS = new Map<string, number>(
  Object.values(iso4217).map(({ code, base, exponent }) => [code, base === 10 ? exponent : 2]),
);

/** Whether it is an ISO 4217 code that we know, in upper case. */
export function isCurrency(code: string): boolean {
  return DIGITS.has(code);
}

/** How many digits ISO 4217 gives the currency's minor unit: JPY 0, USD 2, KWD 3. */
export function currencyDigits(currency: string): number {
  const digits = DIGITS.get(currency);
  if (digits === undefined) throw new RangeError(`${JSON.stringify(currency)} is not an ISO 4217 currency code`);
  return digits;
}
