import type { Engine } from "../../core/engine/engine.ts";
import { merged } from "../../core/rules/draft.ts";
import { PROVIDER_LAG_MS } from "../../core/rules/snapshots.ts";
import type { Fetched } from "../../core/settlement/settle.ts";
import type { Sql } from "../../platform/database/database.ts";
import { isoTime, MINUTE } from "../../platform/time.ts";
import type { PurchaseSnapshot, TransactionSnapshot } from "../../providers/contract/purchases.ts";
import { changePurchase, type Plan } from "./change.ts";
import type { LockedPurchase } from "./lock.ts";
import { bookTransactions } from "./money.ts";
import { purchaseId } from "./rows.ts";
import { nextLookAt, ownerOf, type StoredPurchase } from "./rules.ts";
import { believesRefund, mayBeStale } from "./stale-reads.ts";
import { customerBehind } from "./tokens.ts";

/** What one look-up showed of one purchase. */
export interface FetchedPurchase extends Fetched {
  seen: PurchaseSnapshot;
  /** The customer that `purchases.check` was called for. */
  claimant?: string | undefined;
}

/** A webhook whose look-up shows nothing new may be ahead of the store's API, so another look follows soon. */
const SECOND_LOOK_MS = 15 * MINUTE;

const SUCCESSOR = "select id from paidonce.purchases where replaces = $1 order by position limit 1";

/** Applies what a store says, and tells whether any of it was news. */
export async function settlePurchase(
  engine: Engine,
  fetched: FetchedPurchase,
): Promise<{ purchase: StoredPurchase; news: boolean }> {
  const { account, seen, cause } = fetched;
  const { store, environment } = seen;
  const idOf = (reference: string): string => purchaseId(engine, account.id, environment, reference);
  const earlierReference = seen.replaces ?? seen.follows;
  const transactionIds = seen.transactions.map((each) => (each.sharesId ? periodId(each) : each.id));
  const earlierId = earlierReference ? idOf(earlierReference) : null;
  const ties = { accountId: account.id, store, environment, earlierId, transactionIds };
  let news = false;
  const purchase = await changePurchase(engine, { id: idOf(seen.reference), cause, ties }, async (locked, tx) => {
    const { stored } = locked;
    const plan = await planFor(engine, tx, { ...fetched, seen: withPeriodIds(stored, seen) }, locked);
    news = differs(stored, plan.purchases[0]);
    return plan;
  });
  return { purchase, news };
}

function periodId({ id, at }: TransactionSnapshot): string {
  return `${id}@${isoTime(at)}`;
}

/** Gives each period an id of its own. One that is already stored under the shared id keeps it, and so its order. */
function withPeriodIds(stored: StoredPurchase | undefined, seen: PurchaseSnapshot): PurchaseSnapshot {
  const transactions = seen.transactions.map((each) =>
    !each.sharesId || stored?.transactions.some(({ id, at }) => id === each.id && at === each.at)
      ? each
      : { ...each, id: periodId(each) },
  );
  return { ...seen, transactions };
}

/** Whether the store shows anything that our records lack. It is for dry runs, which change nothing. */
export function isNews(stored: StoredPurchase | undefined, seen: PurchaseSnapshot): boolean {
  if (!stored || stored.state !== seen.state || stored.accessUntil !== seen.accessUntil) return true;
  return withPeriodIds(stored, seen).transactions.some(({ id, refundedMinor }) => {
    const row = stored.transactions.find((each) => each.id === id);
    if (!row) return true;
    return row.orderId !== null && refundedMinor !== undefined && (refundedMinor === 0) !== (row.refundedMinor === 0);
  });
}

function differs(before: StoredPurchase | undefined, after: StoredPurchase): boolean {
  const gist = ({ state, accessUntil, renews, customerId, transactions }: StoredPurchase): string =>
    JSON.stringify([state, accessUntil, renews, customerId, transactions.map((x) => [x.orderId, x.refundedMinor])]);
  return !before || gist(before) !== gist(after);
}

async function planFor(
  engine: Engine,
  tx: Sql,
  fetched: FetchedPurchase,
  { stored, earlier, twins }: LockedPurchase,
): Promise<Plan> {
  const { seen, stamp, lookedAt, cause, claimant = null } = fetched;
  const now = engine.clock.now();
  const overtaken = stored !== undefined && stamp < stored.stamp;
  const stale = stored !== undefined && mayBeStale(stored, seen, lookedAt);
  const row = stored && (overtaken || stale) ? { ...stored } : await rowFrom(engine, tx, fetched, stored);
  const customerId = ownerOf({ named: row.namedCustomerId, stored, twins, earlier, claimant });
  row.customerId = customerId;

  const { transactions, money } = await bookTransactions(engine, tx, row, fetched);
  row.transactions = transactions;
  const news = differs(stored, row);
  const early = !news && cause.cause === "event";
  const undid = seen.transactions.some(
    (each) =>
      !believesRefund(
        transactions.find(({ id }) => id === each.id),
        each,
        lookedAt,
      ),
  );
  // A move to another customer is applied at once, as buyers do switch back and forth. It is rechecked in case it was stale.
  const moved = Boolean(stored?.customerId) && stored?.customerId !== customerId;
  if (stale || undid || early || moved) row.recheckAt = now + PROVIDER_LAG_MS;
  row.dueAt = nextLookAt(row, now);
  if (early) row.dueAt = Math.min(row.dueAt ?? Infinity, now + SECOND_LOOK_MS);

  // Other accounts that report this purchase fetch it at once, so that none keeps granting access that has ended.
  const affected = twins.filter((twin) => news || twin.customerId !== customerId);
  const others: StoredPurchase[] = affected.map((twin) => ({ ...twin, customerId, dueAt: now }));
  if (earlier && earlier.id === row.replaces && earlier.replacedBy === null)
    others.push({ ...earlier, replacedBy: row.id, dueAt: now });
  return { purchases: [row, ...others], money };
}

async function rowFrom(
  engine: Engine,
  tx: Sql,
  { account, seen, stamp }: FetchedPurchase,
  stored: StoredPurchase | undefined,
): Promise<StoredPurchase> {
  const { reference, environment, store, kind, productId, state, entitlements, accessUntil, renews } = seen;
  const now = engine.clock.now();
  const id = purchaseId(engine, account.id, environment, reference);
  // A change of plan that was never paid for leaves the old purchase in force.
  const began = state === "active" || state === "grace" || (state !== "pending" && seen.transactions.length > 0);
  const replaces = began && seen.replaces !== reference && seen.replaces;
  const successors = stored ? [] : await tx.query<{ id: string }>(SUCCESSOR, [id]);
  const named = seen.customerId ? await customerBehind(tx, seen.customerId) : null;
  const endedAt = stored?.accessEndedAt ?? null;
  const staysEnded = endedAt !== null && seen.transactions.every(({ at }) => at <= endedAt);
  return {
    id,
    accountId: account.id,
    reference,
    environment,
    store,
    kind,
    productId,
    state,
    entitlements: staysEnded ? [] : entitlements,
    accessUntil,
    accessEndedAt: staysEnded ? endedAt : null,
    renews,
    stamp,
    relayed: account.adapter.purchases?.relays === true,
    honoured: environment === account.mode || account.adapter.purchases?.allowSandbox === true,
    customerId: stored?.customerId ?? null,
    namedCustomerId: named ?? stored?.namedCustomerId ?? null,
    replaces: stored?.replaces ?? (replaces ? purchaseId(engine, account.id, environment, replaces) : null),
    replacedBy: stored?.replacedBy ?? successors[0]?.id ?? null,
    acknowledgeBy: seen.acknowledgeBy ?? null,
    oddities: seen.oddities ?? [],
    details: merged(stored?.details ?? {}, seen.details),
    transactions: stored?.transactions ?? [],
    createdAt: stored?.createdAt ?? now,
    changedAt: stored?.state === state && stored.accessUntil === accessUntil ? stored.changedAt : now,
    recheckAt: stored?.recheckAt ?? null,
    dueAt: null,
  };
}
