import { z } from "zod";
import { flag, int, maybeInt, maybeText, maybeTime, mode, object, shape, text, time } from "./parts.ts";

export const PAYOUT_STATUSES = ["in_transit", "arrived", "failed"] as const;

/** Only a bank statement makes a payout `arrived`, whatever its provider says. */
export type PayoutStatus = (typeof PAYOUT_STATUSES)[number];

const lineKind = z.enum([
  "payment",
  "refund",
  "dispute",
  "fee",
  "tax",
  "reserve",
  "conversion",
  "carried",
  "adjustment",
  "other_system",
]);

const payoutLine = object({
  number: int,
  /** `other_system` is a payment, refund, dispute or fee of some other system that shares the account. */
  kind: lineKind,
  /** Before the fee, in the payout's currency. Negative where it takes from the payout. */
  amountMinor: int,
  /** Null where the provider doesn't say. */
  feeMinor: maybeInt,
  providerReference: maybeText,
  description: maybeText,
  orderId: maybeText,
  paymentId: maybeText,
  refundId: maybeText,
  disputeId: maybeText,
  /** The provider deducted it without listing it, and it was filled in from our records. */
  inferred: flag,
});
/** One of the sums that a payout is made of. */
export interface PayoutLine extends z.output<typeof payoutLine> {}
export const PayoutLine = shape<PayoutLine>("PayoutLine", payoutLine);

const payout = object({
  id: text,
  account: text,
  mode,
  /** Null for a payout that was recorded from its statement line. */
  providerReference: maybeText,
  status: z.enum(PAYOUT_STATUSES),
  /** What the bank should receive. Negative where the provider debits it. */
  amountMinor: int,
  currency: text,
  /** What the payout itself cost. */
  feeMinor: int,
  /** What statements have shown of it. */
  arrivedMinor: int,
  /** What came, less what its lines and our records explain. Negative for a short payout. */
  unexplainedMinor: int,
  /** The first 200. `payouts.lines` pages through all of them. */
  lines: z.array(PayoutLine),
  lineCount: int,
  /** Its lines have not been read yet. */
  awaitsLines: flag,
  /** The sums of all its lines, by kind. Only `payouts.get` gives them. */
  totals: z.array(object({ kind: lineKind, count: int, amountMinor: int, feeMinor: int })).optional(),
  /** The statement lines that brought it, or took it back. */
  arrivals: z.array(object({ statementLineId: text, bank: text, amountMinor: int, bookedAt: time })),
  /** What the provider says that the statement will show. */
  bankReferences: z.array(text),
  failureReason: maybeText,
  createdAt: time,
  expectedAt: time,
  arrivedAt: maybeTime,
  /** When we learnt that it had failed. */
  failedAt: maybeTime,
});
/** Money that a provider sent to the shop's bank, and what it is made of. */
export interface Payout extends z.output<typeof payout> {}
export const Payout = shape<Payout>("Payout", payout);
