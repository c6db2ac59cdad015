import { isoTime } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { CASE_REMEDIES } from "../rules/case-kinds.ts";
import { owedMinor } from "../rules/debts.ts";
import { byId, orderOf } from "../rules/draft.ts";
import type {
  AttemptRow,
  CaseRow,
  DisputeRow,
  OperationRow,
  OrderRecord,
  OrderRow,
  PaymentRow,
  RefundRow,
} from "../rules/record.ts";
import { revisionOf } from "../rules/revisions.ts";
import { isCovered, leftMinor, outstandingMinor } from "../rules/sums.ts";
import { transferReference } from "../rules/transfer-references.ts";
import type { Attempt, Capture, Case, Dispute, Order, Payment, Refund } from "../shapes/orders.ts";

type Viewer = Pick<Engine, "accounts" | "links">;

export function orderView(viewer: Viewer, record: OrderRecord): Order {
  const order = orderOf(record);
  const payUrl = viewer.links.pay(order.id);
  return {
    id: order.id,
    key: order.key,
    kind: order.kind,
    mode: order.mode,
    status: order.status,
    revision: order.revision,
    amountMinor: order.amountMinor,
    currency: order.currency,
    dueMinor: order.dueMinor,
    paidMinor: order.paidMinor,
    refundedMinor: order.refundedMinor,
    refundPendingMinor: order.refundingMinor,
    disputedMinor: order.disputedMinor,
    reservedMinor: order.reservedMinor,
    outstandingMinor: outstandingMinor(order),
    covered: isCovered(order),
    terms: order.terms,
    customer: { id: order.customerId, email: order.customerEmail ?? order.buyerEmail },
    reference: order.reference,
    transferReference: transferReference(order.id),
    description: order.description,
    lines: order.lines ?? [],
    amendments: (order.amendments ?? []).map(({ at, fromMinor, amountMinor }) => ({
      at: isoTime(at),
      fromMinor,
      amountMinor,
    })),
    returnUrl: order.returnUrl,
    locale: order.locale,
    metadata: order.metadata ?? {},
    payUrl,
    expiresAt: isoTime(order.expiresAt),
    createdAt: isoTime(order.createdAt),
    paidAt: isoTime(order.paidAt),
    confirmedAt: isoTime(order.confirmedAt),
    cancelledAt: isoTime(order.cancelledAt),
    cancelReason: order.cancelReason,
    attempts: record.attempts.map((attempt) => attemptView(viewer, attempt, payUrl)),
    payments: record.payments.map((payment) => paymentView(viewer, record, payment)),
    refunds: record.refunds.map((refund) => refundView(record, refund)),
    disputes: record.disputes.map((dispute) => disputeView(record, dispute)),
    captures: record.operations.filter(({ kind }) => kind === "capture").map(captureView),
  };
}

export function attemptView(
  { accounts, links }: Viewer,
  attempt: AttemptRow,
  payUrl = links.pay(attempt.orderId),
): Attempt {
  const { id, kind, status, amountMinor, currency, payable, cardId, reservation } = attempt;
  return {
    id,
    account: accounts.nameOf(attempt.accountId),
    kind,
    status,
    amountMinor,
    currency,
    payable,
    url: kind === "hosted" ? `${payUrl}/attempts/${id}` : payUrl,
    declines: attempt.declines.map(({ code, message, retry, at }) => ({
      code,
      message,
      retry: retry ?? null,
      at: isoTime(at),
    })),
    reservation: reservation && {
      status: reservation.status,
      amountMinor: reservation.amountMinor,
      remainingMinor: reservation.remainingMinor,
      expiresAt: isoTime(reservation.expiresAt),
    },
    cardId,
    createdAt: isoTime(attempt.createdAt),
  };
}

export function paymentView({ accounts }: Viewer, record: OrderRecord, payment: PaymentRow): Payment {
  return {
    id: payment.id,
    orderId: payment.orderId,
    attemptId: payment.attemptId,
    source: payment.source,
    account: accounts.nameOf(payment.accountId),
    provider: accounts.providerOf(payment.accountId),
    providerReference: payment.reference,
    amountMinor: payment.amountMinor,
    currency: payment.currency,
    method: payment.method,
    feeMinor: payment.feeMinor,
    feeCurrency: payment.feeCurrency,
    refundableMinor: Math.max(leftMinor(record, payment), 0),
    creditedMinor: payment.creditedMinor,
    writtenOffMinor: payment.writtenOffMinor,
    paidAt: isoTime(payment.paidAt),
    reversedAt: isoTime(payment.reversedAt),
    refundAt: isoTime(payment.refundAt),
    revision: revisionOf(record),
  };
}

export function refundView(record: OrderRecord, refund: RefundRow): Refund {
  const { id, paymentId, status, origin, amountMinor, reason, failureReason } = refund;
  const { currency } = byId(record.payments, paymentId);
  return {
    id,
    paymentId,
    status,
    origin,
    amountMinor,
    currency,
    providerReference: refund.reference,
    reason,
    failureReason,
    owedMinor: owedMinor(record, refund),
    replaces:
      record.refunds.find(({ replacements }) => replacements.some((part) => part.named && part.refundId === id))?.id ??
      null,
    lines: refund.lines ?? [],
    partOf: refund.partOf,
    requestedBy: refund.requestedBy,
    metadata: refund.metadata ?? {},
    createdAt: isoTime(refund.createdAt),
  };
}

export function disputeView(record: OrderRecord, dispute: DisputeRow): Dispute {
  const { id, paymentId, status, amountMinor, reason, feeMinor } = dispute;
  const { currency } = byId(record.payments, paymentId);
  const times = { respondBy: isoTime(dispute.respondBy), createdAt: isoTime(dispute.createdAt) };
  return {
    id,
    paymentId,
    status,
    amountMinor,
    currency,
    inquiry: dispute.inquiry,
    providerReference: dispute.reference,
    reason,
    feeMinor,
    ...times,
  };
}

export function captureView({
  id,
  status,
  amountMinor,
  currency,
  paymentId,
  problem,
  createdAt,
}: OperationRow): Capture {
  const failed = status === "refused";
  return {
    id,
    status: paymentId ? "succeeded" : failed ? "failed" : "pending",
    amountMinor,
    currency,
    paymentId,
    failureReason: failed ? problem : null,
    createdAt: isoTime(createdAt),
  };
}

export function caseView({ accounts }: Viewer, row: CaseRow): Case {
  const { id, kind, status, orderId, paymentId, summary, evidence } = row;
  return {
    id,
    kind,
    status,
    orderId,
    paymentId,
    account: accounts.nameOf(row.accountId),
    summary,
    evidence,
    remedies: status === "open" ? [...CASE_REMEDIES[kind]] : [],
    actions: row.actions.map((action) => ({ ...action, at: isoTime(action.at) })),
    openedAt: isoTime(row.openedAt),
    resolvedAt: isoTime(row.resolvedAt),
    assignee: row.assignee,
    snoozedUntil: status === "open" ? isoTime(row.snoozedUntil) : null,
  };
}

/** What the buyer sees on the provider's page and on their statement. */
export function describeOrder({ settings }: Engine, { description, reference }: OrderRow): string {
  return (
    description ??
    (reference ? `Order ${reference}` : `Order${settings.shop.name ? ` from ${settings.shop.name}` : ""}`)
  );
}
