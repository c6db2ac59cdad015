import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { AMOUNT_MINOR_MAX, describeAmount, formatAmount, parseAmount, rescale } from "./amounts.ts";

const SEEDED = { seed: 4217, numRuns: 500 };
const currency = fc.constantFrom("JPY", "USD", "KWD", "CLF");
const amountMinor = fc.integer({ min: -AMOUNT_MINOR_MAX, max: AMOUNT_MINOR_MAX });

describe("decimal text", () => {
  test.each([
    ["8.20", "USD", 820],
    ["0.07", "USD", 7],
    ["-0.05", "EUR", -5],
    ["500", "JPY", 500],
    ["12.345", "KWD", 12345],
    ["0.001", "KWD", 1],
    ["90071992547409.91", "USD", Number.MAX_SAFE_INTEGER],
  ])("%s %s is %i minor units, both ways", (text, code, minor) => {
    expect(parseAmount(text, code)).toBe(minor);
    expect(describeAmount(minor, code)).toBe(`${text} ${code}`);
  });

  test("zeros may be missing or spare, and zero has no sign", () => {
    expect(["8.2", "8.2000", "008.20"].map((text) => parseAmount(text, "USD"))).toEqual([820, 820, 820]);
    expect(parseAmount("500.00", "JPY")).toBe(500);
    expect(parseAmount("-0.00", "USD")).toBe(0);
  });

  test("every sum survives a round trip", async () => {
    await fc.assert(
      fc.property(amountMinor, currency, (minor, code) => parseAmount(formatAmount(minor, code), code) === minor),
      SEEDED,
    );
  });

  test("a fraction of a minor unit is refused, never rounded", async () => {
    await fc.assert(
      fc.property(amountMinor, currency, fc.stringMatching(/^0{0,5}[1-9]$/), (minor, code, tail) => {
        const text = `${formatAmount(minor, code)}${code === "JPY" ? "." : ""}${tail}`;
        expect(() => parseAmount(text, code)).toThrow(/fraction of a minor unit/);
      }),
      SEEDED,
    );
  });

  test.each(["", " 1", "1\n", "1,000", "1e3", "0x10", ".5", "5.", "+1", "NaN", "١٢"])("%j is not an amount", (text) => {
    expect(() => parseAmount(text, "USD")).toThrow(/not a decimal amount/);
  });

  test("a sum that a number can't hold exactly is refused", () => {
    expect(() => parseAmount("90071992547409.92", "USD")).toThrow(/too large/);
    for (const minor of [8.2, Number.NaN, 2 ** 53]) expect(() => formatAmount(minor, "USD")).toThrow(/whole number/);
  });
});

test("rescaling agrees with exact arithmetic, or gives null", async () => {
  const digits = fc.integer({ min: 0, max: 4 });
  const round = fc.integer({ min: -1e9, max: 1e9 }).map((amount) => amount * 1000);
  await fc.assert(
    fc.property(fc.oneof(fc.maxSafeInteger(), amountMinor, round), digits, digits, (amount, from, to) => {
      const scaled = BigInt(amount) * 10n ** BigInt(to);
      const divisor = 10n ** BigInt(from);
      const exact = Number(scaled / divisor);
      expect(rescale(amount, from, to)).toBe(scaled % divisor === 0n && Number.isSafeInteger(exact) ? exact : null);
    }),
    SEEDED,
  );
  expect(rescale(1.5, 0, 2)).toBeNull();
});
