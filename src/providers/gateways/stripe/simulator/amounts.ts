import { rescale } from "../../../../platform/money/amounts.ts";
import { currencyDigits } from "../../../../platform/money/currencies.ts";
import { basisPoints } from "../../../simulator-kit/index.ts";
import { invalid } from "./errors.ts";

const ZERO_DECIMAL = new Set("bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf".split(" "));
const THREE_DECIMAL = new Set("bhd jod kwd omr tnd".split(" "));
/** These have no minor unit, yet travel with two zeros after them. */
const PADDED = new Set(["isk", "ugx"]);

const MINIMUMS: Record<string, number> = {
  ...Object.fromEntries("usd eur aud cad chf nzd sgd brl inr jpy".split(" ").map((currency) => [currency, 50])),
  ...{ gbp: 30, aed: 200, myr: 200, pln: 200, ron: 200, dkk: 250, nok: 300, sek: 300, hkd: 400 },
  ...{ mxn: 1000, thb: 1000, czk: 1500, huf: 17_500 },
};
const AMOUNT_MAX = 99_999_999;
const AMOUNT_MAXIMUMS: Record<string, number> = { idr: 999_999_999_999, inr: 999_999_999 };

export const DISPUTE_FEE = 1500;

function stripeDigits(currency: string): number {
  if (ZERO_DECIMAL.has(currency)) return 0;
  return THREE_DECIMAL.has(currency) ? 3 : 2;
}

/** Every sum in the currency is a multiple of this. */
function stepOf(currency: string): number {
  if (PADDED.has(currency)) return 100;
  return THREE_DECIMAL.has(currency) ? 10 : 1;
}

/** Null where Stripe's units can't hold the sum. */
export function fromMinor(amountMinor: number, currency: string): number | null {
  return rescale(amountMinor, currencyDigits(currency.toUpperCase()), stripeDigits(currency));
}

export function exactlyFromMinor(amountMinor: number, currency: string): number {
  const amount = fromMinor(amountMinor, currency);
  if (amount === null) throw new RangeError(`Stripe can't take ${amountMinor} minor units of ${currency}.`);
  return amount;
}

export function toMinor(amount: number, currency: string): number {
  const minor = rescale(amount, stripeDigits(currency), currencyDigits(currency.toUpperCase()));
  if (minor === null) throw new RangeError(`${amount} ${currency} is no whole number of minor units.`);
  return minor;
}

/** 2.9% and 30 units. The account settles in each currency that it charges in. */
export function processingFee(amount: number, currency: string): number {
  const step = stepOf(currency);
  return Math.min(amount, Math.round((basisPoints(amount, 290) + 30) / step) * step);
}

export function requireStep(amount: number, currency: string, param: string): void {
  const step = stepOf(currency);
  if (amount % step !== 0) throw invalid(`Amounts in ${currency} must be evenly divisible by ${step}.`, { param });
}

export function requireChargeable(amount: number, currency: string, param: string): void {
  const least = MINIMUMS[currency] ?? 1;
  const most = AMOUNT_MAXIMUMS[currency] ?? AMOUNT_MAX;
  if (amount < least) throw invalid(`Amount must be at least ${least}.`, { code: "amount_too_small", param });
  if (amount > most) throw invalid(`Amount must be no more than ${most}.`, { code: "amount_too_large", param });
  requireStep(amount, currency, param);
}
