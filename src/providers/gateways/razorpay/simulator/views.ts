import { DAY } from "../../../../platform/time.ts";
import { unixSeconds } from "../../../simulator-kit/index.ts";
import type { Dispute, Entity, Notes, Order, Payment, Refund, State, Token } from "./state.ts";

const CARD = { entity: "card", last4: "1111", network: "Visa", type: "credit", issuer: "HDFC", international: false };

export function head({ id, createdAt }: Entity, entity: string): object {
  return { id, entity, created_at: unixSeconds(createdAt) };
}

function notesView(notes: Notes): object {
  return Object.keys(notes).length > 0 ? notes : [];
}

export function collectionView(items: object[]): object {
  return { entity: "collection", count: items.length, items };
}

export function orderView(order: Order): object {
  const { amount, currency, receipt, status, attempts } = order;
  const paid = status === "paid" ? amount : 0;
  const sums = { amount, amount_paid: paid, amount_due: amount - paid, currency };
  return { ...head(order, "order"), ...sums, receipt, offer_id: null, status, attempts, notes: notesView(order.notes) };
}

export function paymentView({ world }: State, payment: Payment, withCard = false): object {
  const { amount, currency, status, method, refunded, capture, token } = payment;
  const fees = capture && capture.feeShownAt <= world.now() ? capture : undefined;
  const cardId = method === "card" ? payment.id.replace("pay", "card") : null;
  const failed = status === "failed";
  return {
    ...head(payment, "payment"),
    amount,
    currency,
    status,
    order_id: payment.orderId,
    invoice_id: null,
    ...(payment.offerId && { offer_id: payment.offerId }),
    international: false,
    method,
    amount_refunded: refunded,
    refund_status: refunded === 0 ? null : refunded < amount ? "partial" : "full",
    captured: capture !== undefined,
    description: null,
    card_id: cardId,
    ...(withCard && { card: cardId && { id: cardId, ...CARD } }),
    bank: method === "netbanking" ? "HDFC" : null,
    wallet: method === "wallet" ? "mobikwik" : null,
    vpa: method === "upi" ? "buyer@examplebank" : null,
    email: payment.email,
    contact: "+910000000000",
    ...(token && { customer_id: token.customerId, token_id: token.id }),
    notes: [],
    fee: fees?.fee ?? null,
    tax: fees?.tax ?? null,
    error_code: failed ? "BAD_REQUEST_ERROR" : null,
    error_description: failed ? "Your payment didn't go through as it was declined by the bank." : null,
    error_source: failed ? "bank" : null,
    error_step: failed ? "payment_authorization" : null,
    error_reason: failed ? payment.errorReason : null,
    acquirer_data: { rrn: null },
  };
}

export function refundView(refund: Refund): object {
  const { amount, currency, receipt, status } = refund;
  return {
    ...head(refund, "refund"),
    amount,
    currency,
    payment_id: refund.paymentId,
    notes: notesView(refund.notes),
    receipt,
    acquirer_data: { arn: null },
    batch_id: null,
    status,
    speed_processed: "normal",
    speed_requested: "normal",
  };
}

export function deducted({ status, amount }: Dispute): number {
  return status === "lost" ? amount : 0;
}

export function disputeView(dispute: Dispute): object {
  const { amount, currency, status } = dispute;
  return {
    ...head(dispute, "dispute"),
    payment_id: dispute.paymentId,
    amount,
    currency,
    amount_deducted: deducted(dispute),
    reason_code: "goods_or_services_not_received_or_partially_received",
    respond_by: unixSeconds(dispute.createdAt + 7 * DAY),
    status,
    phase: "chargeback",
  };
}

export function tokenView(token: Token): object {
  const card = { ...CARD, expiry_month: 12, expiry_year: 2035 };
  const recurring_details = { status: "confirmed", failure_reason: null };
  return { ...head(token, "token"), method: "card", card, recurring: true, recurring_details };
}
