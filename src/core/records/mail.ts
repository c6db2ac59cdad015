import { toJson } from "../../platform/database/table.ts";
import { type Instant, isoTime, MINUTE } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { isShortByAmendment, predatesAmendment } from "../rules/amended.ts";
import { isUnanswered, mayYetBePaid } from "../rules/doubts.ts";
import type { NoticeIntent } from "../rules/draft.ts";
import type { AttemptRow, OrderRecord, OrderRow, PaymentRow } from "../rules/record.ts";
import { isReviewClosed } from "../rules/reviews.ts";
import { holdsMoney, leftMinor, needsPaying } from "../rules/sums.ts";
import { surplusMinor } from "../rules/surplus.ts";
import { isAwaitingTransfer, shortTransfer } from "../rules/transfers.ts";
import { BUYER, noticeTypeOf, OPERATORS_CHAT, OPERATORS_EMAIL } from "../settings/destinations.ts";
import { messageSetting } from "../settings/mail.ts";
import type { MessageName } from "../settings/mail-wording.ts";
import type { NoticeRow } from "./notices.ts";

/** The `data` of a notice to the buyer. The words are chosen when it is sent, from the order as it then is. */
export interface Occasion {
  message: MessageName;
  orderId: string;
  refundId?: string | null;
  paymentId?: string;
}

/** The "not paid" mail waits this long, since a buyer who is still at the checkout may pay another way. */
const NOT_PAID_AFTER_MS = 5 * MINUTE;

export function addressOf(order: OrderRow): string | null {
  return order.kind === "card_setup" ? null : (order.customerEmail ?? order.buyerEmail);
}

/** Whether the buyer tried to pay, or came back from the checkout. Only opening it doesn't count. */
function wasTried({ tried, status, declines, returned }: AttemptRow): boolean {
  return tried || status === "failed" || declines.length > 0 || returned;
}

function isOpen({ endedAt, status }: AttemptRow): boolean {
  return endedAt === null && status !== "processing";
}

/** What to tell the buyer of a cancelled order. It waits for open checkouts to close, as one may just have been paid. */
export function cancellationMessage({
  order,
  attempts,
  payments,
}: OrderRecord): "released" | "lapsed" | "transferLapsed" | "cancelled" | null {
  if (order?.status !== "cancelled" || attempts.some(isOpen)) return null;
  const mayBeCharged =
    payments.some(({ reversedAt }) => reversedAt === null) ||
    attempts.some(({ status }) => status === "processing" || status === "succeeded");
  if (mayBeCharged) return "cancelled";
  if (order.transferChosenAt) return "transferLapsed";
  if (!attempts.some(wasTried)) return null;
  return attempts.some(mayYetBePaid) ? "lapsed" : "released";
}

/** Whether every attempt has ended unpaid, on an order that won't expire and so gets no mail about expiring. */
export function allAttemptsEndedUnpaid(record: OrderRecord): boolean {
  const { order, attempts } = record;
  const last = attempts.at(-1);
  if (order?.status !== "pending" || !last || last.kind === "card") return false;
  if ((order.expiresAt !== null && !holdsMoney(record)) || isAwaitingTransfer(record, order)) return false;
  const allEnded = attempts.every(({ endedAt }) => endedAt !== null) && !attempts.some(isUnanswered);
  return allEnded && last.status !== "succeeded" && attempts.some(wasTried);
}

/** What to tell the buyer of a payment that does not simply pay the order, for as long as the shop holds it. */
export function paymentMessage(record: OrderRecord, order: OrderRow, payment: PaymentRow): MessageName | null {
  if (leftMinor(record, payment) <= 0 || (payment.refundAt === null && isReviewClosed(record))) return null;
  if (order.status === "cancelled") return "paidAfterCancel";
  if (payment.currency !== order.currency) return needsPaying(order) ? "underReview" : "overpaid";
  if (payment.surplusMinor > 0 && surplusMinor(record, order) > 0)
    return payment.refundAt === null ? "overpaid" : "paidTwice";
  if (shortTransfer(record, order) === payment) return "transferShort";
  // Bank, cash and balance may come in parts by design. A provider's checkout was for all that was owed.
  const fellShort = payment.source === "provider" && order.reservedMinor === 0 && needsPaying(order);
  if (!fellShort || order.status !== "pending") return null;
  return isShortByAmendment(record, order, payment) ? "amended" : "underReview";
}

/** Whether the shop holds a payment that the buyer was told to expect back, and no refund of it is coming by itself. */
export function isRefundStopped(record: OrderRecord, order: OrderRow, payment: PaymentRow): boolean {
  if (payment.refundAt !== null || leftMinor(record, payment) <= 0) return false;
  if (order.status === "cancelled") return isReviewClosed(record);
  return surplusMinor(record, order) > 0 || predatesAmendment(order, payment.id);
}

/** A buyer who has paid nothing, and promised no transfer, sees the new sum when they come to pay. */
function amendmentMessage(before: OrderRecord, record: OrderRecord, order: OrderRow): MessageName | null {
  if (order.amountMinor === before.order?.amountMinor) return null;
  if (!needsPaying(order)) return surplusMinor(record, order) > 0 ? "amendedLower" : null;
  if (isAwaitingTransfer(record, order)) return "transferDetails";
  return holdsMoney(record) ? "amended" : null;
}

/** What corrects an earlier message about a payment, now that something else has become of it. */
function correctionOf(before: OrderRecord, record: OrderRecord, order: OrderRow, place: number): MessageName | null {
  const [was, payment] = [before.payments[place], record.payments[place]];
  if (!was || !payment) return null;
  if (payment.creditedMinor > was.creditedMinor) return "credited";
  const wasPromised = order.status === "cancelled" ? !isReviewClosed(before) : was.refundAt !== null;
  return wasPromised && isRefundStopped(record, order, payment) ? "refundStopped" : null;
}

/** Whether the buyer has been told to expect this refund: it had succeeded, or it returns a case's money. */
function wasExpected({ refunds }: OrderRecord, refundId: string | null): boolean {
  return refunds.some(({ id, status, purpose }) => id === refundId && (status === "succeeded" || purpose === "case"));
}

function messageFor(
  { type, subjectId }: NoticeIntent,
  before: OrderRecord,
  record: OrderRecord,
  order: OrderRow,
): MessageName | null {
  switch (type) {
    case "order.amended":
      return amendmentMessage(before, record, order);
    case "order.paid":
      return order.paidMinor > 0 ? "receipt" : null;
    case "order.confirmed":
      return order.paidAt === null && record.attempts.some((one) => one.kind !== "card" && wasTried(one))
        ? "accepted"
        : null;
    case "refund.succeeded":
      return "refund";
    case "refund.failed":
      return wasExpected(before, subjectId) ? "refundFailed" : null;
    case "charge.declined":
      return order.kind === "membership" ? null : "payLink";
    default:
      return null;
  }
}

/** The mail's id is derived from `cause`, so that a restore doesn't send it again under a new one. */
export function buyerNotice(
  { ids }: Engine,
  { id: cause, stream, sequence }: Pick<NoticeRow, "id" | "stream" | "sequence">,
  data: Occasion,
  now: Instant,
): NoticeRow {
  const type = noticeTypeOf(data.message);
  const body = toJson({ type, timestamp: isoTime(now), data });
  return {
    id: ids.derive("ntc", BUYER, cause),
    destination: BUYER,
    stream,
    sequence,
    type,
    body,
    createdAt: now,
    dueAt: now,
  };
}

/** The mail that one decision calls for. */
export function buyerNotices(
  engine: Engine,
  before: OrderRecord,
  record: OrderRecord,
  intents: NoticeIntent[],
  now: Instant,
): NoticeRow[] {
  const { order } = record;
  if (!order || !addressOf(order)) return [];
  const orderId = order.id;
  const notices = intents.flatMap((intent) => {
    const message = messageFor(intent, before, record, order);
    const refundId = intent.type.startsWith("refund.") ? intent.subjectId : undefined;
    return message ? [buyerNotice(engine, { ...intent, stream: orderId }, { message, orderId, refundId }, now)] : [];
  });
  const cancellation = cancellationMessage(record);
  // The cancellation mail waits for open checkouts to close, and mentions a payment that came meanwhile.
  const awaited = order.status === "cancelled" && before.attempts.some(isOpen);
  const arrived = awaited ? [] : record.payments.slice(before.payments.length);
  for (const payment of arrived) {
    const message = paymentMessage(record, order, payment);
    const { id } = payment;
    if (message)
      notices.push(buyerNotice(engine, { id, stream: id, sequence: 1 }, { message, orderId, paymentId: id }, now));
  }
  for (const [place, { id: paymentId, creditedMinor }] of record.payments.entries()) {
    const message = correctionOf(before, record, order, place);
    if (!message) continue;
    const id = `${paymentId} ${message} ${creditedMinor}`;
    notices.push(buyerNotice(engine, { id, stream: id, sequence: 1 }, { message, orderId, paymentId }, now));
  }
  if (cancellation && !cancellationMessage(before) && arrived.length === 0) {
    // An order has one cancellation mail. It takes number 0, because the shop's notices are numbered from 1.
    const place = { id: `${orderId} farewell`, stream: orderId, sequence: 0 };
    notices.push(buyerNotice(engine, place, { message: cancellation, orderId }, now));
  }
  if (order.transferChosenAt && !(before.order?.transferChosenAt && addressOf(before.order))) {
    const id = `${orderId} transfer`;
    notices.push(buyerNotice(engine, { id, stream: id, sequence: 1 }, { message: "transferDetails", orderId }, now));
  }
  if (allAttemptsEndedUnpaid(record) && !allAttemptsEndedUnpaid(before)) {
    // A stream of its own, so that no receipt waits behind it.
    const id = record.attempts.findLast(wasTried)?.id ?? orderId;
    const notice = buyerNotice(engine, { id, stream: id, sequence: 1 }, { message: "notPaid", orderId }, now);
    notices.push({ ...notice, dueAt: now + NOT_PAID_AFTER_MS });
  }
  return notices;
}

const RECURRING_TYPES = (
  ["notPaid", "released", "lapsed", "transferLapsed", "cancelled", "refundStopped"] as const
).map(noticeTypeOf);

/** Whether the same mail, with the same id, can be called for again because its order returns to that state. */
export function mayRecur({ type }: NoticeRow): boolean {
  return RECURRING_TYPES.includes(type);
}

/** A copy of each new case's notice for each way of reaching the operators. */
export function operatorNotices({ ids }: Engine, shopNotices: NoticeRow[]): NoticeRow[] {
  return shopNotices
    .filter(({ type }) => type === "case.opened")
    .flatMap((notice) =>
      [OPERATORS_EMAIL, OPERATORS_CHAT].map((destination) => ({
        ...notice,
        id: ids.derive("ntc", destination, notice.id),
        destination,
        revision: undefined,
      })),
    );
}

const OUTCOMES: MessageName[] = ["receipt", "accepted", "notPaid", "released", "lapsed", "cancelled", "underReview"];

/** Whether the buyer will be told the outcome by email, whatever it turns out to be. */
export function willEmailOutcome({ settings }: Engine, { order, attempts }: OrderRecord): boolean {
  // Once an order has shipped on terms, a try that fails sends no mail.
  if (order?.status !== "pending" || !addressOf(order) || !attempts.some(wasTried)) return false;
  return OUTCOMES.every((name) => messageSetting(settings.email, name));
}
