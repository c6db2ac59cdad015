import { z } from "zod";
import { text } from "../../platform/input.ts";
import { currencyCode } from "../../providers/adapter-kit/settings.ts";

/** One of the shop's own bank accounts. */
export interface Bank {
  currency: string;
  /**
   * What a buyer needs in order to pay in, as labels and values: `{ IBAN: "DE02 1203 0000 0000 2020 51" }`.
   * With it, the pay page offers a transfer for orders in this currency.
   */
  details?: Record<string, string>;
}

const DETAILS_MAX = 12;

// A number would lose its leading zeros, and send the buyer's money to another account.
const value = z.string({ error: "must be text, in quotes even if it is all digits" }).trim().pipe(text(200));

const details = z
  .record(text(60), value, {
    error: ({ code }) =>
      code === "invalid_type"
        ? 'must be labels and values, such as {"IBAN": "DE02 1203 0000 0000 2020 51"}'
        : undefined,
  })
  .refine((given) => {
    const { length } = Object.keys(given);
    return length > 0 && length <= DETAILS_MAX;
  }, `must have from 1 to ${DETAILS_MAX} labels`);

export const banksSchema: z.ZodType<Record<string, Bank>> = z.record(
  z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/),
  z.strictObject({ currency: currencyCode, details: details.optional() }),
  { error: ({ code }) => (code === "invalid_key" ? "a bank's name is up to 40 letters, digits, - and _" : undefined) },
);

/** The details that buyers are given: those of the first bank in the currency that has any. */
export function transferDetails(banks: Record<string, Bank>, currency: string): Record<string, string> | undefined {
  return Object.values(banks).find((bank) => bank.currency === currency && bank.details)?.details;
}
