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
import type { MemberMessageName, OrderMessageName } from "../settings/mail-wording.ts";
import type { NoticeRow } from "./notices.ts";

/** The `data` of a notice to the buyer. The words are chosen when it is sent, from the order as it then is. */
export interface Occasion {
  message: OrderMessageName;
  orderId: string;
  refundId?: string | null;
  paymentId?: string;
}

/** The same for a turn of a membership. The mail is withheld if what it is `about` has changed by then. */
export interface MemberOccasion {
  message: MemberMessageName;
  membershipId: string;
  about: string | null;
}

/** The messages that speak of a basket, and what a member is sent in their place. */
const FOR_MEMBERS: Partial<Record<OrderMessageName, OrderMessageName | null>> = {
  accepted: null,
  notPaid: null,
  released: null,
  lapsed: null,
  transferLapsed: null,
  cancelled: "membershipPaidLate",
  paidAfterCancel: "membershipPaidLate",
};

export function messageAbout({ kind }: OrderRow, message: OrderMessageName): OrderMessageName | null {
  const forMembers = FOR_MEMBERS[message];
  return kind === "membership" && forMembers !== undefined ? forMembers : message;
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
export function paymentMessage(record: OrderRecord, order: OrderRow, payment: PaymentRow): OrderMessageName | null {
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
function amendmentMessage(before: OrderRecord, record: OrderRecord, order: OrderRow): OrderMessageName | null {
  if (order.amountMinor === before.order?.amountMinor) return null;
  if (!needsPaying(order)) return surplusMinor(record, order) > 0 ? "amendedLower" : null;
  if (isAwaitingTransfer(record, order)) return "transferDetails";
  return holdsMoney(record) ? "amended" : null;
}

/** What corrects an earlier message about a payment, now that something else has become of it. */
function correctionOf(
  before: OrderRecord,
  record: OrderRecord,
  order: OrderRow,
  place: number,
): OrderMessageName | null {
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
): OrderMessageName | null {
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

type Place = Pick<NoticeRow, "id" | "stream" | "sequence">;

/** The mail's id is derived from `cause`, so that a restore doesn't send it again under a new one. */
export function buyerNotice(
  { ids }: Engine,
  { id: cause, stream, sequence }: Place,
  data: Occasion | MemberOccasion,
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
  const notices: NoticeRow[] = [];
  const add = (place: Place, occasion: Omit<Occasion, "orderId">, dueAt = now): void => {
    const message = messageAbout(order, occasion.message);
    if (message) notices.push({ ...buyerNotice(engine, place, { ...occasion, message, orderId }, now), dueAt });
  };
  // A stream of its own, so that no receipt waits behind it.
  const apart = (id: string): Place => ({ id, stream: id, sequence: 1 });
  for (const intent of intents) {
    const message = messageFor(intent, before, record, order);
    const refundId = intent.type.startsWith("refund.") ? intent.subjectId : undefined;
    if (message) add({ ...intent, stream: orderId }, { message, refundId });
  }
  const cancellation = cancellationMessage(record);
  // The cancellation mail waits for open checkouts to close, and mentions a payment that came meanwhile.
  const awaited = order.status === "cancelled" && before.attempts.some(isOpen);
  const arrived = awaited ? [] : record.payments.slice(before.payments.length);
  for (const payment of arrived) {
    const message = paymentMessage(record, order, payment);
    if (message) add(apart(payment.id), { message, paymentId: payment.id });
  }
  for (const [place, { id: paymentId, creditedMinor }] of record.payments.entries()) {
    const message = correctionOf(before, record, order, place);
    if (message) add(apart(`${paymentId} ${message} ${creditedMinor}`), { message, paymentId });
  }
  if (cancellation && !cancellationMessage(before) && arrived.length === 0) {
    // An order has one cancellation mail. It takes number 0, because the shop's notices are numbered from 1.
    add({ id: `${orderId} farewell`, stream: orderId, sequence: 0 }, { message: cancellation });
  }
  if (order.transferChosenAt && !(before.order?.transferChosenAt && addressOf(before.order)))
    add(apart(`${orderId} transfer`), { message: "transferDetails" });
  if (allAttemptsEndedUnpaid(record) && !allAttemptsEndedUnpaid(before))
    add(apart(record.attempts.findLast(wasTried)?.id ?? orderId), { message: "notPaid" }, now + NOT_PAID_AFTER_MS);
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

const OUTCOMES: OrderMessageName[] = [
  "receipt",
  "accepted",
  "notPaid",
  "released",
  "lapsed",
  "cancelled",
  "underReview",
];

/** Whether the buyer will be told the outcome by email, whatever it turns out to be. */
export function willEmailOutcome({ settings }: Engine, { order, attempts }: OrderRecord): boolean {
  // Once an order has shipped on terms, a try that fails sends no mail.
  if (order?.status !== "pending" || !addressOf(order) || !attempts.some(wasTried)) return false;
  return OUTCOMES.every((name) => messageAbout(order, name) && messageSetting(settings.email, name));
}
