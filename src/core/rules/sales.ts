import type { OrderRecord, OrderRow } from "./record.ts";
import { RESERVATION_TERMS } from "./sums.ts";

/** Whether the whole price is the buyer's debt or has been paid. A reservation is billed capture by capture until then. */
export function isBilledInFull({ paidAt, terms }: Pick<OrderRow, "paidAt" | "terms">): boolean {
  return paidAt !== null || (terms !== null && terms !== RESERVATION_TERMS);
}

/**
 * Whether the order is a sale that the shop must invoice. A top-up sells nothing until it is spent, a store sells in its
 * own name, and an imported order was sold by another system.
 */
export function isSold({ order, attempts, payments }: OrderRecord): boolean {
  if ((order?.kind !== "sale" && order?.kind !== "membership") || order.status === "cancelled") return false;
  return (
    isBilledInFull(order) ||
    attempts.some(({ id, reservation }) => reservation && payments.some(({ attemptId }) => attemptId === id))
  );
}

/** What an order's invoices and credit notes follow from. */
const BILLED = ["status", "amendments", "terms", "paidAt", "dueMinor", "paidMinor", "refundedMinor"] as const;

/** Whether a change made a sale, or altered one. */
export function mayNeedDocument(before: OrderRecord, after: OrderRecord): boolean {
  return (isSold(after) || isSold(before)) && BILLED.some((field) => before.order?.[field] !== after.order?.[field]);
}
