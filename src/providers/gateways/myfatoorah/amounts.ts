import { formatAmount, type Money } from "../../../platform/money/amounts.ts";
import { parseAmountOrNull } from "../../adapter-kit/amounts.ts";
import { ProviderError } from "../../contract/provider-error.ts";

/** Another currency would be converted at MyFatoorah's rate, and could be refunded only at a guess. */
export function refusal({ amountMinor, currency }: Money, baseCurrency: string): string | null {
  if (currency !== baseCurrency) return `This MyFatoorah account takes ${baseCurrency}, and not ${currency}.`;
  return amountMinor > 0 ? null : "MyFatoorah takes only sums above zero.";
}

/** Major units as a JSON number, written digit for digit. */
export function toWire({ amountMinor, currency }: Money): RawJSON {
  return JSON.rawJSON(formatAmount(amountMinor, currency));
}

/** Null unless the text is a whole number of minor units, and not negative. */
export function exactMinor(text: string | null, currency: string): number | null {
  if (text === null || !/^(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/.test(text)) return null;
  return parseAmountOrNull(text.replaceAll(",", ""), currency);
}

export function fromWire(text: string, currency: string): number {
  const amountMinor = exactMinor(text, currency);
  if (amountMinor !== null) return amountMinor;
  throw new ProviderError(
    "unavailable",
    `MyFatoorah gave ${JSON.stringify(text.slice(0, 30))} as a sum of ${currency}`,
  );
}
