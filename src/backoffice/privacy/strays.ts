import type { Engine } from "../../core/engine/engine.ts";
import type { QueueWorker } from "../../core/engine/worker.ts";
import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import { type Instant, MINUTE } from "../../platform/time.ts";
import { DONE_WITH } from "./payloads.ts";
import { dailyScan } from "./rounds.ts";
import { customerTrace, erasedAmong, tracesIn } from "./traces.ts";

/** A payload can be a megabyte, so a batch also ends once it has this many bytes. */
const READ_BATCH = { rows: 200, bytes: 4 * 1024 * 1024 };

const STRAYS = `
  with batch as materialized (
    select id from (
      select event_id as id, sum(octet_length(body)) over (order by event_id) - octet_length(body) as earlier
      from paidonce.event_bodies where event_id > $1 order by event_id limit ${READ_BATCH.rows}
    ) summed where earlier < ${READ_BATCH.bytes})
  select e.id, ${instant("e.received_at")} as "receivedAt",
    case when not exists (select from paidonce.orders where id = e.order_id and coalesce(customer_email, buyer_email) is not null)
      then (select body from paidonce.event_bodies where event_id = e.id) end as body,
    case when e.order_id is null then array(
      select jsonb_array_elements_text(jsonb_path_query_array(e.message::jsonb, '$.subject.purchase.customerIds[*]'))
      union select p.customer_id from paidonce.purchases p where p.customer_id is not null and p.account_id = e.account_id
        and p.reference = e.message #>> '{subject,purchase,reference}') end as "customerIds"
  from batch join paidonce.events e using (id) order by e.id`;

interface Stray {
  id: number;
  receivedAt: Instant;
  traces: string[];
}

/**
 * The next payloads, with the traces in those that no order's email leads to: a new card, say, or an email
 * that was typed only on the provider's page.
 */
async function readStrays(sql: Sql, after: number): Promise<Stray[]> {
  type Row = Omit<Stray, "traces"> & { body: Buffer | null; customerIds: string[] | null };
  return (await sql.query<Row>(STRAYS, [after])).map(({ id, receivedAt, body, customerIds }) => ({
    id,
    receivedAt,
    traces: [...tracesIn(body?.toString() ?? ""), ...(customerIds ?? []).map(customerTrace)],
  }));
}

const REMOVE = `
  with done as (select id from paidonce.events e where id = any($1) and ${DONE_WITH}),
  waiting as (
    insert into paidonce.payloads_to_erase select unnest($1::bigint[]) except select id from done on conflict do nothing),
  crossed_off as (delete from paidonce.payloads_to_erase where event_id in (select id from done))
  delete from paidonce.event_bodies where event_id = any(array(select id from done)) returning 1`;

/** Removes the payloads, and gives their number. Those that are still needed are listed, to go later. */
async function remove(sql: Sql, eventIds: number[]): Promise<number> {
  return eventIds.length > 0 ? (await sql.query(REMOVE, [eventIds])).length : 0;
}

function holdingAny(strays: Stray[], traces: Set<string>): number[] {
  return strays.filter((stray) => stray.traces.some((trace) => traces.has(trace))).map(({ id }) => id);
}

/** Removes the stray payloads that name a person. Having no index, it reads them all. */
export async function removeStrayPayloads(
  { db }: Engine,
  traces: Set<string>,
): Promise<{ removed: number; kept: number }> {
  const counts = { removed: 0, kept: 0 };
  for (let after: number | undefined = 0; after !== undefined; ) {
    const strays = await readStrays(db, after);
    const theirs = holdingAny(strays, traces);
    const removed = await remove(db, theirs);
    counts.removed += removed;
    counts.kept += theirs.length - removed;
    after = strays.at(-1)?.id;
  }
  return counts;
}

const ROUND = "late_payloads";

/** Ids are drawn before their rows commit, so an event this new may have a lower one still to come. */
const COMMIT_MS = MINUTE;

const PROGRESS = `select reached, exists (select from paidonce.erased_traces) as wanted from paidonce.rounds where id = '${ROUND}'`;

const REACH = `update paidonce.rounds set reached = $1 where id = '${ROUND}'`;

// An erasure reads every payload after it has stored its traces, so none from before the first need be read here.
const SKIP_ALL = `
  update paidonce.rounds set reached = greatest(reached, (select max(event_id) from paidonce.event_bodies))
  where id = '${ROUND}' and not exists (select from paidonce.erased_traces)`;

/** Removes the payloads that name somebody who was erased before they came, such as the answer to removing their card. */
export function latePayloadWorker(engine: Engine): QueueWorker {
  const { db, clock } = engine;
  return dailyScan(engine, ROUND, async () => {
    const [progress] = await db.query<{ reached: number; wanted: boolean }>(PROGRESS);
    if (!progress?.wanted) return db.query(SKIP_ALL).then(() => null);
    const read = await readStrays(db, progress.reached);
    const tooNew = read.findIndex(({ receivedAt }) => receivedAt > clock.now() - COMMIT_MS);
    const strays = tooNew < 0 ? read : read.slice(0, tooNew);
    const erased = await erasedAmong(
      engine,
      strays.flatMap(({ traces }) => traces),
    );
    await remove(db, holdingAny(strays, erased));
    const reached = strays.at(-1)?.id ?? progress.reached;
    await db.query(REACH, [reached]);
    if (strays.length > 0 && tooNew < 0) return String(reached);
    const waiting = await db.query<{ id: number }>("select event_id as id from paidonce.payloads_to_erase");
    await remove(
      db,
      waiting.map(({ id }) => id),
    );
    return null;
  });
}
