import type { Engine } from "../engine/engine.ts";
import type { Money } from "../money/amounts.ts";
import { isoTime } from "../platform/time.ts";
import type { AttemptKind, OrderLine } from "../providers/adapter.ts";
import type { Details, DisputeStatus, Mode, PaymentMethod, RefundStatus } from "../providers/snapshot.ts";
import type {
  AttemptRow,
  AttemptStatus,
  Book,
  CaseRow,
  DisputeRow,
  OperationRow,
  OrderKind,
  OrderStatus,
  PaymentRow,
  PaymentSource,
  RefundRow,
} from "../rules/book.ts";
import { CASE_REMEDIES, type CaseKind, type Remedy } from "../rules/case-kinds.ts";
import { owedMinor } from "../rules/debts.ts";
import { byId, orderOf } from "../rules/draft.ts";
import { revisionOf } from "../rules/revisions.ts";
import { isCovered, leftMinor, outstandingMinor } from "../rules/sums.ts";

/** A sum that a buyer owes. Sums are whole minor units of its currency, and times are ISO 8601. */
export interface Order extends Money {
  id: string;
  key: string;
  kind: OrderKind;
  mode: Mode;
  status: OrderStatus;
  /** Grows with every change. Pass it as `ifRevision` to have an action refused if the order has changed since. */
  revision: number;
  /** The amount, less any part of a reservation that was released. */
  dueMinor: number;
  /** All that was captured. */
  paidMinor: number;
  /** Refunds that succeeded. */
  refundedMinor: number;
  refundPendingMinor: number;
  /** Open and lost chargebacks. Inquiries are left out. */
  disputedMinor: number;
  reservedMinor: number;
  /** What the buyer still has to pay. */
  outstandingMinor: number;
  /** What was captured, less refunds and disputes, meets what is due. */
  covered: boolean;
  /** Why it was confirmed without being covered. */
  terms: string | null;
  customer: { id: string | null; email: string | null };
  reference: string | null;
  description: string | null;
  lines: OrderLine[];
  returnUrl: string | null;
  metadata: Record<string, unknown>;
  /** The buyer's page. Anyone who has this address can see the order's sum and pay it. */
  payUrl: string;
  expiresAt: string | null;
  createdAt: string;
  paidAt: string | null;
  confirmedAt: string | null;
  cancelledAt: string | null;
  cancelReason: string | null;
  attempts: Attempt[];
  payments: Payment[];
  refunds: Refund[];
  disputes: Dispute[];
  captures: Capture[];
}

/** One invitation to pay an order through one account. */
export interface Attempt extends Money {
  id: string;
  account: string;
  kind: AttemptKind;
  status: AttemptStatus;
  /** Whether the provider would still take money for it. */
  payable: boolean;
  /** Ours: it checks that the order still needs paying, then sends the buyer on to the provider. */
  url: string;
  declines: { code: string | null; message: string; retry: "later" | "never" | "with_buyer" | null; at: string }[];
  reservation: {
    status: "held" | "ended" | "lapsed";
    amountMinor: number;
    remainingMinor: number;
    expiresAt: string | null;
  } | null;
  /** The saved card that it charged, or the card that it saved. */
  cardId: string | null;
  createdAt: string;
}

/** Captured money. */
export interface Payment extends Money {
  id: string;
  /** Null while it is in suspense. */
  orderId: string | null;
  attemptId: string | null;
  source: PaymentSource;
  account: string | null;
  provider: string | null;
  providerReference: string;
  method: PaymentMethod | null;
  /** Null while unknown. */
  feeMinor: number | null;
  feeCurrency: string | null;
  refundableMinor: number;
  /** What went to the customer's balance. */
  creditedMinor: number;
  paidAt: string;
  reversedAt: string | null;
  /** When it will be refunded as a second whole payment, unless someone decides otherwise. */
  refundAt: string | null;
  /** Its order's revision or, in suspense, its own. */
  revision: number;
}

/** Money going back. `pending` includes an outcome that is unknown. Even one that succeeded can fail later. */
export interface Refund extends Money {
  id: string;
  paymentId: string;
  status: RefundStatus;
  /** `provider` is one made in the provider's dashboard. */
  origin: "requested" | "provider" | "by_hand";
  providerReference: string | null;
  reason: string | null;
  failureReason: string | null;
  /** What the buyer is still owed because it failed. */
  owedMinor: number;
  /** The failed refund that it makes good. */
  replaces: string | null;
  createdAt: string;
}

/** A buyer's challenge to a payment, through their bank. */
export interface Dispute extends Money {
  id: string;
  paymentId: string;
  status: DisputeStatus;
  /** The bank is only asking. The sum still covers the order and can be refunded, unless it becomes a chargeback. */
  inquiry: boolean;
  providerReference: string;
  reason: string | null;
  respondBy: string | null;
  feeMinor: number | null;
  createdAt: string;
}

/** The billing of one invoice from a reservation. It has succeeded once the provider shows its payment. */
export interface Capture extends Money {
  id: string;
  status: "pending" | "succeeded" | "failed";
  paymentId: string | null;
  failureReason: string | null;
  createdAt: string;
}

/** Something that needs a person. */
export interface Case {
  id: string;
  kind: CaseKind;
  status: "open" | "resolved";
  orderId: string | null;
  paymentId: string | null;
  account: string | null;
  summary: string;
  evidence: Details;
  remedies: Remedy[];
  /** Who did what. The actor is null for the engine itself. */
  actions: { at: string; actor: string | null; action: string; note: string | null }[];
  openedAt: string;
  resolvedAt: string | null;
}

type Viewer = Pick<Engine, "accounts" | "links">;

export function orderView(viewer: Viewer, book: Book): Order {
  const order = orderOf(book);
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
    description: order.description,
    lines: order.lines ?? [],
    returnUrl: order.returnUrl,
    metadata: order.metadata ?? {},
    payUrl,
    expiresAt: isoTime(order.expiresAt),
    createdAt: isoTime(order.createdAt),
    paidAt: isoTime(order.paidAt),
    confirmedAt: isoTime(order.confirmedAt),
    cancelledAt: isoTime(order.cancelledAt),
    cancelReason: order.cancelReason,
    attempts: book.attempts.map((attempt) => attemptView(viewer, attempt, payUrl)),
    payments: book.payments.map((payment) => paymentView(viewer, book, payment)),
    refunds: book.refunds.map((refund) => refundView(book, refund)),
    disputes: book.disputes.map((dispute) => disputeView(book, dispute)),
    captures: book.operations.filter(({ kind }) => kind === "capture").map(captureView),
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

export function paymentView({ accounts }: Viewer, book: Book, payment: PaymentRow): Payment {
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
    refundableMinor: Math.max(leftMinor(book, payment), 0),
    creditedMinor: payment.creditedMinor,
    paidAt: isoTime(payment.paidAt),
    reversedAt: isoTime(payment.reversedAt),
    refundAt: isoTime(payment.refundAt),
    revision: revisionOf(book),
  };
}

export function refundView(book: Book, refund: RefundRow): Refund {
  const { id, paymentId, status, origin, amountMinor, reason, failureReason } = refund;
  const { currency } = byId(book.payments, paymentId);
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
    owedMinor: owedMinor(book, refund),
    replaces:
      book.refunds.find(({ replacements }) => replacements.some((part) => part.named && part.refundId === id))?.id ??
      null,
    createdAt: isoTime(refund.createdAt),
  };
}

export function disputeView(book: Book, dispute: DisputeRow): Dispute {
  const { id, paymentId, status, amountMinor, reason, feeMinor } = dispute;
  const { currency } = byId(book.payments, paymentId);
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
  };
}
