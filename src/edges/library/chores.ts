import { checkHealth } from "../../backoffice/accounts/health.ts";
import { reconcileAccount } from "../../backoffice/reconciliation/reconcile.ts";
import { endInterruptedRuns } from "../../backoffice/reconciliation/runs.ts";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { isFlooded } from "../../core/engine/flood.ts";
import { accountWorkerName, type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import { matchLostCheckouts } from "../../core/settlement/lost-checkouts.ts";
import { fillSearch } from "../../flows/search/fill.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../platform/time.ts";

const QUEUE = new Queue<Leased>(`
  update paidonce.chores t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.chores t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.id = $3
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries`);

const DONE = `
  update paidonce.chores set due_at = ${timestamp("$3")}, lease = null, leased_until = null, tries = 0
  where id = $1 and lease = $2`;

const RETRY: Retry<Leased> = {
  firstMs: 20 * SECOND,
  longestMs: 20 * SECOND,
  level: "error",
  message: "work failed, and will be tried again",
  logged: ({ id }) => ({ worker: id }),
};

const RECONCILE_RETRY: Retry<Leased> = { ...RETRY, firstMs: 10 * MINUTE, longestMs: 4 * HOUR, level: "warn" };

/** About five hours of failing. */
const RECONCILE_TRIES_BEFORE_CASE = 6;

/** `work` gives how long to wait for the next run. */
function chore(
  engine: Engine,
  name: string,
  retry: Retry<Leased>,
  work: (tries: number) => Promise<number>,
): QueueWorker {
  const { db, clock } = engine;
  return queueWorker(engine, {
    name,
    queue: QUEUE,
    values: [name],
    sizeMax: 1,
    batchesMax: 1,
    work: (rows) =>
      workOnEach(engine, QUEUE, rows, retry, async ({ id, lease, tries }) => {
        const waitMs = await work(tries);
        await db.query(DONE, [id, lease, clock.now() + waitMs]);
      }),
  });
}

export function healthWorker(engine: Engine, account: Account): QueueWorker {
  return chore(engine, accountWorkerName("health", account.id), RETRY, async () => {
    await checkHealth(engine, account);
    await endInterruptedRuns(engine, account);
    await matchLostCheckouts(engine);
    return MINUTE;
  });
}

export function reconciliationWorker(engine: Engine, account: Account): QueueWorker {
  return chore(engine, accountWorkerName("reconcile", account.id), RECONCILE_RETRY, async (tries) => {
    const { error } = await reconcileAccount(engine, account, { dryRun: false });
    const problem = { kind: "reconciliation_failing", about: String(account.id) } as const;
    if (error === null) await clearCase(engine, problem);
    else if (tries >= RECONCILE_TRIES_BEFORE_CASE) {
      await raiseCase(engine, {
        ...problem,
        accountId: account.id,
        summary: `Reconciliation of "${account.name}" keeps failing.`,
        evidence: { error },
      });
    }
    if (error !== null) throw new Error(error);
    return DAY;
  });
}

const SEARCH_BATCH = 1000;

/** Between runs, a search takes in the few changes that have come since. */
const SEARCH_WAIT_MS = { busy: 2 * SECOND, idle: 30 * SECOND };

/** Settling comes first, so in a flood the changes wait in their queue. */
export function searchWorker(engine: Engine): QueueWorker {
  return chore(engine, "search", RETRY, async () => {
    if (await isFlooded(engine)) return SEARCH_WAIT_MS.busy;
    const size = await fillSearch(engine.db, SEARCH_BATCH);
    return size === SEARCH_BATCH ? 0 : size > 0 ? SEARCH_WAIT_MS.busy : SEARCH_WAIT_MS.idle;
  });
}
