import { type Money, rescale } from "../../../platform/money/amounts.ts";
import { currencyDigits } from "../../../platform/money/currencies.ts";
import { belowMinimum } from "../../adapter-kit/amounts.ts";
import { ProviderError } from "../../contract/provider-error.ts";

/** Paystack counts hundredths of every currency, even of XOF, which has no minor unit. */
const WIRE_DIGITS = 2;

const LEAST_MINOR: Record<string, number> = { NGN: 5000, GHS: 10, ZAR: 100, KES: 300, USD: 200, XOF: 1 };

export const CURRENCIES = Object.keys(LEAST_MINOR);

export function refusal(money: Money, offered: string[] = CURRENCIES): string | null {
  const { currency } = money;
  const leastMinor = offered.includes(currency) ? LEAST_MINOR[currency] : undefined;
  if (leastMinor === undefined) return `This Paystack account takes ${offered.join(", ")}, and not ${currency}.`;
  return belowMinimum("Paystack", money, leastMinor);
}

export function toWire({ amountMinor, currency }: Money): { amount: number; currency: string } {
  const amount = rescale(amountMinor, currencyDigits(currency), WIRE_DIGITS);
  if (amount === null) throw new ProviderError("rejected", `Paystack can't express this sum of ${currency} exactly`);
  return { amount, currency };
}

/** Paystack drops fractions of a franc, so they are not money. */
export function fromWire(amount: number, currency: string): number {
  const digits = currencyDigits(currency);
  const fraction = amount % 10 ** Math.max(WIRE_DIGITS - digits, 0);
  const amountMinor = rescale(amount - fraction, WIRE_DIGITS, digits);
  if (amountMinor === null) throw new ProviderError("unavailable", `Paystack gave a sum of ${currency} too large`);
  return amountMinor;
}
