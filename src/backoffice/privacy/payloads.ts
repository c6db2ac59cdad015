import { PAYLOAD_DAYS } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { QueueWorker } from "../../core/engine/worker.ts";
import { timestamp } from "../../platform/database/table.ts";
import { dailyScan } from "./rounds.ts";

const BATCH = 1000;

// Ids rise with time and pruned bodies are gone, so a scan starts among the oldest that are left.
const PRUNE = `
  with batch as materialized (
    select b.event_id as id, e.status, e.received_at <= ${timestamp("$2")} - ${PAYLOAD_DAYS} * interval '24 hours' as expired
    from (select event_id from paidonce.event_bodies where event_id > $1 order by event_id limit ${BATCH}) b
    join paidonce.events e on e.id = b.event_id
  ), pruned as (
    delete from paidonce.event_bodies
    where event_id = any(array(select id from batch where expired and status not in ('received', 'failed'))))
  select max(id)::text as cursor from batch having count(*) = ${BATCH} and bool_or(expired)`;

/** Removes the payloads of finished events that are older than `payloadDays`. */
export function pruningWorker(engine: Engine): QueueWorker {
  const { db, clock } = engine;
  return dailyScan(engine, "payloads", async (after) => {
    const [row] = await db.query<{ cursor: string }>(PRUNE, [after ?? 0, clock.now()]);
    return row?.cursor ?? null;
  });
}

/** SQL for an event `e` whose payload neither a worker nor a person is waiting on. */
export const DONE_WITH = `(e.status <> 'received' and (e.status <> 'failed' or not exists (
  select from paidonce.cases c where c.status = 'open' and c.kind = 'event_failed' and c.evidence ->> 'eventId' = e.id::text)))`;
