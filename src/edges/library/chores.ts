import { checkHealth } from "../../backoffice/accounts/health.ts";
import { reconcileAccount } from "../../backoffice/reconciliation/reconcile.ts";
import { endInterruptedRuns } from "../../backoffice/reconciliation/runs.ts";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import { matchLostCheckouts } from "../../core/settlement/lost-checkouts.ts";
import { backOffMs, type Leased, Queue } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import { DAY, HOUR, MINUTE } from "../../platform/time.ts";

const QUEUE = new Queue<Leased>({ table: "chores", where: "t.id = $3" });

/** About five hours of failing. */
const RECONCILE_TRIES_BEFORE_CASE = 6;

/** `work` gives how long to wait for the next run, or null if this one failed. */
function chore(
  engine: Engine,
  account: Account,
  kind: string,
  work: (tries: number) => Promise<number | null>,
): QueueWorker {
  const { db, clock } = engine;
  const name = accountWorkerName(kind, account.id);
  return queueWorker(engine, {
    name,
    queue: QUEUE,
    values: [name],
    sizeMax: 1,
    batchesMax: 1,
    async work([row]) {
      if (!row) return;
      const waitMs = await work(row.tries);
      if (waitMs === null)
        return QUEUE.release(db, [{ ...row, retryAt: clock.now() + backOffMs(row.tries, 10 * MINUTE, 4 * HOUR) }]);
      await db.query(
        `update paidonce.chores set due_at = ${timestamp("$3")}, lease = null, leased_until = null, tries = 0 where id = $1 and lease = $2`,
        [row.id, row.lease, clock.now() + waitMs],
      );
    },
  });
}

export function healthWorker(engine: Engine, account: Account): QueueWorker {
  return chore(engine, account, "health", async () => {
    await checkHealth(engine, account);
    await endInterruptedRuns(engine, account);
    await matchLostCheckouts(engine);
    return MINUTE;
  });
}

export function reconciliationWorker(engine: Engine, account: Account): QueueWorker {
  return chore(engine, account, "reconcile", async (tries) => {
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
    return error === null ? DAY : null;
  });
}
