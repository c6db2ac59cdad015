import type { Money } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import type { ProviderIo, Window } from "./adapter.ts";
import type { Details } from "./snapshot.ts";

/** How the provider tells what it has paid to the shop's bank. Every call here only reads. */
export interface Payouts {
  /** Pages of the payouts created in the window, in any order. It leaves out those that have not left the balance. */
  list(window: Window, io: ProviderIo): AsyncIterable<PayoutSnapshot[]>;
  /** Pages of one payout's lines, each line once. The engine stores them whole, so they need no ids. */
  lines?(payout: PayoutSnapshot, io: ProviderIo): AsyncIterable<PayoutLineSnapshot[]>;
  /** All that the provider holds for the shop now, available or pending, without reserves. One sum for each currency. */
  balance?(io: ProviderIo): Promise<Money[]>;
  /**
   * True where a failed payout keeps its lines, and its sum comes back as one `carried` line of a later payout.
   * False where its lines are listed again under the later one.
   */
  failedKeepsLines: boolean;
}

/** One payout. Its amount is what the bank should receive, and is negative where the provider debits the bank. */
export interface PayoutSnapshot extends Money {
  /** Unique within the account. */
  reference: string;
  /** `sent` once the money has left the balance, whatever the provider says of its arrival. Only a statement proves that. */
  status: "sent" | "failed";
  /** Where the provider gives no date, the time of its latest payment. */
  createdAt: Instant;
  /** When the provider expects it at the bank. */
  expectedAt?: Instant | null;
  /** What the payout itself cost, taken from the balance on top of the amount. It must not also be a line. */
  feeMinor?: number;
  /** Codes that tell this payout from any other on a statement: one for each credit, where it arrives in parts. */
  bankReferences?: string[];
  /** Text that the statement may show for any payout of this account, such as the provider's name. */
  descriptor?: string | null;
  failureReason?: string | null;
  /**
   * - `all`: the lines should add up to the amount and the fee.
   * - `payments`: refunds and disputes are deducted without being listed. The engine fills them in from its records.
   * - `later`: the provider is still working them out.
   * - `none`: it is a withdrawal from the balance, made of nothing in particular.
   */
  lines: "all" | "payments" | "later" | "none";
  /** Whatever `lines` needs to find them. */
  details?: Details;
}

/**
 * - `payment`, `refund`, `dispute`: ours or another system's. One that is undone, such as a dispute that was won, has
 *   the same kind and the other sign.
 * - `fee`, `tax`: charged apart from any other line. With a `paymentReference`, it is part of that payment's fee.
 * - `reserve`: held back, or released.
 * - `conversion`: moved to or from the balance in another currency.
 * - `carried`: stays in the balance or comes from it, such as a debt carried forward or a failed payout's sum.
 * - `adjustment`: anything else that the provider names, such as a loan, a top-up or a correction.
 */
export type PayoutLineKind =
  "payment" | "refund" | "dispute" | "fee" | "tax" | "reserve" | "conversion" | "carried" | "adjustment";

/** One line, in ISO minor units of the payout's currency. It adds `amountMinor - feeMinor` to the payout. */
export interface PayoutLineSnapshot {
  kind: PayoutLineKind;
  /** Before the fee, and with any surcharge. Negative where it takes from the payout, as a refund or a fee does. */
  amountMinor: number;
  /** Positive when charged, with its tax, as a snapshot gives it. Null where one was taken and the line doesn't say. */
  feeMinor: number | null;
  /** For a refund or a dispute, as its snapshot names it. For other kinds, the provider's id of the line. */
  reference?: string | null;
  /** The payment that it is or belongs to, as its snapshot names it. */
  paymentReference?: string | null;
  /** Finds the payment where the line doesn't name it. */
  checkoutId?: string | null;
  /** The provider's word for this kind of line. It must hold nothing about the buyer. */
  description?: string | null;
}
