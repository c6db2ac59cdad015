import { describeAmount, type Money } from "../../../platform/money/amounts.ts";
import { currencyDigits, isCurrency } from "../../../platform/money/currencies.ts";
import { belowMinimum } from "../../adapter-kit/amounts.ts";

const WHOLE_UNITS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(" ");
const THOUSANDTHS = "BHD IQD JOD KWD OMR TND".split(" ");
const RUPEE_MINOR_MIN = 100;

/** Only currencies that Razorpay counts as ISO 4217 does are taken, so no sum is ever converted. */
export function isTaken(currency: string): boolean {
  if (!isCurrency(currency)) return false;
  return currencyDigits(currency) === 2 || WHOLE_UNITS.includes(currency) || THOUSANDTHS.includes(currency);
}

/** Why Razorpay can't take or refund the sum, or null if it can. */
export function refusal({ amountMinor, currency }: Money, currencies?: string[]): string | null {
  if (currencies && !currencies.includes(currency)) return `This account takes only ${currencies.join(", ")}.`;
  if (!isTaken(currency)) return `Razorpay does not take ${currency}.`;
  if (THOUSANDTHS.includes(currency) && amountMinor % 10 !== 0) {
    return `Razorpay takes ${currency} only in steps of ${describeAmount(10, currency)}.`;
  }
  return belowMinimum("Razorpay", { amountMinor, currency }, currency === "INR" ? RUPEE_MINOR_MIN : 1);
}
