import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import type { Cause } from "../../core/rules/record.ts";
import { type CallOptions, callProvider } from "../../core/settlement/provider-calls.ts";
import { required } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { clamp, MINUTE, SECOND } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { amendPurchase } from "./change.ts";
import { lookAtPurchases, purchasesOf } from "./look-up.ts";
import { findPurchase, knownPurchase } from "./rows.ts";
import { isInForce, needsAcknowledging, nextLookAt, type StoredPurchase } from "./rules.ts";

const QUEUE = new Queue<Leased & { id: string }>(`
  update paidonce.purchases t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.purchases t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.account_id = $3
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries`);

const RETRY: Retry<Leased> = {
  firstMs: 15 * SECOND,
  longestMs: 30 * MINUTE,
  level: "warn",
  message: "a purchase will be looked at again",
  logged: ({ id }) => ({ purchaseId: id }),
};

const BACKGROUND = { priority: "background", waitMs: MINUTE, cause: { cause: "sweep" } } as const;

type Options = CallOptions & { cause: Cause };

/** Looks again at purchases whose period is ending, or that may have changed unannounced, and acknowledges new ones. */
export function purchaseWorker(engine: Engine, account: Account): QueueWorker {
  const attend = ({ id }: { id: string }): Promise<void> =>
    refreshPurchase(engine, account, id, BACKGROUND).catch(async (error) => {
      // The deadline to acknowledge nears even while the store is down, so the purchase's cases are reviewed anyway.
      if (!isDatabaseDown(error)) await amendPurchase(engine, id, BACKGROUND.cause, (purchase) => purchase);
      throw error;
    });
  return queueWorker(engine, {
    name: accountWorkerName("purchases", account.id),
    queue: QUEUE,
    values: [account.id],
    sizeMax: clamp(Math.ceil(account.adapter.requestsPerSecond * 4), 1, 50),
    batchesMax: 1,
    work: (rows) => workOnEach(engine, QUEUE, rows, RETRY, attend),
  });
}

/** Fetches one stored purchase and settles it. Only then, with its grant committed, is it acknowledged. */
export async function refreshPurchase(engine: Engine, account: Account, id: string, options: Options): Promise<void> {
  const purchase = await lookAgain(
    engine,
    account,
    required(await findPurchase(engine.db, id), "the purchase"),
    options,
  );
  if (!needsAcknowledging(purchase)) return;
  await callProvider(engine, account, options, async (io) =>
    purchasesOf(account).acknowledge?.(knownPurchase(purchase), io),
  );
  if (needsAcknowledging(await lookAgain(engine, account, purchase, options)))
    throw new ProviderError("unavailable", "the store does not show the acknowledgement yet");
}

async function lookAgain(
  engine: Engine,
  account: Account,
  known: StoredPurchase,
  options: Options,
): Promise<StoredPurchase> {
  const subject = { reference: known.reference };
  const { purchases } = await lookAtPurchases(engine, account, { ...options, subject, known });
  const found = purchases.find(({ id }) => id === known.id);
  if (found) return found;
  // The store no longer shows it. Its access is left to run out, and a case opens if it still gives any.
  return amendPurchase(engine, known.id, options.cause, (purchase) => {
    const now = engine.clock.now();
    const matters = isInForce(purchase) && (purchase.accessUntil ?? Infinity) > now;
    const oddities = matters
      ? [`The store no longer shows a purchase of ${purchase.productId} that gives access.`]
      : [];
    return { ...purchase, oddities, dueAt: nextLookAt(purchase, now) };
  });
}
