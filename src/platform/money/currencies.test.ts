import { expect, test } from "vitest";
import { currencyDigits, isCurrency } from "./currencies.ts";

test.each([
  [0, "JPY KRW ISK UGX XOF CLP VND"],
  [2, "USD ZAR NGN HUF TWD IDR MGA MRU"],
  [3, "KWD BHD JOD OMR TND IQD LYD"],
])("ISO 4217 gives %i digits to %s", (digits, codes) => {
  expect(new Set(codes.split(" ").map(currencyDigits))).toEqual(new Set([digits]));
});

test.each(["usd", "", "BTC", "constructor"])("%j is not a currency", (code) => {
  expect(isCurrency(code)).toBe(false);
  expect(() => currencyDigits(code)).toThrow(/not an ISO 4217/);
});
