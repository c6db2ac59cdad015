import { changeBook } from "../books/change.ts";
import type { Sql } from "../database/database.ts";
import { timestamp } from "../database/table.ts";
import { SHOP_CONFIRMATION } from "../engine/duties.ts";
import type { Engine } from "../engine/engine.ts";
import type { Instant } from "../platform/time.ts";
import { holdForPerson } from "../rules/confirmation.ts";

// The condition of the index `orders_awaiting_confirmation`.
const WAITING = `confirmation <> 'automatic' and refusal is null and kind in ('sale', 'top_up', 'membership')
  and (status = 'paid' or status = 'pending' and reserved_minor > 0)`;

const WAKE = `
  update paidonce.orders set due_at = least(due_at, ${timestamp("$1")}) where id = any(array(
    select id from paidonce.orders where ${WAITING} and confirmation <> ${SHOP_CONFIRMATION} for no key update skip locked))`;

/** Has the rules look again at orders that wait for a way of confirming which is no longer the shop's. */
export async function wakeWaitingOrders(sql: Sql, now: Instant): Promise<void> {
  await sql.query(WAKE, [now]);
}

const LEFT_BY_HAND = `
  select id from paidonce.orders
  where ${WAITING} and confirmation <> 'check' and coalesce(paid_at, created_at) < ${timestamp("$1")}`;

/** Gives a case to each order that the shop could have confirmed by hand, before that time, and did not. */
export async function holdOrdersLeftByHand(engine: Engine, before: Instant): Promise<void> {
  for (const { id } of await engine.db.query<{ id: string }>(LEFT_BY_HAND, [before]))
    await changeBook(engine, { orderId: id }, { cause: "engine" }, holdForPerson);
}
