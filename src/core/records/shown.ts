import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import type { Order } from "../shapes/orders.ts";

/** An order that is paid, confirmed and refunded has this many notices. Up to it, history keeps each one's order whole. */
export const NOTICES_KEPT_WHOLE = 4;

/** Members of a list that are as they were: where they start in the earlier list, and how many they are. */
type Run = [start: number, length: number];

/** How a row of history keeps the order that its notices show. It has one of the two, or neither if it has no notice. */
export interface Shown {
  orderShown?: Order | null;
  /** The fields that differ from the order shown before. A list has runs in place of its unchanged members. */
  orderChanges?: Record<string, unknown> | null;
}

export const SHOWN_FIELDS = 'order_shown as "orderShown", order_changes as "orderChanges"';

/** SQL for the rows that make up an order as it was last shown at a revision: a whole one, then the changes since. */
export function shownRows(orderId: string, revision: string): string {
  const upTo = `from paidonce.history where order_id = ${orderId} and revision <= ${revision}`;
  return `(select json_agg(r) from (
    select ${SHOWN_FIELDS} ${upTo} and (order_shown is not null or order_changes is not null)
      and revision >= (select max(revision) ${upTo} and order_shown is not null) order by revision) r)`;
}

/** The order that a row shows, given the one that was shown before it. */
export function shownAfter(earlier: Order | null, { orderShown, orderChanges }: Shown): Order | null {
  if (!orderChanges) return orderShown ?? earlier;
  const order = required(earlier, "the order as it was shown before");
  const changed = Object.entries(orderChanges).map(([field, value]) => {
    if (!Array.isArray(value)) return [field, value];
    const was = order[field as keyof Order] as object[];
    return [field, value.flatMap((part) => (Array.isArray(part) ? was.slice(part[0], part[0] + part[1]) : [part]))];
  });
  return { ...order, ...Object.fromEntries(changed) };
}

/** What to store for `order`: its changes from `earlier`, or all of it if `earlier` has another release's shape. */
export function keptAfter(earlier: Order | null, order: Order): Shown {
  if (!earlier || Object.keys(earlier).join() !== Object.keys(order).join())
    return { orderShown: order, orderChanges: null };
  const orderChanges: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(order)) {
    const was = earlier[field as keyof Order];
    if (toJson(was) === toJson(value)) continue;
    orderChanges[field] = Array.isArray(value) ? withRuns(was as object[], value) : value;
  }
  return { orderShown: null, orderChanges };
}

function withRuns(earlier: object[], members: object[]): (object | Run)[] {
  const places = new Map(earlier.map((member, place) => [toJson(member), place]));
  const parts: (object | Run)[] = [];
  for (const member of members) {
    const place = places.get(toJson(member));
    const last = parts.at(-1);
    if (place === undefined) parts.push(member);
    else if (Array.isArray(last) && last[0] + last[1] === place) last[1]++;
    else parts.push([place, 1]);
  }
  return parts;
}

const LAST_SHOWN = `select id, ${shownRows("o.id", "o.revision")} as rows from paidonce.orders o where id = any($1)`;

/** Swaps the whole orders in new rows of history, oldest first, for their changes. The orders must be locked. */
export async function keepOnlyChanges(tx: Sql, entries: (Shown & { orderId: string })[]): Promise<void> {
  if (entries.length === 0) return;
  const stored = await tx.query<{ id: string; rows: Shown[] | null }>(LAST_SHOWN, [
    entries.map(({ orderId }) => orderId),
  ]);
  const last = new Map(stored.map(({ id, rows }) => [id, (rows ?? []).reduce(shownAfter, null)]));
  for (const entry of entries) {
    const order = required(entry.orderShown, "the order to show");
    Object.assign(entry, keptAfter(last.get(entry.orderId) ?? null, order));
    last.set(entry.orderId, order);
  }
}
