import pLimit from "p-limit";
import { ATTENDED_ACCOUNTS } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import { allFinished } from "../../platform/collections.ts";
import { type Leased, Queue, waitAfterMs } from "../../platform/database/queue.ts";
import { messageOf } from "../../platform/errors.ts";
import { HOUR, SECOND } from "../../platform/time.ts";
import { changeMembership } from "./change.ts";

type DueMembership = Leased & { id: string };

// It goes on while the installation is paused, when no charge leaves. After a restore, that brings back the orders that
// unmatched payments belong to. A card is left to a process that has its account: to any other it would look unusable.
const QUEUE = new Queue<DueMembership>({
  table: "memberships",
  where: `not exists (select from paidonce.cards c
    where c.id = t.card_id and c.account_id <> all($3) and c.account_id = any(${ATTENDED_ACCOUNTS}))`,
});

/** Leaves most of the pool to buyers and webhooks when many renew at once. */
const TRANSACTIONS_MAX = 3;

/** Renews memberships, retries their cards, and keeps their access in step with their orders. */
export function membershipWorker(engine: Engine): QueueWorker {
  const { db, clock, log } = engine;
  const limit = pLimit(TRANSACTIONS_MAX);

  async function workOn(due: DueMembership): Promise<DueMembership & { retryAt?: number }> {
    try {
      await changeMembership(engine, { id: due.id, cause: { cause: "engine" } });
      return due;
    } catch (error) {
      log.error({ membershipId: due.id, error: messageOf(error) }, "a membership will be tried again");
      return { ...due, retryAt: clock.now() + waitAfterMs(error, due.tries, 5 * SECOND, HOUR) };
    }
  }

  return queueWorker(engine, {
    name: "memberships",
    queue: QUEUE,
    values: [engine.accounts.all.map(({ id }) => id)],
    sizeMax: 50,
    batchesMax: 1,
    work: async (rows) => QUEUE.release(db, await allFinished(rows.map((due) => limit(workOn, due)))),
  });
}
