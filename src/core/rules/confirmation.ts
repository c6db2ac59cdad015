import type { Problem } from "./cases.ts";
import { type Draft, note, orderOf } from "./draft.ts";
import type { OrderKind, OrderRow } from "./record.ts";
import { isCovered } from "./sums.ts";

/** The other kinds have nothing that the shop could confirm. */
const CONFIRMED_BY_THE_SHOP: OrderKind[] = ["sale", "top_up", "membership"];

/** An order is confirmed in the way that the shop has now, whoever made it and when. A refusal stands. */
export function followShop({ order }: Draft, confirmation: OrderRow["confirmation"]): void {
  if (!order || order.status === "confirmed" || order.status === "refunded" || order.refusal !== null) return;
  if (CONFIRMED_BY_THE_SHOP.includes(order.kind)) order.confirmation = confirmation;
}

function awaitsConfirmation(order: OrderRow): boolean {
  const hasMoney = order.status === "paid" ? isCovered(order) : order.status === "pending" && order.reservedMinor > 0;
  return hasMoney && order.refusal === null;
}

/** The shop may have kept this order back on purpose, so a change of settings must not ship it. */
export function holdForPerson(draft: Draft): void {
  const order = orderOf(draft);
  if (!awaitsConfirmation(order)) return;
  order.refusal = "it had not been confirmed by hand when `confirm` was changed";
  note(draft, "refused_transition", "The order was held back, because the shop no longer confirms by hand.");
}

export function confirmationProblems({ order }: Draft): Problem[] {
  if (order?.confirmation !== "unattended" || !awaitsConfirmation(order)) return [];
  const summary =
    "The order is paid, but no process that runs workers has the shop's `confirm` setting: " +
    'give it to one, or set `confirm: "automatic"` if it was dropped on purpose.';
  const evidence = { dueMinor: order.dueMinor, currency: order.currency };
  return [{ kind: "confirmation_waiting", about: order.id, summary, evidence }];
}
