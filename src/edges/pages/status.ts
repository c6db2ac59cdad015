import type { Bill } from "../../billing/memberships/bills.ts";
import { isShortByAmendment } from "../../core/rules/amended.ts";
import { debtOf, isDismissed, owedMinor } from "../../core/rules/debts.ts";
import { isBeingTried, isUnanswered, mayYetBePaid } from "../../core/rules/doubts.ts";
import type { AttemptRow, OrderRecord, OrderRow, RefundRow } from "../../core/rules/record.ts";
import { isReviewClosed } from "../../core/rules/reviews.ts";
import {
  countedPayments,
  holdsMoney,
  leftMinor,
  needsPaying,
  netMinor,
  outstandingMinor,
  takesMoney,
} from "../../core/rules/sums.ts";
import { surplusMinor } from "../../core/rules/surplus.ts";
import { isAwaitingTransfer, shortTransfer } from "../../core/rules/transfers.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { type Instant, isoTime, MINUTE, SECOND } from "../../platform/time.ts";
import type { BuyerState, OrderStatus } from "../client/index.ts";
import { declineForBuyer } from "./declines.ts";

/** All that a buyer's page is drawn from. */
export interface Visit {
  record: OrderRecord;
  order: OrderRow;
  now: Instant;
  /** A restore may have lost a payment of this order, which the record doesn't show yet. */
  awaitsRestore: boolean;
  /** What it pays for, if it is a membership's order. */
  bill?: Bill | null;
}

/** A buyer who is back this soon after a decline has had no time to try another card. */
const SECOND_TRY_MIN_MS = 15 * SECOND;

/** Long enough for a webhook or the sweeper to bring what the look-up on a return missed. */
const RETURN_GRACE_MS = 2 * MINUTE;

const SETTLED: BuyerState[] = ["paid", "confirmed", "reserved", "card_saved", "overpaid", "refunded", "charged_back"];

const AWAITING_REVIEW: BuyerState[] = ["under_review", "overpaid", "paid_after_cancel", "refund_failed"];

/** What the buyer is told. It holds nothing personal, because anyone with the link can read it. */
export function buyerStatus(visit: Visit): OrderStatus {
  const { record, order } = visit;
  const review = reviewReason(visit);
  const state = buyerState(visit, review !== null);
  const decline = state === "failed" || state === "confirming" ? lastAttempt(record)?.declines.at(-1) : undefined;
  const hasEnded = order.status === "cancelled" && (state === "cancelled" || state === "expired");
  const mayStart = ["pay", "failed", "owing", "confirming", "awaiting_transfer", "short_transfer"].includes(state);
  return {
    state,
    review: state === "under_review" ? review : null,
    decline: decline ? declineForBuyer(decline) : null,
    refundAt: state === "overpaid" ? isoTime(surplusRefundAt(visit)) : null,
    canPay: mayStart && acceptsPayment(visit),
    settled: SETTLED.includes(state) || (hasEnded && nothingPending(visit)) || wasReviewed(record, state),
    currency: order.currency,
    amountMinor: order.amountMinor,
    paidMinor: order.paidMinor,
    refundedMinor: order.refundedMinor,
    outstandingMinor: outstandingMinor(order),
  };
}

/** Whether the shop has closed the case that the state would have the buyer wait for. */
export function wasReviewed(record: OrderRecord, state: BuyerState): boolean {
  return AWAITING_REVIEW.includes(state) && isReviewClosed(record);
}

/**
 * The failed refunds that the page speaks of: those that leave something certainly owed or else, on an order that is
 * no longer a sale, those whose case was dismissed. Nothing else explains why the shop holds that money.
 */
export function failedRefunds({ record, order }: Visit): RefundRow[] {
  const owed = record.refunds.filter((refund) => owedMinor(record, refund) > 0);
  if (owed.length > 0 || (order.status !== "refunded" && order.status !== "cancelled")) return owed;
  return record.refunds.filter((refund) => debtOf(record, refund).certainMinor > 0 && isDismissed(record, refund));
}

/**
 * Whether the status assumes that a declined or abandoned checkout is still unpaid. A buyer can pay one at any
 * moment, without a webhook, so the provider is asked before they are told to pay or to order again.
 */
export function needsFreshLookUp({ record, order }: Visit): boolean {
  const isUnpaid = needsPaying(order) || (order.cancelReason === "expired" && !holdsMoney(record));
  const isWaiting = record.attempts.some(({ status }) => status === "open" || status === "processing");
  return isUnpaid && !isWaiting && record.attempts.some(mayYetBePaid);
}

function buyerState(visit: Visit, underReview: boolean): BuyerState {
  const { record, order } = visit;
  if (failedRefunds(visit).length > 0) return "refund_failed";
  if (order.status === "cancelled") return cancelledState(visit);
  if (order.kind === "card_setup") return needsPaying(order) ? unpaidState(visit) : "card_saved";
  if (underReview) return "under_review";
  if (!needsPaying(order)) {
    if (surplusMinor(record, order) > 0 || holdsOtherCurrency(visit)) return "overpaid";
    return returnedMoneyState(record) ?? (order.paidMinor > 0 ? "paid" : "confirmed");
  }
  if (order.reservedMinor > 0) return "reserved";
  // An operator accepted what was paid as enough, even if it is short.
  if (order.terms === "accepted")
    return holdsMoney(record) ? "confirmed" : (returnedMoneyState(record) ?? unpaidState(visit));
  return unpaidState(visit);
}

/** When the last of the extra goes back by itself. Null if any of it waits for a person. */
function surplusRefundAt({ record, order }: Visit): Instant | null {
  const going = record.payments.filter(({ refundAt }) => refundAt !== null);
  const isAll = going.length > 0 && sumOf(going, ({ amountMinor }) => amountMinor) >= surplusMinor(record, order);
  return isAll ? Math.max(...going.map(({ refundAt }) => refundAt ?? 0)) : null;
}

/** Where the buyer's money went, if the shop holds none of it. What is still undecided comes first. */
function returnedMoneyState(record: OrderRecord): BuyerState | null {
  if (holdsMoney(record)) return null;
  const chargebacks = record.disputes.filter(takesMoney);
  if (chargebacks.some(({ status }) => status === "open")) return "disputed";
  if (record.refunds.some(({ status }) => status === "pending")) return "refunding";
  if (chargebacks.length > 0) return "charged_back";
  return record.refunds.some(({ status }) => status === "succeeded") ? "refunded" : null;
}

function cancelledState(visit: Visit): BuyerState {
  const { record, order } = visit;
  if (holdsMoney(record)) return "paid_after_cancel";
  const goneBack = returnedMoneyState(record);
  if (goneBack) return goneBack;
  if (order.cancelReason !== "expired") return "cancelled";
  return waitingState(visit) ?? "expired";
}

function unpaidState(visit: Visit): BuyerState {
  const { record, order } = visit;
  const waiting = waitingState(visit);
  if (waiting) return waiting;
  if (hasExpired(visit)) return "expired";
  if (lastAttempt(record)?.status === "failed" && !isAwaitingTransfer(record, order)) return "failed";
  if (shortTransfer(record, order)) return "short_transfer";
  if (order.transferChosenAt) return "awaiting_transfer";
  return order.status === "confirmed" ? "owing" : "pay";
}

/** Null only if the buyer has not paid, as far as anyone can tell. */
function waitingState(visit: Visit): BuyerState | null {
  const { record, order } = visit;
  const slow = record.attempts.find(({ status }) => status === "processing");
  // A saved card's charge is `processing` from the start, before the provider has said anything.
  // So is a payment whose status the adapter doesn't know.
  if (slow)
    return slow.oddities.length > 0 || slow.kind === "card" || order.kind === "card_setup"
      ? "confirming"
      : "processing";
  if (visit.awaitsRestore) return "confirming";
  return record.attempts.some((attempt) => mayHaveBeenPaid(attempt, visit)) ? "confirming" : null;
}

function mayHaveBeenPaid(attempt: AttemptRow, { record, now }: Visit): boolean {
  if (!mayYetBePaid(attempt)) return false;
  if (attempt.status === "open" || isUnanswered(attempt) || isBeingTried(attempt)) return true;
  // The provider has answered since the buyer came back, but its API may lag behind a payment.
  const { returnedAt, payable } = attempt;
  if (returnedAt === null || !payable || now - returnedAt >= RETURN_GRACE_MS) return false;
  return !record.attempts.some(({ declines }) => declines.some(({ at }) => at > returnedAt - SECOND_TRY_MIN_MS));
}

function reviewReason(visit: Visit): OrderStatus["review"] {
  const { record, order } = visit;
  if (order.terms === "accepted") return null;
  if (order.refusal !== null && netMinor(order) + order.reservedMinor > 0) return "refused";
  if ((needsPaying(order) || order.status === "refunded") && holdsOtherCurrency(visit)) return "wrong_currency";
  if (order.status !== "pending") return null;
  if (record.cases.some(({ kind, status }) => kind === "reservation_mismatch" && status === "open")) return "mismatch";
  // Bank, cash and balance may come in parts by design. A provider's checkout was for all that was owed.
  const last = countedPayments(record, order).at(-1);
  const isTooLate = hasExpired(visit) && !waitingState(visit);
  const fellShort =
    last?.source === "provider"
      ? isTooLate || !isShortByAmendment(record, order, last)
      : isTooLate && last?.source === "bank_transfer";
  return fellShort && order.reservedMinor === 0 && netMinor(order) > 0 ? "short" : null;
}

function holdsOtherCurrency({ record, order }: Visit): boolean {
  return record.payments.some((payment) => payment.currency !== order.currency && leftMinor(record, payment) > 0);
}

function nothingPending({ record: { attempts, refunds }, awaitsRestore }: Visit): boolean {
  if (awaitsRestore) return false;
  return attempts.every(({ dueAt }) => dueAt === null) && refunds.every(({ status }) => status !== "pending");
}

function hasExpired({ order, now }: Visit): boolean {
  return order.status === "pending" && order.expiresAt !== null && order.expiresAt <= now;
}

function acceptsPayment(visit: Visit): boolean {
  const { record, order } = visit;
  if (visit.awaitsRestore) return false;
  return needsPaying(order) && !hasExpired(visit) && record.attempts.every(({ status }) => status !== "processing");
}

/** The attempt that the buyer is waiting on. One whose checkout was never made doesn't count. */
export function lastAttempt({ attempts }: OrderRecord): AttemptRow | undefined {
  return (
    attempts.find(({ status }) => status === "processing") ??
    attempts.findLast(({ action, kind }) => action !== null || kind === "card")
  );
}

/** The one checkout that a buyer may be sent to now. */
export function liveCheckout(visit: Visit): AttemptRow | undefined {
  if (!acceptsPayment(visit)) return undefined;
  return visit.record.attempts.find(
    ({ holdsSlot, payable, kind, action, closeAt }) =>
      holdsSlot && payable && kind === "hosted" && action !== null && closeAt > visit.now,
  );
}
