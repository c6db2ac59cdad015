import { describeAmount } from "../../platform/money/amounts.ts";
import { predatesAmendment } from "./amended.ts";
import { type Draft, note, notify, orderOf, RefusedTransition } from "./draft.ts";
import type { OrderRecord, OrderRow, OrderStatus } from "./record.ts";
import { holdsMoney, isCovered, netMinor, RESERVATION_TERMS, returnsAreFinal } from "./sums.ts";

const FORWARD: Record<OrderStatus, OrderStatus[]> = {
  pending: ["paid", "confirmed", "cancelled", "refunded"],
  paid: ["confirmed", "refunded", "cancelled"],
  confirmed: ["refunded", "cancelled"],
  cancelled: [],
  refunded: [],
};

function move(draft: Draft, order: OrderRow, to: OrderStatus, why?: string): void {
  if (!FORWARD[order.status].includes(to)) {
    throw new RefusedTransition("transition_refused", `A ${order.status} order can't become ${to}.`);
  }
  note(draft, "transition", `The order went from ${order.status} to ${to}${why ? ` (${why})` : ""}.`);
  order.status = to;
}

/** Moves the order as far as its money allows. */
export function advanceOrder(draft: Draft, order: OrderRow): void {
  if (order.kind === "card_setup") {
    if (order.status === "pending" && draft.attempts.some(({ cardId }) => cardId))
      move(draft, order, "paid", "card saved");
  } else if (order.status !== "cancelled" && order.status !== "refunded") {
    followMoney(draft, order);
  }
  if (order.status === "pending" && hasExpired(draft, order)) cancel(draft, order, "expired");

  const ready = isReadyToConfirm(draft, order);
  if (ready && order.confirmation === "automatic") confirm(draft, order, isCovered(order) ? null : RESERVATION_TERMS);
  const awaitsCheck = ready && order.confirmation === "check" && order.refusal === null;
  if (!awaitsCheck)
    order.dueAt = order.status === "pending" && (order.expiresAt ?? 0) > draft.now ? order.expiresAt : null;
  else if (!order.awaitsCheck) order.dueAt = draft.now;
  order.awaitsCheck = awaitsCheck;

  order.shippable = order.status === "confirmed" && mayShip(order);
  if (order.shippable) order.shipmentHeld = false;
}

function followMoney(draft: Draft, order: OrderRow): void {
  const paidInFull = order.paidMinor >= order.dueMinor && order.paidMinor > 0;
  // Two short payments that were each given back never paid the order.
  const wasEverPaid =
    returnsAreFinal(order) ||
    draft.payments.some(({ id, amountMinor }) => amountMinor >= order.dueMinor && !predatesAmendment(order, id));
  if (paidInFull && wasEverPaid && order.refundedMinor >= order.paidMinor - order.creditedMinor) {
    move(draft, order, "refunded");
    notify(draft, "order.refunded");
  } else if (order.paidAt === null && isCovered(order)) {
    order.paidAt = draft.now;
    if (order.status === "pending") move(draft, order, "paid");
    notify(draft, "order.paid", null, order.amendments?.filter(({ reopened }) => reopened).length);
  }
}

/** An amendment has raised the sum above what was paid. */
export function reopenOrder(draft: Draft, order: OrderRow): void {
  note(draft, "transition", "The order went from paid to pending, as it now needs more.");
  Object.assign(order, { status: "pending", paidAt: null } satisfies Partial<OrderRow>);
}

/** An order expires only once each provider has answered since the deadline, and never with money held or on its way. */
function hasExpired(draft: Draft, order: OrderRow): boolean {
  const { expiresAt } = order;
  if (expiresAt === null || expiresAt > draft.now || holdsMoney(draft)) return false;
  let answered = true;
  for (const attempt of draft.attempts) {
    if (attempt.status === "processing") answered = false;
    if (attempt.status === "succeeded" || attempt.status === "processing") continue;
    if (attempt.endedAt === null) answered = false;
    else if (attempt.dueAt !== null && (attempt.lookedAt ?? 0) < expiresAt) {
      attempt.dueAt = Math.min(attempt.dueAt, draft.now);
      answered = false;
    }
  }
  return answered;
}

function isReserved(record: OrderRecord, order: OrderRow): boolean {
  const guaranteed = record.attempts.some(
    ({ reservation, amountMinor, currency }) =>
      reservation?.guaranteed &&
      reservation.status === "held" &&
      reservation.amountMinor === amountMinor &&
      reservation.currency === currency,
  );
  return guaranteed && netMinor(order) + order.reservedMinor >= order.dueMinor;
}

function isReadyToConfirm(record: OrderRecord, order: OrderRow): boolean {
  if (order.kind === "card_setup") return false;
  return (order.status === "paid" && isCovered(order)) || (order.status === "pending" && isReserved(record, order));
}

function mayShip(order: OrderRow): boolean {
  if (order.terms === RESERVATION_TERMS) return netMinor(order) + order.reservedMinor >= order.dueMinor;
  return order.terms !== null || isCovered(order);
}

function confirm(draft: Draft, order: OrderRow, terms: string | null): void {
  // An order that was confirmed, cancelled and then revived has had its one ship notice.
  const first = order.confirmedAt === null;
  move(draft, order, "confirmed", terms ? `on terms: ${terms}` : undefined);
  order.terms = terms;
  order.refusal = null;
  order.confirmedAt ??= draft.now;
  // A top-up has no goods: its money is in the balance already.
  if (first && order.kind !== "top_up") notify(draft, "order.confirmed");
}

function cancel(draft: Draft, order: OrderRow, reason: string | null): void {
  move(draft, order, "cancelled", reason ?? undefined);
  order.cancelledAt = draft.now;
  order.cancelReason = reason;
  // Only an "accept", on a case of any kind, can come between two cancellations.
  const accepts = draft.cases.flatMap(({ actions }) => actions.filter(({ action }) => action === "accept"));
  if (order.kind !== "card_setup") notify(draft, "order.cancelled", null, accepts.length);
}

/** The shop's decision to ship. Repeating it changes nothing. */
export function confirmOrder(draft: Draft, terms: string | null): void {
  const order = orderOf(draft);
  if (order.status === "confirmed") return;
  if (order.kind === "card_setup") throw new RefusedTransition("transition_refused", "Saving a card ships nothing.");
  if (order.kind === "imported")
    throw new RefusedTransition("transition_refused", "An imported order ships nothing: another system sold it.");
  if (isCovered(order) || !FORWARD[order.status].includes("confirmed")) confirm(draft, order, null);
  else if (terms !== null) confirm(draft, order, terms);
  else if (isReserved(draft, order)) confirm(draft, order, RESERVATION_TERMS);
  else {
    const missing = describeAmount(order.dueMinor - netMinor(order), order.currency);
    throw new RefusedTransition(
      "order_not_covered",
      `The order lacks ${missing}. Wait for the money, or name the terms to ship it on.`,
    );
  }
}

/** The answer of the shop's stock and fulfilment check. It is ignored if the order has moved on from the one `checked`. */
export function recordCheck(draft: Draft, checked: OrderRow, refusal: string | null): void {
  const order = orderOf(draft);
  if (!order.awaitsCheck || order.amendments?.length !== checked.amendments?.length) return;
  if (refusal === null) {
    confirmOrder(draft, null);
    return;
  }
  order.refusal = refusal;
  note(draft, "refused_transition", `The shop's check refused to confirm the order: ${refusal}`);
}

/** The shop's decision not to sell. Repeating it changes nothing. */
export function cancelOrder(draft: Draft, reason: string | null): void {
  const order = orderOf(draft);
  if (order.status === "cancelled") return;
  // Only a reversal takes a paid order below what is due.
  const isPaid = order.status === "paid" && order.paidMinor >= order.dueMinor;
  // With nothing paid, it shipped on terms or on a payment that has since been reversed.
  if (isPaid || (order.status === "confirmed" && (order.paidMinor > 0 || isCovered(order)))) {
    throw new RefusedTransition("transition_refused", "The order has been paid, so it can't be cancelled. Refund it.");
  }
  if (
    draft.operations.some(({ kind, status, paymentId }) => kind === "capture" && status !== "refused" && !paymentId)
  ) {
    throw new RefusedTransition("transition_refused", "A capture is under way. Wait for it, then refund it.");
  }
  cancel(draft, order, reason);
}

/** A person's decision to go ahead with whatever money there is. It is the only way back from `cancelled`. */
export function acceptOrder(draft: Draft): void {
  const order = orderOf(draft);
  if (order.status === "cancelled") {
    note(draft, "transition", "The cancelled order was revived.");
    Object.assign(order, { status: "pending", cancelledAt: null, cancelReason: null } satisfies Partial<OrderRow>);
    // Covered, it takes the usual path, with the shop's check.
    if (isCovered(order) && order.paidAt === null) return;
  }
  if (order.status === "confirmed") order.terms = "accepted";
  else confirmOrder(draft, "accepted");
}

/** Keeps back a ship notice that has not been delivered, if the order is no longer covered. */
export function holdShipmentIfUncovered(draft: Draft): boolean {
  const order = orderOf(draft);
  if (!order.shippable && !order.shipmentHeld) {
    order.shipmentHeld = true;
    note(draft, "refused_transition", "The ship notice was held back, because the order is no longer covered.");
  }
  return order.shipmentHeld;
}
