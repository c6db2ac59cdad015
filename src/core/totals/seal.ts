import type { Sql } from "../../platform/database/database.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { HOUR, type Instant } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { type QueueWorker, queueWorker } from "../engine/worker.ts";
import {
  ACTIVITY,
  ANY_TOTAL,
  DIMENSIONS,
  LINE_JOINS,
  LINE_SUMS,
  SLOT_MS,
  SUM_NAMES,
  slotOf,
  type TimeRange,
  TOTALS,
} from "./figures.ts";
import { sumDaysUpTo } from "./ledger-days.ts";

/** A slot is sealed this long after it ends. That outlasts any transaction. A row that comes later still reopens its slot, by a trigger. */
const SEAL_AFTER_MS = HOUR;

/** Keeps each transaction short while a long history is caught up with. */
const SLOTS_AT_ONCE = 7 * 48;

const QUEUE = new Queue<Leased>(`
  update paidonce.report_progress t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.report_progress t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries`);

const FIRST_UNSEALED = `
  select ${instant(`least(
    (select min(posted_at) from paidonce.ledger where posted_at >= coalesce(sealed_to, '-infinity')),
    (select min(learnt_at) from paidonce.late_facts where learnt_at >= coalesce(sealed_to, '-infinity')),
    (select min(recorded_at) from paidonce.declines where recorded_at >= coalesce(sealed_to, '-infinity')))`)} as at
  from paidonce.report_progress`;

const LOCK = "select from paidonce.report_progress where lease = $1 for no key update";

const SEALED_TO = `select ${instant("sealed_to")} as "sealedTo" from paidonce.report_progress for share`;

const ADD_LINES = `
  insert into paidonce.report_slots (slot, about_slot, ${DIMENSIONS}, ${SUM_NAMES.join(", ")})
  select slot, slot, ${DIMENSIONS}, ${TOTALS} from (
    select ${slotOf("l.posted_at")} as slot, l.account_id, l.method, l.currency, l.mode, p.indicative,
      ${Object.entries(LINE_SUMS).map(([name, sum]) => `${sum} as ${name}`)}, 0 as failed_attempts
    from (select *, posted_at as known_by from paidonce.ledger where payment_id = any($1) offset 0) l ${LINE_JOINS}
    where l.posted_at < ${timestamp("$2")}) lines
  group by slot, ${DIMENSIONS} having ${ANY_TOTAL}`;

const SEAL = `
  insert into paidonce.report_slots (slot, about_slot, ${DIMENSIONS}, ${SUM_NAMES.join(", ")})
  select 'epoch'::timestamptz + period * interval '${SLOT_MS} ms', ${slotOf("at")}, ${DIMENSIONS}, ${TOTALS}
  from (${ACTIVITY}) activity group by 1, 2, ${DIMENSIONS} having ${ANY_TOTAL} order by 1`;

/** Adds up finished slots ahead of time, so that a year's report reads thousands of rows and not millions. */
export function sealingWorker(engine: Engine): QueueWorker {
  return queueWorker(engine, {
    name: "reports",
    queue: QUEUE,
    sizeMax: 1,
    batchesMax: 1,
    async work([row]) {
      if (row) await engine.db.plainTransaction((tx) => sealSome(tx, row.lease, engine.clock.now()));
    },
  });
}

/**
 * Adds the back-dated lines of payments that this transaction recorded to the slots that are sealed already. It holds
 * off sealing until the commit, so each line is counted by one of the two, and never by both.
 */
export async function addToSealedSlots(tx: Sql, paymentIds: string[]): Promise<void> {
  const [progress] = await tx.query<{ sealedTo: Instant | null }>(SEALED_TO);
  if (progress?.sealedTo) await tx.query(ADD_LINES, [paymentIds, progress.sealedTo]);
}

/** Drops every stored sum, for the worker to make again. */
export async function reopenAllSlots(tx: Sql): Promise<void> {
  await tx.query("update paidonce.report_progress set sealed_to = null, due_at = 'epoch'");
  await tx.query("delete from paidonce.report_slots");
}

async function sealSome(tx: Sql, lease: number, now: Instant): Promise<void> {
  await tx.query("set local jit = off");
  if ((await tx.query(LOCK, [lease])).length === 0) return;
  // A statement of its own, so that it sees the lines of an import that held the lock.
  const [first] = await tx.query<{ at: Instant | null }>(FIRST_UNSEALED);
  const limit = Math.floor((now - SEAL_AFTER_MS) / SLOT_MS);
  const start = Math.floor((first?.at ?? Infinity) / SLOT_MS);
  const end = Math.min(start + SLOTS_AT_ONCE, limit);
  const slots: TimeRange[] = [];
  for (let period = start; period < end; period++) {
    const to = (period + 1) * SLOT_MS;
    slots.push({ period, from: to - SLOT_MS, to, knownBy: to, correctsFrom: 0 });
  }
  if (slots.length > 0) await tx.query(SEAL, [JSON.stringify(slots)]);
  await tx.query(
    `${sumDaysUpTo(timestamp("$1"))}
     update paidonce.report_progress set sealed_to = coalesce(${timestamp("$1")}, sealed_to), due_at = ${timestamp("$2")},
       lease = null, leased_until = null, tries = 0`,
    [slots.at(-1)?.to ?? null, end < limit ? now : (limit + 1) * SLOT_MS + SEAL_AFTER_MS],
  );
}
