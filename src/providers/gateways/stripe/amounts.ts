import { describeAmount, type Money, rescale } from "../../../platform/money/amounts.ts";
import { currencyDigits, isCurrency } from "../../../platform/money/currencies.ts";
import { ProviderError } from "../../contract/provider-error.ts";

const ZERO_DECIMAL = new Set("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(" "));
/** Sent in thousandths that must end in 0. */
const THREE_DECIMAL = new Set(["BHD", "JOD", "KWD", "OMR", "TND"]);

/** In ISO minor units. Stripe judges any other currency after converting it, so there only Stripe can refuse. */
const MINIMUM_MINOR: Record<string, number> = {
  AED: 200,
  AUD: 50,
  BRL: 50,
  CAD: 50,
  CHF: 50,
  CZK: 1500,
  DKK: 250,
  EUR: 50,
  GBP: 30,
  HKD: 400,
  HUF: 17500,
  INR: 50,
  JPY: 50,
  MXN: 1000,
  MYR: 200,
  NOK: 300,
  NZD: 50,
  PLN: 200,
  RON: 200,
  SEK: 300,
  SGD: 50,
  THB: 1000,
  USD: 50,
};

/** Null where Stripe's scale is not certain. Its documentation gives UGX both none and two, a hundredfold apart. */
function stripeDigits(currency: string): number | null {
  if (ZERO_DECIMAL.has(currency)) return 0;
  if (THREE_DECIMAL.has(currency)) return 3;
  return currency === "ISK" || (isCurrency(currency) && currencyDigits(currency) === 2) ? 2 : null;
}

/** The sum on Stripe's scale, or null if that can't hold it exactly. */
export function exactAmount({ amountMinor, currency }: Money): number | null {
  const digits = stripeDigits(currency);
  if (digits === null || amountMinor < 0 || (digits === 3 && amountMinor % 10 !== 0)) return null;
  return rescale(amountMinor, currencyDigits(currency), digits);
}

function whyInexact({ amountMinor, currency }: Money): string {
  if (stripeDigits(currency) === null) return `Stripe has no certain scale for ${currency}. Use another account.`;
  const step = describeAmount(THREE_DECIMAL.has(currency) ? 10 : ZERO_DECIMAL.has(currency) ? 100 : 1, currency);
  return `Stripe counts in steps of ${step}, so it can't take ${describeAmount(amountMinor, currency)} exactly.`;
}

/** The sum for a request. One that Stripe can't express is rejected before anything is sent. */
export function toStripeAmount(money: Money): number {
  const amount = exactAmount(money);
  if (amount === null) throw new ProviderError("rejected", whyInexact(money));
  return amount;
}

/** One of Stripe's sums in ISO minor units, or null if it is not a whole number of them. */
export function exactMoney(amount: number, stripeCurrency: string): Money | null {
  const currency = stripeCurrency.toUpperCase();
  const digits = stripeDigits(currency);
  const amountMinor = digits === null ? null : rescale(amount, digits, currencyDigits(currency));
  return amountMinor === null ? null : { amountMinor, currency };
}

/** As `exactMoney`, for a sum that the answer is useless without. */
export function fromStripeAmount(amount: number, stripeCurrency: string): Money {
  const money = exactMoney(amount, stripeCurrency);
  if (money) return money;
  throw new ProviderError("unavailable", `Stripe's amount ${amount} ${stripeCurrency} has no exact ISO 4217 value`);
}

/** A sentence on why Stripe can't take the sum, or null if it can. Zero passes: it only saves a card. */
export function whyRefused(money: Money, currencies: string[] | undefined): string | null {
  const { amountMinor, currency } = money;
  if (currencies && !currencies.includes(currency)) return `This account takes only ${currencies.join(", ")}.`;
  if (exactAmount(money) === null) return whyInexact(money);
  const minimum = MINIMUM_MINOR[currency] ?? 0;
  return amountMinor > 0 && amountMinor < minimum
    ? `Stripe takes at least ${describeAmount(minimum, currency)}.`
    : null;
}
