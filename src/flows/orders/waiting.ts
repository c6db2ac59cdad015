import { SHOP_CONFIRMATION } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { changeRecord } from "../../core/records/change.ts";
import { holdForPerson } from "../../core/rules/confirmation.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";

// Both statements here repeat the condition of the index `orders_awaiting_confirmation`, so that they can use it.
const WAKE = `
  update paidonce.orders set due_at = least(due_at, ${timestamp("$1")}) where id = any(array(
    select id from paidonce.orders
    where confirmation <> 'automatic' and refusal is null and kind in ('sale', 'top_up', 'membership')
      and (status = 'paid' or status = 'pending' and reserved_minor > 0) and confirmation <> ${SHOP_CONFIRMATION}
    for no key update skip locked))`;

/** Makes orders due that are waiting for a `confirm` setting which the shop no longer has. */
export async function wakeWaitingOrders(sql: Sql, now: Instant): Promise<void> {
  await sql.query(WAKE, [now]);
}

const LEFT_BY_HAND = `
  select id from paidonce.orders
  where confirmation <> 'automatic' and refusal is null and kind in ('sale', 'top_up', 'membership')
    and (status = 'paid' or status = 'pending' and reserved_minor > 0)
    and confirmation <> 'check' and coalesce(paid_at, created_at) < ${timestamp("$1")}`;

/** Gives a case to each order that the shop could have confirmed by hand, before that time, and did not. */
export async function holdOrdersLeftByHand(engine: Engine, before: Instant): Promise<void> {
  for (const { id } of await engine.db.query<{ id: string }>(LEFT_BY_HAND, [before]))
    await changeRecord(engine, { orderId: id }, { cause: "engine" }, holdForPerson);
}
