import type { BuyerState, OrderStatus } from "../client/index.ts";
import { type Instant, MINUTE, SECOND } from "../platform/time.ts";
import type { AttemptRow, Book, OrderRow } from "../rules/book.ts";
import { surplusMinor } from "../rules/problems.ts";
import { countedPayments, holdsMoney, leftMinor, needsPaying, netMinor, outstandingMinor } from "../rules/sums.ts";

/** All that a buyer's page is drawn from. */
export interface Visit {
  book: Book;
  order: OrderRow;
  now: Instant;
  /** When the buyer came back from a provider. It can only make the page less sure. */
  returnedAt: Instant | null;
}

/** A buyer who is back this soon after a decline has had no time to try another card. */
const SECOND_TRY_MIN_MS = 15 * SECOND;

/** Long enough for a webhook or the sweeper to bring what the look-up on a return missed. */
const RETURN_DOUBT_MS = 2 * MINUTE;

const SETTLED: BuyerState[] = ["paid", "confirmed", "reserved", "card_saved", "overpaid", "refunded"];

/** What the buyer is told. It holds nothing personal, because anyone with the link can read it. */
export function buyerStatus(visit: Visit): OrderStatus {
  const { book, order } = visit;
  const review = reviewReason(visit);
  const state = buyerState(visit, review !== null);
  const attempt = lastAttempt(book);
  const decline = state === "failed" ? attempt?.declines.at(-1) : undefined;
  const mayStart = ["pay", "failed", "owing", "confirming"].includes(state);
  return {
    state,
    review: state === "under_review" ? review : null,
    decline: decline ? { code: decline.code, message: decline.message } : null,
    canPay: mayStart && acceptsPayment(visit),
    settled: SETTLED.includes(state) || (order.status === "cancelled" && !holdsMoney(book) && isQuiet(book)),
    currency: order.currency,
    amountMinor: order.amountMinor,
    paidMinor: order.paidMinor,
    refundedMinor: order.refundedMinor,
    outstandingMinor: outstandingMinor(order),
  };
}

function buyerState(visit: Visit, underReview: boolean): BuyerState {
  const { book, order } = visit;
  if (order.status === "cancelled") return cancelledState(visit);
  if (order.kind === "card_setup") return needsPaying(order) ? unpaidState(visit) : "card_saved";
  if (underReview) return "under_review";
  if (order.status === "refunded") return "refunded";
  if (!needsPaying(order)) {
    if (surplusMinor(book, order) > 0 || holdsOtherCurrency(visit)) return "overpaid";
    return order.paidMinor > 0 ? "paid" : "confirmed";
  }
  if (order.reservedMinor > 0) return "reserved";
  // A person took the money that came as enough, whatever the sums say.
  return order.terms === "accepted" && holdsMoney(book) ? "confirmed" : unpaidState(visit);
}

function cancelledState({ book, order }: Visit): BuyerState {
  if (holdsMoney(book)) return "paid_after_cancel";
  if (book.refunds.some(({ status }) => status === "pending")) return "refunding";
  if (book.refunds.some(({ status }) => status === "succeeded")) return "refunded";
  return order.cancelReason === "expired" ? "expired" : "cancelled";
}

function unpaidState(visit: Visit): BuyerState {
  const { book, order } = visit;
  const slow = book.attempts.find(({ status }) => status === "processing");
  // A saved card's charge is `processing` from the start, before the provider has said anything.
  if (slow) return slow.kind === "card" || order.kind === "card_setup" ? "confirming" : "processing";
  const attempt = lastAttempt(book);
  if (attempt && isUnsure(attempt, visit)) return "confirming";
  if (hasExpired(visit)) return "expired";
  if (attempt?.status === "failed") return "failed";
  return order.status === "confirmed" ? "owing" : "pay";
}

function isUnsure(attempt: AttemptRow, { returnedAt, now }: Visit): boolean {
  if (attempt.status === "open") return true;
  if (returnedAt === null || attempt.status === "succeeded" || attempt.dueAt === null) return false;
  // A declined or abandoned checkout may have been paid since we last looked, or too lately for that look to show.
  if ((attempt.lookedAt ?? 0) < returnedAt) return true;
  const justDeclined = (attempt.declines.at(-1)?.at ?? 0) > returnedAt - SECOND_TRY_MIN_MS;
  return attempt.payable && !justDeclined && now - returnedAt < RETURN_DOUBT_MS;
}

function reviewReason(visit: Visit): OrderStatus["review"] {
  const { book, order } = visit;
  if (order.terms === "accepted") return null;
  if (order.refusal !== null && netMinor(order) + order.reservedMinor > 0) return "refused";
  if ((needsPaying(order) || order.status === "refunded") && holdsOtherCurrency(visit)) return "wrong_currency";
  if (order.status !== "pending") return null;
  if (book.cases.some(({ kind, status }) => kind === "reservation_mismatch" && status === "open")) return "mismatch";
  // Bank, cash and balance may come in parts by design. A provider's checkout was for all that was owed.
  const byProvider = countedPayments(book, order).at(-1)?.source === "provider";
  return byProvider && order.reservedMinor === 0 && netMinor(order) > 0 ? "short" : null;
}

function holdsOtherCurrency({ book, order }: Visit): boolean {
  return book.payments.some((payment) => payment.currency !== order.currency && leftMinor(book, payment) > 0);
}

function isQuiet({ attempts, refunds }: Book): boolean {
  return attempts.every(({ dueAt }) => dueAt === null) && refunds.every(({ status }) => status !== "pending");
}

function hasExpired({ order, now }: Visit): boolean {
  return order.status === "pending" && order.expiresAt !== null && order.expiresAt <= now;
}

function acceptsPayment(visit: Visit): boolean {
  const { book, order } = visit;
  return needsPaying(order) && !hasExpired(visit) && book.attempts.every(({ status }) => status !== "processing");
}

/** The attempt that the buyer is waiting on. One whose checkout was never made doesn't count. */
export function lastAttempt({ attempts }: Book): AttemptRow | undefined {
  return (
    attempts.find(({ status }) => status === "processing") ??
    attempts.findLast(({ action, kind }) => action !== null || kind === "card")
  );
}

/** The one checkout that a buyer may be sent to now. */
export function liveCheckout(visit: Visit): AttemptRow | undefined {
  if (!acceptsPayment(visit)) return undefined;
  return visit.book.attempts.find(
    ({ holdsSlot, payable, kind, action, closeAt }) =>
      holdsSlot && payable && kind === "hosted" && action !== null && closeAt > visit.now,
  );
}
