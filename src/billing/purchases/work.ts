import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import type { Cause } from "../../core/rules/record.ts";
import { type CallOptions, callProvider } from "../../core/settlement/provider-calls.ts";
import { allFinished, required } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import { backOffMs, type Leased, Queue } from "../../platform/database/queue.ts";
import { messageOf } from "../../platform/errors.ts";
import { clamp, MINUTE, SECOND } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { amendPurchase } from "./change.ts";
import { lookAtPurchases, purchasesOf } from "./look-up.ts";
import { findPurchase, knownPurchase } from "./rows.ts";
import { isInForce, needsAcknowledging, nextLookAt, type StoredPurchase } from "./rules.ts";

const QUEUE = new Queue<Leased & { id: string }>({ table: "purchases", where: "t.account_id = $3" });

const BACKGROUND = { priority: "background", waitMs: MINUTE, cause: { cause: "sweep" } } as const;

type Options = CallOptions & { cause: Cause };

/** Looks again at purchases whose period is ending, or that may have changed unannounced, and acknowledges new ones. */
export function purchaseWorker(engine: Engine, account: Account): QueueWorker {
  const attend = async (row: Leased & { id: string }): Promise<Leased & { retryAt?: number }> => {
    try {
      await refreshPurchase(engine, account, row.id, BACKGROUND);
      return row;
    } catch (error) {
      if (isDatabaseDown(error)) throw error;
      engine.log.warn({ purchaseId: row.id, error: messageOf(error) }, "a purchase will be looked at again");
      // A deadline draws nearer even while the store can't be reached, so its case must not wait for an answer.
      await amendPurchase(engine, row.id, BACKGROUND.cause, (purchase) => purchase);
      const asked = error instanceof ProviderError ? error.retryAt : undefined;
      return { ...row, retryAt: asked ?? engine.clock.now() + backOffMs(row.tries, 15 * SECOND, 30 * MINUTE) };
    }
  };
  return queueWorker(engine, {
    name: accountWorkerName("purchases", account.id),
    queue: QUEUE,
    values: [account.id],
    sizeMax: clamp(Math.ceil(account.adapter.requestsPerSecond * 4), 1, 50),
    batchesMax: 1,
    work: async (rows) => QUEUE.release(engine.db, await allFinished(rows.map(attend))),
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
  // Absence takes nothing away: its access runs out by itself, and a person is told if there is any.
  return amendPurchase(engine, known.id, options.cause, (purchase) => {
    const now = engine.clock.now();
    const matters = isInForce(purchase) && (purchase.accessUntil ?? Infinity) > now;
    const oddities = matters
      ? [`The store no longer shows a purchase of ${purchase.productId} that gives access.`]
      : [];
    return { ...purchase, oddities, dueAt: nextLookAt(purchase, now) };
  });
}
