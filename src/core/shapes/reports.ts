import { z } from "zod";
import { flag, int, maybeInt, maybeText, mode, object, shape, text, time } from "./parts.ts";

const rowKey = object({
  /** `direct` for bank, cash and balances. */
  provider: text,
  /** Such as `card:visa`, `wallet:apple_pay`, `upi` or `bank_transfer`. It is `unknown` until the provider says. */
  method: text,
  currency: text,
  mode,
  /** The sums are a store's prices, which are not what the shop will be paid. */
  indicative: flag,
});
/** What tells one row of a period from another. Rows that differ in currency, mode or `indicative` must not be added. */
export interface RowKey extends z.output<typeof rowKey> {}

const figures = object({
  /** Less those that were reversed. */
  payments: int,
  /** Money that came in. Spending a balance is not: that money came in with its top-up. */
  grossMinor: int,
  /** Fees that buyers paid on top of the gross. */
  surchargesMinor: int,
  refundsMinor: int,
  /** Withdrawn for disputes, less what was given back. */
  disputesMinor: int,
  /** Null if the fee of any payment was still unknown when the period ended. */
  feesMinor: maybeInt,
  /** Gross and surcharges, less refunds, disputes and fees. Null when `feesMinor` is. */
  netMinor: maybeInt,
  /** The fees in the ledger, whether or not they are all of them. */
  knownFeesMinor: int,
  /** The net by `knownFeesMinor`: what the ledger shows for providers, bank and cash. */
  knownNetMinor: int,
  /** How many payments had no known fee when the period ended. */
  feesUnknown: int,
  /** How many payments were charged their fee in another currency. That currency's row has it. */
  feesInOtherCurrency: int,
  /** Fees over gross, such as 0.029. Null where that would mislead. */
  feeRate: z.number().nullable(),
  /** What went into suspense, less what left it. It is part of the gross. */
  suspenseMinor: int,
  /** Shortfalls that were forgiven. That money never came, so it is outside the gross. */
  writtenOffMinor: int,
  /** Top-ups and credits to customers' balances. It is part of the gross. */
  toBalanceMinor: int,
  /** Paid from customers' balances, less what was refunded to them. It is not part of the gross. */
  fromBalanceMinor: int,
});
/** Sums are minor units of one currency. A correction counts, as a negative, in the period that it was made in. */
export interface Figures extends z.output<typeof figures> {}

const reportRow = object({
  ...rowKey.shape,
  ...figures.shape,
  /** `2027-01-31` by day, `2027-01` by month, and otherwise null. */
  period: maybeText,
  from: time,
  /** The first instant that is left out. */
  to: time,
  /** Every decline, whether or not the buyer went on to pay. */
  failedAttempts: int,
  /** What its payments should cost by the account's `fees`. Null unless each of them has a rate. */
  agreedFeesMinor: maybeInt,
  /** That over the gross, to set beside `feeRate`. */
  agreedFeeRate: z.number().nullable(),
});
/** One provider, method and currency in one period. */
export interface ReportRow extends z.output<typeof reportRow> {}
export const ReportRow = shape<ReportRow>("ReportRow", reportRow);

const taxRow = object({
  period: maybeText,
  from: time,
  to: time,
  currency: text,
  mode,
  /** Null for lines that have no rate. */
  taxPercent: maybeText,
  /** How many have a line at this rate. */
  invoices: int,
  creditNotes: int,
  /** This and the next two are what was invoiced, less what was credited. */
  netMinor: int,
  taxMinor: int,
  totalMinor: int,
  invoicedTaxMinor: int,
  creditedTaxMinor: int,
});
/** One rate of tax on the invoices and credit notes that were issued in a period. */
export interface TaxRow extends z.output<typeof taxRow> {}
export const TaxRow = shape<TaxRow>("TaxRow", taxRow);

const report = object({
  from: time,
  /** The first instant that is left out. */
  to: time,
  timeZone: text,
  data: z.array(ReportRow),
  /** Empty unless the shop issues invoices. */
  tax: z.array(TaxRow),
});
/** The payments report. A period in which nothing happened has no rows. */
export interface Report extends z.output<typeof report> {}
export const Report = shape<Report>("Report", report);

const reportPayment = object({
  ...rowKey.shape,
  ...figures.shape,
  paymentId: text,
  /** Null while it is in suspense. */
  orderId: maybeText,
  orderReference: maybeText,
  account: maybeText,
  providerReference: text,
  /** When its first line in the interval was posted. */
  postedAt: time,
  /** The provider's own time for the payment. */
  paidAt: time,
  /** What the whole payment should cost by the account's `fees`. Null if it has no rate. */
  agreedFeeMinor: maybeInt,
  /** The events behind its ledger lines, and the others from its account about its order. */
  eventIds: z.array(text),
});
/** One payment's share of a row: only what was posted in the interval, in one currency. */
export interface ReportPayment extends z.output<typeof reportPayment> {}
export const ReportPayment = shape<ReportPayment>("ReportPayment", reportPayment);
