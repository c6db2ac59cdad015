import { DAY, HOUR } from "../../../../platform/time.ts";
import { basisPoints, totalOf } from "../../../simulator-kit/index.ts";
import { settle } from "./settlements.ts";
import { type Capture, type Movement, newId, type Order, type Purchase, type Refund, type State } from "./state.ts";

const RESERVATION_DAYS = 28;

/** A rejected order can be captured for this long, at the shop's own risk. */
const REJECTED_GRACE_MS = 4 * HOUR;

const FEE = { points: 299, fixed: 35 };

export function placeOrder(state: State, purchase: Purchase, fraud: Order["fraud"]): Order {
  const createdAt = state.world.now();
  const expiresAt = (Math.floor(createdAt / DAY) + RESERVATION_DAYS) * DAY;
  const id = newId(state);
  return state.orders.put({ id, purchase, fraud, ended: null, createdAt, expiresAt, captures: [], refunds: [] });
}

export function remaining({ world }: State, order: Order): number {
  return order.ended || world.now() >= order.expiresAt ? 0 : order.purchase.order_amount - totalOf(order.captures);
}

export function statusOf({ world, quirks }: State, order: Order): string {
  const captured = totalOf(order.captures);
  if (captured === order.purchase.order_amount) return "CAPTURED";
  if (order.ended) return order.ended === "cancelled" ? "CANCELLED" : quirks.releasedStatus;
  if (world.now() >= order.expiresAt) return "EXPIRED";
  return captured > 0 ? "PART_CAPTURED" : "AUTHORIZED";
}

export function decideFraud(state: State, id: string, accepted: boolean): void {
  const { world, orders } = state;
  orders.update(id, { fraud: accepted ? "ACCEPTED" : "REJECTED" });
  if (!accepted) world.schedule(world.now() + REJECTED_GRACE_MS, () => end(state, orders.require(id), "cancelled"));
}

/** False where Klarna refuses: only an order without captures is cancelled, and only one with some is released. */
export function end(state: State, order: Order, ended: "cancelled" | "released"): boolean {
  if (remaining(state, order) === 0 || order.captures.length > 0 !== (ended === "released")) return false;
  state.orders.update(order.id, { ended });
  return true;
}

export function addCapture(state: State, order: Order, movement: Movement): Capture | null {
  const { amount } = movement;
  if (amount <= 0 || amount > remaining(state, order) || order.fraud === "PENDING") return null;
  const percentage = basisPoints(amount, FEE.points);
  const capture = { ...movement, id: newId(state), at: state.world.now(), fee: percentage + FEE.fixed };
  state.orders.update(order.id, { captures: [...order.captures, capture] });
  const ids = { capture_id: capture.id, merchant_capture_reference: capture.reference };
  settle(state, order, "SALE", amount, { ...ids, detailed_type: "PURCHASE" });
  settle(state, order, "FEE", percentage, { ...ids, detailed_type: "PURCHASE_FEE_PERCENTAGE" });
  settle(state, order, "FEE", FEE.fixed, { ...ids, detailed_type: "PURCHASE_FEE_FIXED" });
  return capture;
}

export function credited({ refunds }: Order, capture: Capture): number {
  return totalOf(refunds.flatMap(({ credits }) => credits.filter(({ captureId }) => captureId === capture.id)));
}

/** Only the order's total is checked. The invoice with a line of the same reference is credited first. */
export function addRefund(state: State, order: Order, movement: Movement): Refund | null {
  const { amount, lines } = movement;
  if (amount <= 0 || amount > totalOf(order.captures) - totalOf(order.refunds)) return null;
  const references = lines.flatMap(({ reference }) => reference ?? []);
  const named = order.captures.filter((each) =>
    each.lines.some(({ reference = "" }) => references.includes(reference)),
  );
  // Without such a line Klarna may credit any invoice. Taking the one that was meant keeps the books comparable.
  const meant = order.captures.filter(({ id }) => movement.reference?.includes(id));
  const credits: Refund["credits"] = [];
  for (const capture of new Set([...named, ...meant, ...order.captures])) {
    const part = Math.min(amount - totalOf(credits), capture.amount - credited(order, capture));
    if (part > 0) credits.push({ captureId: capture.id, amount: part });
  }
  const refund = { ...movement, id: newId(state), at: state.world.now(), credits };
  state.orders.update(order.id, { refunds: [...order.refunds, refund] });
  const ids = { capture_id: credits[0]?.captureId, refund_id: refund.id, merchant_refund_reference: refund.reference };
  settle(state, order, "RETURN", amount, { ...ids, detailed_type: "PURCHASE_RETURN" });
  return refund;
}
