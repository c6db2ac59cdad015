import { Gauge, Registry } from "prom-client";
import { isPaused } from "../../backoffice/restore/pause.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { CASE_REMEDIES } from "../../core/rules/case-kinds.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { HOUR, type Instant, SECOND } from "../../platform/time.ts";

/** A scrape reads no more of one queue than this, so it stays cheap just when the backlog is worst. */
const QUEUE_ROWS_READ_MAX = 10_000;

const ACCOUNTS = "select id as lane from paidonce.accounts";

// Steps through the index from one destination to the next.
const DESTINATIONS = `
  with recursive lanes(lane) as (
    select min(destination) from paidonce.notices where due_at is not null
    union all select (select min(destination) from paidonce.notices where due_at is not null and destination > lane)
    from lanes where lane is not null)
  select lane from lanes`;

/** Work that is scheduled, such as a later look-up, is only waiting from when it falls due. */
function queue(table: string, since: string, lanes = ACCOUNTS, inLane = "account_id = lane"): string {
  return `select '${table}' as kind, count(*) as count, ${instant("min(since)")} as since from (${lanes}) lanes, lateral (
    select ${since} as since from paidonce.${table}
    where ${inLane} and due_at ${since === "due_at" ? `<= ${timestamp("$1")}` : "is not null"}
    order by due_at limit ${QUEUE_ROWS_READ_MAX}) waiting`;
}

const WAITING = [
  queue("events", "received_at"),
  queue("operations", "created_at"),
  queue("notices", "created_at", DESTINATIONS, "destination = lane"),
  queue("attempts", "due_at"),
  queue("payments", "due_at"),
  queue("cards", "due_at"),
  queue("purchases", "due_at"),
  ...["orders", "memberships", "access"].map((table) => queue(table, "due_at", "select", "true")),
].join(" union all ");

const OPEN_CASES = "select kind, count(*) as count from paidonce.cases where status = 'open' group by kind";

const REFUSALS = `
  select a.id, reason, sum(count) as count from paidonce.accounts a
  join paidonce.webhook_refusals r on r.account_id = a.id and r.minute > ${timestamp("$1")} group by a.id, reason`;

const RECONCILED = `select id, ${instant("coalesce(reconciled_to, created_at)")} as since from paidonce.accounts where id = any($1)`;

/** Every figure comes from the database, so any one process answers for them all. */
export async function scrape(engine: Engine): Promise<{ text: string; contentType: string }> {
  const { db, clock, accounts } = engine;
  const now = clock.now();
  const secondsSince = (at: Instant | null): number => Math.max(now - (at ?? now), 0) / SECOND;
  // Not the global registry, which is the host app's.
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `paidonce_${name}`, help, labelNames, registers: [registry] });

  const oldest = gauge("oldest_unfinished_seconds", "How long the oldest unfinished work has waited.", "kind");
  const backlog = gauge("backlog", `Unfinished work, counted up to ${QUEUE_ROWS_READ_MAX} for each queue.`, "kind");
  for (const { kind, count, since } of await db.query<{ kind: string; count: number; since: Instant | null }>(WAITING, [
    now,
  ])) {
    oldest.set({ kind }, secondsSince(since));
    backlog.set({ kind }, count);
  }

  const cases = gauge("open_cases", "Cases that need a person.", "kind");
  for (const kind of Object.keys(CASE_REMEDIES)) cases.set({ kind }, 0);
  for (const { kind, count } of await db.query<{ kind: string; count: number }>(OPEN_CASES)) cases.set({ kind }, count);

  const refused = gauge("webhooks_refused_last_hour", "Deliveries that did not verify.", "account", "reason");
  for (const { id, reason, count } of await db.query<{ id: number; reason: string; count: number }>(REFUSALS, [
    now - HOUR,
  ]))
    refused.set({ account: accounts.nameOf(id), reason }, count);

  const unreconciled = gauge("unreconciled_seconds", "How far behind reconciliation is.", "account");
  for (const { id, since } of await db.query<{ id: number; since: Instant }>(RECONCILED, [
    accounts.all.map(({ id }) => id),
  ]))
    unreconciled.set({ account: accounts.nameOf(id) }, secondsSince(since));

  gauge("paused", "1 while money calls and notices are held back.").set(Number(await isPaused(engine)));
  return { text: await registry.metrics(), contentType: registry.contentType };
}
