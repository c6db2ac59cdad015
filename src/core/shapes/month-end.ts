import { z } from "zod";
import { flag, int, maybeText, mode, object, shape, text, time } from "./parts.ts";

const monthEndRow = object({
  /** Where the money is. `unexplained` holds differences that wait for a person. */
  ledgerAccount: z.enum(["provider", "reserves", "in_transit", "bank", "cash", "unexplained"]),
  /** The provider account or the bank. Null for cash, and for bank entries that name no bank. */
  name: maybeText,
  currency: text,
  mode,
  /** The sums are a store's prices, which are not what the shop will be paid. */
  indicative: flag,
  openingMinor: int,
  /** Payments and their surcharges, less reversals. */
  takingsMinor: int,
  refundsMinor: int,
  disputesMinor: int,
  /** The fees that are known. */
  feesMinor: int,
  /** From the provider into transit, less the payouts that failed. */
  payoutsMinor: int,
  /** From transit into the bank. */
  depositsMinor: int,
  otherMinor: int,
  /** `otherMinor` by kind of entry, such as `other_system`, `reserve`, `tax` or `difference`. */
  other: z.record(text, int),
  closingMinor: int,
  /** How many of the period's payments had no known fee when it ended. */
  feesUnknown: int,
  /** The last time in the period that the provider gave its own balance, if it did. */
  providerBalance: object({
    readAt: time,
    amountMinor: int,
    /** Our balance at that moment. */
    ledgerMinor: int,
    /** The provider's less ours. Other systems' sales and standalone fees show here until a payout lists them. */
    differenceMinor: int,
  }).nullable(),
});
/** One balance, and what moved it. Money that left is negative, so the opening and the movements add up to the closing. */
export interface MonthEndRow extends z.output<typeof monthEndRow> {}
export const MonthEndRow = shape<MonthEndRow>("MonthEndRow", monthEndRow);

const monthEnd = object({
  from: time,
  /** The first instant that is left out. */
  to: time,
  timeZone: text,
  data: z.array(MonthEndRow),
});
/** Where the shop's money was at each end of a period. */
export interface MonthEnd extends z.output<typeof monthEnd> {}
export const MonthEnd = shape<MonthEnd>("MonthEnd", monthEnd);
