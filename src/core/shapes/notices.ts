import type { CallersTransaction } from "../../platform/database/callers-transaction.ts";
import type { Transaction } from "../../platform/database/database.ts";
import type { NoticeType } from "../rules/draft.ts";
import type { Entitlement } from "./entitlements.ts";
import type { PaymentDueReason } from "./enums.ts";
import type { Membership } from "./memberships.ts";
import type { Attempt, Case, Dispute, Order, Payment, Refund } from "./orders.ts";

/** What each type of notice carries. `order` is as it stood then, and is null only where there is no order. */
export interface NoticeData {
  "order.amended": { order: Order };
  /** The order is covered for the first time, or again after an amendment raised its sum. */
  "order.paid": { order: Order };
  /** Ship it. An order has at most one. */
  "order.confirmed": { order: Order };
  "order.cancelled": { order: Order };
  /** Nothing is left of what was paid. */
  "order.refunded": { order: Order };
  "refund.succeeded": { order: Order | null; refund: Refund };
  "refund.failed": { order: Order | null; refund: Refund };
  "dispute.opened": { order: Order | null; dispute: Dispute };
  "dispute.won": { order: Order | null; dispute: Dispute };
  "dispute.lost": { order: Order | null; dispute: Dispute };
  /** A saved card could not be charged. The buyer can pay at `order.payUrl`. */
  "charge.declined": { order: Order; attempt: Attempt };
  "card.saved": { order: Order; attempt: Attempt };
  "payment.reversed": { order: Order; payment: Payment };
  "case.opened": { order: Order | null; case: Case };
  /** The customer may use it from now on. A renewal, or another grant taking over, sends nothing. */
  "access.started": { order: null; customerId: string; entitlement: Entitlement };
  /** It was withdrawn, or ran out. */
  "access.ended": { order: null; customerId: string; entitlement: Entitlement };
  /** A period is paid, the first one too. */
  "membership.renewed": { order: Order; membership: Membership };
  /** A period needs the member, who can pay at `order.payUrl`. It is sent again after each decline. */
  "membership.payment_due": { order: Order; membership: Membership; reason: PaymentDueReason };
  /** Another plan has taken over. `order` is the present period's. */
  "membership.changed": { order: Order | null; membership: Membership };
  /** A week before the trial ends, or halfway through a shorter one than a fortnight. */
  "membership.trial_ending": { order: Order | null; membership: Membership };
  /** 30 days before a period of half a year or more renews, or a week before an introductory price ends. */
  "membership.renewal_coming": { order: Order | null; membership: Membership };
  /** 30 days before its card expires. */
  "membership.card_expiring": { order: Order | null; membership: Membership };
  /** Its next renewal has another price or interval. */
  "membership.price_changed": { order: Order | null; membership: Membership };
  /** It will end with its period. */
  "membership.cancelled": { order: Order | null; membership: Membership };
  /** It will not renew until it is resumed. */
  "membership.paused": { order: Order | null; membership: Membership };
  /** It will renew again, after a pause or a cancellation. */
  "membership.resumed": { order: Order | null; membership: Membership };
  "membership.ended": { order: Order | null; membership: Membership };
}

/** What a handler is given. */
export type HandledNotice<Type extends NoticeType = NoticeType> = NoticeData[Type] & {
  /** The same on every delivery, and after a restore from backup. Dedupe effects outside the database by it. */
  id: string;
  type: Type;
  timestamp: string;
  /** Counts from 1 the notices of one order, of one membership, or of one customer's access. */
  sequence: number;
  /**
   * Runs `work` in a transaction that also marks this notice as done, so that its rows are written exactly once.
   * On a redelivery after it has committed, `work` is skipped. Call it at most once, and await it.
   */
  transaction(work: (tx: Transaction) => unknown): Promise<void>;
  /**
   * Does the same in a transaction of your own: marks this notice as done in it, and runs `work` unless it was done
   * before. Commit before the handler returns.
   */
  once(transaction: CallersTransaction, work: () => unknown): Promise<void>;
};

/** The shop's handlers, by type of notice. `false` says that a handler which it once had is gone on purpose. */
export type NoticeHandlers = { [Type in NoticeType]?: ((notice: HandledNotice<Type>) => unknown) | false };
