import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import { DAY } from "../../platform/time.ts";

const QUEUE = new Queue<Leased & { cursor: string | null }>(`
  update paidonce.rounds t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.rounds t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.id = $3
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, t.cursor`);

const ADVANCE = `
  update paidonce.rounds set cursor = $3, due_at = ${timestamp("$4")}, lease = null, leased_until = null, tries = 0
  where id = $1 and lease = $2`;

/** Walks a table once a day. `step` does one batch after the cursor, and gives the next cursor, or null at the end. */
export function dailyScan(
  engine: Engine,
  name: "payloads" | "erasures" | "late_payloads",
  step: (cursor: string | null) => Promise<string | null>,
): QueueWorker {
  return queueWorker(engine, {
    name,
    queue: QUEUE,
    values: [name],
    sizeMax: 1,
    batchesMax: 1,
    async work([row]) {
      if (!row) return;
      const cursor = await step(row.cursor);
      await engine.db.query(ADVANCE, [name, row.lease, cursor, engine.clock.now() + (cursor === null ? DAY : 0)]);
    },
  });
}
