import { z } from "zod";
import { getMembership } from "../../billing/memberships/read.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords } from "../../core/records/load.ts";
import { orderView } from "../../core/records/views.ts";
import type { Found } from "../../core/shapes/support.ts";
import { findQuotedOrders } from "../../flows/orders/by-reference.ts";
import { ORDER_EMAIL } from "../../flows/orders/read.ts";
import { getPayment } from "../../flows/payments/read.ts";
import { findOrders, isSearchBehind } from "../../flows/search/find.ts";
import { getEvent } from "../../inbox/events.ts";
import { required } from "../../platform/collections.ts";
import { validate } from "../../platform/errors.ts";
import { text } from "../../platform/input.ts";
import { getCase } from "../cases/list.ts";

export const searchQuery = z.strictObject({ q: z.string().trim().pipe(text(255)) });

const FOUND_MAX = 20;

const newestOrders = (condition: string): string =>
  `(select id from paidonce.orders where ${condition} order by position desc limit ${FOUND_MAX + 1})`;

const branches = (...lookUps: string[]): string =>
  lookUps.map((lookUp) => `(select ${lookUp} limit ${FOUND_MAX})`).join(" union ");

/** `$4` is the start of an id or of a provider's reference, and is null where the text is too short to be one. */
const starts = (column: string): string => `${column} >= $4 and ${column} < $4 || chr(127)`;

const START_LENGTH_MIN = 8;

// Each branch is one probe of one index, so the cost doesn't grow with the tables.
const SEARCH = `
  with named_payments as (
    select id, order_id from paidonce.payments where id = any(array(${branches(
      "id from paidonce.payments where id = $1",
      `id from paidonce.payments where ${starts("id")}`,
      "id from paidonce.payments where reference = $1 and reversed_at is null",
      "id from paidonce.payments where reference = $1 and reversed_at is not null",
      `id from paidonce.payments where ${starts("reference")} and reversed_at is null`,
      "payment_id from paidonce.refunds where id = $1",
      "payment_id from paidonce.refunds where reference = $1",
      "payment_id from paidonce.disputes where id = $1",
      "payment_id from paidonce.disputes where reference = $1",
    )})))
  select
    array(select id from paidonce.orders where id = any(array(
      ${["id = $1", "id = any($3)", "key = $1", "reference = $1", "customer_id = $1", `${ORDER_EMAIL} = lower($1)`].map(newestOrders).join(" union ")}
      union ${branches(
        "order_id from paidonce.attempts where id = $1",
        "order_id from paidonce.attempts where checkout_id = $1",
        "order_id from paidonce.attempts where reservation is not null and reservation ->> 'reference' = $1",
        "order_id from named_payments",
        `id from paidonce.orders where ${starts("id")}`,
        "id from paidonce.orders where id >= 'ord_' || $4 and id < 'ord_' || $4 || chr(127)",
      )})) order by position + 0 desc limit ${FOUND_MAX + 1}) as orders,
    array(select id from named_payments where order_id is null) as payments,
    array(select id::text from (${branches(
      "id from paidonce.events where id = $2",
      "id from paidonce.events where key = $1 and not repeat",
    )}) e order by e.id desc) as events,
    array(${branches("id from paidonce.cases where id = $1", `id from paidonce.cases where ${starts("id")}`)}) as cases,
    array(${branches("id from paidonce.memberships where id = $1", "id from paidonce.memberships where key = $1")}) as memberships,
    array(select $1 where exists (select from paidonce.orders where customer_id = $1)
      or exists (select from paidonce.memberships where customer_id = $1)
      union ${branches("id from paidonce.customers where id = $1", "id from paidonce.customers where lower(email) = lower($1)")}) as "customerIds"`;

const AT_POSITIONS = "select id from paidonce.orders where position = any($1) order by position + 0 desc";

/** A number may be a sum or a card's last four, even where it is also a whole reference. */
const NUMBER = /^[\d.,]+$/;

/**
 * Whole values and the starts of ids come first, and a pay link or a text with a transfer reference finds its order.
 * Where none of those names an order, the text is taken for things that a person remembers of one.
 */
export async function search(engine: Engine, query: z.input<typeof searchQuery>): Promise<Found> {
  const { q } = validate(searchQuery, query);
  const sought = engine.links.orderIdOf(/\/pay\/(\w+)/.exec(q)?.[1] ?? "") ?? q;
  // The console prints a short id with an ellipsis, which gets copied along.
  const start = q.replace(/(…|\.{3})$/, "");
  const [row] = await engine.db.query<Record<Exclude<keyof Found, "moreOrders" | "incomplete">, string[]>>(SEARCH, [
    sought,
    /^\d{1,15}$/.test(q) ? q : null,
    (await findQuotedOrders(engine.db, [q])).flat(),
    start.length >= START_LENGTH_MIN && !NUMBER.test(start) ? start : null,
  ]);
  const ids = required(row, "the matches");
  const each = <View>(found: string[], get: (engine: Engine, id: string) => Promise<View>): Promise<View[]> =>
    Promise.all(found.map((id) => get(engine, id)));
  const isRemembered = ids.orders.length === 0 || NUMBER.test(q);
  const positions = isRemembered ? await findOrders(engine.db, { q, limit: FOUND_MAX + 1 }) : [];
  const remembered = await engine.db.query<{ id: string }>(AT_POSITIONS, [positions]);
  const orderIds = [...new Set([...ids.orders, ...remembered.map(({ id }) => id)])];
  const keys = orderIds.slice(0, FOUND_MAX).map((orderId) => ({ orderId }));
  const records = await loadRecords(engine.db, keys);
  return {
    orders: [...records.values()].map((record) => orderView(engine, record)),
    moreOrders: orderIds.length > FOUND_MAX,
    incomplete: isRemembered && (await isSearchBehind(engine.db)),
    payments: await each(ids.payments, getPayment),
    events: (await each(ids.events, getEvent)).map(({ body: _, ...event }) => event),
    cases: await each(ids.cases, getCase),
    memberships: await each(ids.memberships, getMembership),
    customerIds: ids.customerIds,
  };
}
