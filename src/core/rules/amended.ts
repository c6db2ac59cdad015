import type { OrderRecord, OrderRow, PaymentRow } from "./record.ts";

/** Whether the order's last amendment has taken this payment, refund, dispute or ended reservation into account already. */
export function predatesAmendment(order: OrderRow | null, id: string): boolean {
  return order?.amendments?.at(-1)?.counted.includes(id) ?? false;
}

/** Whether a payment leaves its order unpaid only because the order has changed. The buyer is then simply asked for the rest. */
export function isShortByAmendment({ attempts }: OrderRecord, order: OrderRow, payment: PaymentRow): boolean {
  if (!order.amendments || order.status !== "pending") return false;
  const asked = attempts.find(({ id }) => id === payment.attemptId);
  const paidAsAsked = asked !== undefined && payment.amountMinor + payment.discountMinor >= asked.amountMinor;
  return paidAsAsked || predatesAmendment(order, payment.id);
}
