import { describeAmount, type Money, parseAmount } from "../../platform/money/amounts.ts";

/** As `parseAmount`, with null for an unknown currency or text that is not a whole number of minor units. */
export function parseAmountOrNull(text: string, currency: string): number | null {
  try {
    return parseAmount(text, currency);
  } catch {
    return null;
  }
}

/** For `Adapter.refuses`: a sentence if the sum is under the provider's minimum, and otherwise null. */
export function belowMinimum(provider: string, { amountMinor, currency }: Money, leastMinor: number): string | null {
  return amountMinor < leastMinor ? `${provider} takes no less than ${describeAmount(leastMinor, currency)}.` : null;
}
