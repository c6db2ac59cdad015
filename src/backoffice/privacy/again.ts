import type { Engine } from "../../core/engine/engine.ts";
import type { QueueWorker } from "../../core/engine/worker.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { orderObstacles } from "./obstacles.ts";
import { eraseRecords, lockAndRead, ORDERS_AT_ONCE } from "./orders.ts";
import { dailyScan } from "./rounds.ts";

// A payload and a payment's method are all that can reach an order without raising its revision.
const NEXT_BATCH = `
  select x.order_id as id, x.revision <> (select revision from paidonce.orders where id = x.order_id)
    or exists (select from paidonce.events e join paidonce.event_bodies b on b.event_id = e.id where e.order_id = x.order_id)
    or exists (select from paidonce.payments p where p.order_id = x.order_id and p.method ->> 'last4' is not null) as touched
  from paidonce.erased_orders x where x.order_id > $1 order by x.order_id limit ${ORDERS_AT_ONCE}`;

/** Erases what a later webhook, refund or look-up has brought to an erased order, once nothing needs it. */
export function erasingWorker(engine: Engine): QueueWorker {
  return dailyScan(engine, "erasures", async (after) => {
    const rows = await engine.db.query<{ id: string; touched: boolean }>(NEXT_BATCH, [after ?? ""]);
    const ids = rows.filter(({ touched }) => touched).map(({ id }) => id);
    if (ids.length > 0) await eraseAgain(engine, ids);
    return rows[ORDERS_AT_ONCE - 1]?.id ?? null;
  });
}

function eraseAgain(engine: Engine, orderIds: string[]): Promise<number> {
  return engine.db.transaction(async (tx) => {
    const records = await lockAndRead(tx, orderIds);
    const busy = new Set((await orderObstacles(engine, tx, records)).map(({ field }) => field));
    const quiet = records.filter((record) => !busy.has(orderOf(record).id));
    return eraseRecords(engine, tx, quiet);
  });
}
