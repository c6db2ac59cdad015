import { sumOf } from "../../platform/money/amounts.ts";
import { predatesAmendment } from "./amended.ts";
import type { DisputeRow, OrderRecord, OrderRow, PaymentRow } from "./record.ts";

export function refundsMinor(record: OrderRecord, payment: PaymentRow, status: "pending" | "succeeded"): number {
  return sumOf(record.refunds, (refund) =>
    refund.paymentId === payment.id && refund.status === status ? refund.amountMinor : 0,
  );
}

/** An open or lost chargeback takes its sum from the payment. An inquiry takes nothing. */
export function takesMoney({ status, inquiry }: DisputeRow): boolean {
  return status !== "won" && !inquiry;
}

export function disputedMinor(record: OrderRecord, payment: PaymentRow): number {
  return sumOf(record.disputes, (dispute) =>
    dispute.paymentId === payment.id && takesMoney(dispute) ? dispute.amountMinor : 0,
  );
}

/** What is left of a payment to refund. Negative if the provider let more go back than came. */
export function leftMinor(record: OrderRecord, payment: PaymentRow): number {
  if (payment.reversedAt !== null) return 0;
  const refunds = refundsMinor(record, payment, "succeeded") + refundsMinor(record, payment, "pending");
  return payment.amountMinor - payment.creditedMinor - refunds - disputedMinor(record, payment);
}

/** Whether the shop holds any money on this record, in any currency. */
export function holdsMoney(record: OrderRecord): boolean {
  return record.payments.some((payment) => leftMinor(record, payment) > 0);
}

/** The payments that count towards the order. */
export function countedPayments(record: OrderRecord, order: OrderRow): PaymentRow[] {
  return record.payments.filter((payment) => payment.currency === order.currency && payment.reversedAt === null);
}

/** What a provider's offer took off. A buyer who pays twice gets the second payment back, and no second discount. */
export function discountMinor(record: OrderRecord, order: OrderRow): number {
  return Math.max(0, ...countedPayments(record, order).map((each) => (each.surplusMinor > 0 ? 0 : each.discountMinor)));
}

/** Shortfalls that were forgiven. Each stands for as long as the payment that left it. */
export function writtenOffMinor(record: OrderRecord, order: OrderRow): number {
  return sumOf(countedPayments(record, order), (payment) => payment.writtenOffMinor);
}

export function netMinor(order: OrderRow): number {
  return order.paidMinor - order.refundedMinor - order.refundingMinor - order.disputedMinor - order.creditedMinor;
}

export function isCovered(order: OrderRow): boolean {
  return netMinor(order) >= order.dueMinor;
}

/** The terms of an order that ships on a provider's guaranteed reservation. */
export const RESERVATION_TERMS = "reservation";

/** Money that went back is not asked for again once the order was covered, or where it is billed invoice by invoice. */
export function returnsAreFinal(order: Pick<OrderRow, "paidAt" | "terms">): boolean {
  return order.paidAt !== null || order.terms === RESERVATION_TERMS;
}

/** What a buyer may still be asked for. */
export function outstandingMinor(order: OrderRow): number {
  if (order.status === "cancelled" || order.status === "refunded") return 0;
  const receivedMinor = returnsAreFinal(order) ? order.paidMinor - order.creditedMinor : netMinor(order);
  return Math.max(order.dueMinor - Math.max(receivedMinor, 0), 0);
}

export function needsPaying(order: OrderRow): boolean {
  return order.kind === "card_setup" ? order.status === "pending" : outstandingMinor(order) > 0;
}

/** Works the order's sums out afresh from its payments and reservations. */
export function totalUp(record: OrderRecord, order: OrderRow): void {
  const payments = countedPayments(record, order);
  order.paidMinor = sumOf(payments, (payment) => payment.amountMinor);
  order.refundedMinor = sumOf(payments, (payment) => refundsMinor(record, payment, "succeeded"));
  order.refundingMinor = sumOf(payments, (payment) => refundsMinor(record, payment, "pending"));
  order.disputedMinor = sumOf(payments, (payment) => disputedMinor(record, payment));
  order.creditedMinor = sumOf(payments, (payment) => payment.creditedMinor);
  order.reservedMinor = 0;
  let releasedMinor = 0;
  for (const { id, reservation, amountMinor } of record.attempts) {
    if (reservation?.currency !== order.currency) continue;
    if (reservation.status === "held") order.reservedMinor += reservation.remainingMinor;
    const capturedMinor = sumOf(payments, (payment) => (payment.attemptId === id ? payment.amountMinor : 0));
    // A short shipment: the shop billed part of the reservation and let the rest go.
    if (reservation.status === "ended" && capturedMinor > 0 && !predatesAmendment(order, id)) {
      releasedMinor += Math.max(Math.min(reservation.amountMinor, amountMinor) - capturedMinor, 0);
    }
  }
  order.dueMinor =
    Math.max(order.amountMinor - releasedMinor, Math.min(order.paidMinor, order.amountMinor)) -
    discountMinor(record, order) -
    sumOf(payments, (payment) => payment.writtenOffMinor);
}
