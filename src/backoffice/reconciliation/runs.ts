import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { HOUR } from "../../platform/time.ts";
import type { Window } from "../../providers/contract/adapter.ts";
import type { Activity } from "../../providers/contract/messages.ts";

/** Outlasts the slowest page. A live run that is taken for dead only repeats some work, and then records its own end. */
const SILENCE_MAX_MS = HOUR;

const BEGIN = `
  insert into paidonce.reconciliations (account_id, kind, window_from, window_to, dry_run, status, counts, findings, started_at, alive_at)
  values ($1, $2, ${timestamp("$3")}, ${timestamp("$4")}, $5, 'running', $6, '[]', ${timestamp("$7")}, ${timestamp("$7")}) returning id`;

const PROGRESS = `
  update paidonce.reconciliations set status = 'running', error = null, counts = $2, alive_at = ${timestamp("$3")} where id = $1`;

const END = `
  with forgotten as (delete from paidonce.reconciliation_seen where run_id = $1)
  update paidonce.reconciliations set status = $2, counts = $3, findings = $4, error = $5, finished_at = ${timestamp("$6")} where id = $1`;

const END_INTERRUPTED = `
  with dead as (
    update paidonce.reconciliations set status = 'failed', error = 'The run was interrupted.'
    where account_id = $1 and status = 'running' and alive_at <= ${timestamp("$2")} returning id)
  delete from paidonce.reconciliation_seen where run_id in (select id from dead)`;

const MARK_SEEN = `
  insert into paidonce.reconciliation_seen select $1, kind, reference from json_to_recordset($2) as x(kind text, reference text)
  on conflict do nothing returning kind, reference`;

/** Records the start of one reading of an account's lists, and gives its id. */
export async function beginRun(
  engine: Engine,
  account: Account,
  { kind, from, to, dryRun, counts }: Window & { kind: "reconciliation" | "import"; dryRun: boolean; counts: object },
): Promise<number> {
  await endInterruptedRuns(engine, account);
  const values = [account.id, kind, from, to, dryRun, toJson(counts), engine.clock.now()];
  return required((await engine.db.query<{ id: number }>(BEGIN, values))[0], "the run").id;
}

export async function recordProgress({ db, clock }: Engine, runId: number, counts: object): Promise<void> {
  await db.query(PROGRESS, [runId, toJson(counts), clock.now()]);
}

export async function endRun(
  { clock }: Engine,
  tx: Sql,
  { id, counts, findings, error }: { id: number; counts: object; findings: object[]; error: string | null },
): Promise<void> {
  const status = error === null ? "succeeded" : "failed";
  await tx.query(END, [id, status, toJson(counts), toJson(findings), error, clock.now()]);
}

/** A run whose process died left its record open and its notes behind. */
export async function endInterruptedRuns({ db, clock }: Engine, account: Account): Promise<void> {
  await db.plainTransaction((tx) => tx.query(END_INTERRUPTED, [account.id, clock.now() - SILENCE_MAX_MS]));
}

/** Notes a page, and gives it without the payments that the run has met before. Anything else may say something new. */
export async function withoutRepeats({ db }: Engine, runId: number, page: Activity[]): Promise<Activity[]> {
  const claims = toJson(page.map(({ claim }) => claim));
  const fresh = await db.query<{ kind: string; reference: string }>(MARK_SEEN, [runId, claims]);
  const names = new Set(fresh.map(({ kind, reference }) => `${kind} ${reference}`));
  return page.filter(({ claim }) => names.delete(`${claim.kind} ${claim.reference}`) || claim.kind !== "payment");
}
