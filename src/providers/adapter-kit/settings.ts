import { z } from "zod";
import { validate } from "../../platform/errors.ts";
import { amountMinor } from "../../platform/input.ts";
import { isCurrency } from "../../platform/money/currencies.ts";
import type { AgreedRate } from "../contract/fees.ts";

/** Settings that every account takes. */
export interface AccountSettings {
  /** Where the provider's API is. Set it only to use a simulator. */
  apiUrl?: string;
  /** The most calls a second, over all processes. The default is under the provider's limit; more invites 429s. */
  requestsPerSecond?: number;
  /** What buyers see when they choose how to pay. */
  label?: string;
  /** Offer this account only for these currencies. The default is all that the provider takes. */
  currencies?: string[];
  /** The rates that were agreed with the provider. A fee above them opens a `fee_mismatch` case. */
  fees?: AgreedRate[];
}

/** The schema of a full http:// or https:// address. */
export const httpUrl = z.url({ protocol: /^https?$/, error: "must be a full http:// or https:// address" });

/** An address that paths are added to. */
export const baseUrl = httpUrl.transform((url) => url.replace(/\/+$/, ""));

/** The schema of an ISO 4217 code. It takes either case, and gives upper case. */
export const currencyCode = z
  .string({ error: 'must be an ISO 4217 code such as "USD"' })
  .toUpperCase()
  .refine(isCurrency, 'must be an ISO 4217 code such as "USD"');

const percentage = matching(
  /^(100(\.0{1,6})?|\d{1,2}(\.\d{1,6})?)$/,
  'must be from 0 to 100, as decimal text in quotes and with no % sign, such as "2.9"',
);

const agreedRate = z.strictObject({
  method: matching(
    /^[\w-]{1,40}(:[\w -]{1,40})?$/,
    "must be a method as the report names it, such as card or card:amex",
  )
    .toLowerCase()
    .optional(),
  currency: currencyCode.optional(),
  percent: percentage,
  fixedMinor: amountMinor(0).optional(),
  capMinor: amountMinor(0).optional(),
  taxPercent: percentage.optional(),
  from: z.iso.date({ error: "must be a date such as 2027-01-31" }).optional(),
});

const agreedRates = z
  .array(agreedRate, { error: 'must be a list of rates, such as [{"percent": "2.9", "fixedMinor": 30}]' })
  .max(200)
  .refine(
    (rates) =>
      new Set(rates.map(({ method, currency, from }) => [method, currency, from].join())).size === rates.length,
    "has two rates with the same method, currency and start. Give the newer one a `from`",
  );

/** Spread this into an adapter's own schema. */
export const accountSettings = {
  apiUrl: baseUrl.optional(),
  requestsPerSecond: z.number().positive().optional(),
  label: z.string().min(1).max(80).optional(),
  currencies: z.array(currencyCode).min(1).optional(),
  fees: agreedRates.optional(),
};

/** One secret or, while it is being rotated, several. Gives a list. */
export function rotatingSecret(secret: z.ZodType<string, string>): z.ZodType<string[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(secret).min(1));
}

/** The schema of a setting that is text of some form. `remedy` is the error, which never repeats the value. */
export function matching(pattern: RegExp, remedy: string): z.ZodString {
  return z.string({ error: remedy }).regex(pattern, remedy);
}

/** The schema of `currencies`, for a provider that takes only these. */
export function currenciesAmong(provider: string, taken: string[]): typeof accountSettings.currencies {
  const remedy = `may hold only ${taken.join(", ")}, which is all that ${provider} takes`;
  return accountSettings.currencies.refine((given = []) => given.every((code) => taken.includes(code)), remedy);
}

/** Makes the function that checks an account's settings. It throws `invalid_config`, naming the field. */
export function settingsReader<Schema extends z.ZodType>(schema: Schema): (settings: unknown) => z.output<Schema> {
  return (settings) => validate(schema, settings, "invalid_config");
}
