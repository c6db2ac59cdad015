import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AMOUNT_MINOR_MAX, formatAmount } from "../../platform/money/amounts.ts";
import { amountText } from "./format.ts";
import { parseTypedAmount } from "./typed-amount.ts";

test.each([
  ["8.20", "USD", 820],
  ["8,2", "EUR", 820],
  [" 1,234.50 usd ", "USD", 123_450],
  ["1.234,50", "EUR", 123_450],
  ["1 234,50", "ZAR", 123_450],
  ["1,23,456.00", "INR", 12_345_600],
  ["1,234,567", "JPY", 1_234_567],
  ["1.234", "KWD", 1234],
  ["0,125", "KWD", 125],
])("%s %s is read exactly", (typed, currency, amountMinor) => {
  expect(parseTypedAmount(typed, currency)).toBe(amountMinor);
});

test.each([
  ["1,234", "USD", "ambiguous"],
  ["1,234", "KWD", "ambiguous"],
  ["1.230", "USD", "ambiguous"],
  ["1.000", "JPY", "ambiguous"],
  ["0.005", "USD", "never rounded"],
  ["10.5", "JPY", "no decimal places"],
  ["0.00", "USD", "above zero"],
  ["99999999999999999", "USD", "too large"],
  ...["", "-5", "1e3", "0x10", "12,34.5", "1.2.3", "5 EUR", "1USD2", "١٢"].map((typed) => [typed, "USD", "in digits"]),
])("%s %s is refused with the reason", (typed, currency, reason) => {
  expect(() => parseTypedAmount(typed, currency)).toThrow(reason);
});

test("a sum that the console shows or fills in is read back as itself", async () => {
  const amounts = fc.integer({ min: 1, max: AMOUNT_MINOR_MAX });
  await fc.assert(
    fc.property(amounts, fc.constantFrom("USD", "KWD"), (amountMinor, currency) => {
      for (const write of [amountText, formatAmount])
        expect(parseTypedAmount(write(amountMinor, currency), currency)).toBe(amountMinor);
    }),
  );
});
