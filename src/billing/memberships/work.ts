import pLimit from "p-limit";
import { ATTENDED_ACCOUNTS } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { HOUR, SECOND } from "../../platform/time.ts";
import { changeMembership } from "./change.ts";

type DueMembership = Leased & { id: string };

// It goes on while the installation is paused, when no charge leaves. After a restore, that brings back the orders that
// unmatched payments belong to. A card is left to a process that has its account: to any other it would look unusable.
const QUEUE = new Queue<DueMembership>(`
  update paidonce.memberships t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.memberships t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)
      and not exists (select from paidonce.cards c
        where c.id = t.card_id and c.account_id <> all($3) and c.account_id = any(${ATTENDED_ACCOUNTS}))
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries`);

const RETRY: Retry<DueMembership> = {
  firstMs: 5 * SECOND,
  longestMs: HOUR,
  level: "error",
  message: "a membership will be tried again",
  logged: ({ id }) => ({ membershipId: id }),
};

/** Leaves most of the pool to buyers and webhooks when many renew at once. */
const TRANSACTIONS_MAX = 3;

/** Renews memberships, retries their cards, and keeps their access in step with their orders. */
export function membershipWorker(engine: Engine): QueueWorker {
  const limit = pLimit(TRANSACTIONS_MAX);
  return queueWorker(engine, {
    name: "memberships",
    queue: QUEUE,
    values: [engine.accounts.all.map(({ id }) => id)],
    sizeMax: 50,
    batchesMax: 1,
    work: (rows) =>
      workOnEach(engine, QUEUE, rows, RETRY, ({ id }) =>
        limit(() => changeMembership(engine, { id, cause: { cause: "engine" } })),
      ),
  });
}
