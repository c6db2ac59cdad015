import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName } from "../../core/engine/worker.ts";
import type { Change } from "../../core/records/change.ts";
import { SHOP } from "../../core/records/notices.ts";
import { commit } from "../../core/records/transaction.ts";
import { caseId, closeCase, openCase } from "../../core/rules/cases.ts";
import { deliverPurchase } from "../../core/rules/purchases.ts";
import type { Cause } from "../../core/rules/record.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { type Grant, setGrants } from "../entitlements/grants.ts";
import { foreignSubscriptions } from "./foreign-renewals.ts";
import { type LockedPurchase, lockPurchase, type Ties } from "./lock.ts";
import { writePurchases } from "./rows.ts";
import { isInForce, leewayMs, PURCHASE_CASES, purchaseProblems, type StoredPurchase } from "./rules.ts";

/** What one transaction is to write. */
export interface Plan {
  /** The purchase that it is about, and then any that it affects. */
  purchases: [StoredPurchase, ...StoredPurchase[]];
  money?: Change<void>[];
}

const NAME_CUSTOMERS = `
  update paidonce.orders o set customer_id = p.customer_id
  from paidonce.purchase_transactions x join paidonce.purchases p on p.id = x.purchase_id
  where p.id = any($1) and p.customer_id is not null and o.id = x.order_id and o.customer_id is null`;

/** A few purchases with no customer are mistakes, and get a case each. More are another system's subscribers, and share one. */
const OWNERLESS_CASES_MAX = 10;

// Only a purchase with no customer takes it, so that those which come together count each other's cases.
const LOCK_OWNERLESS = "select pg_advisory_xact_lock(hashtextextended('paidonce ownerless purchases', 0))";

const OWNERLESS = `
  select from paidonce.cases where status = 'open' and kind = 'purchase_without_customer' and account_id = $1
    and evidence ->> 'purchaseId' <> $2 limit $3`;

/** The only way that a purchase changes. Its row, its money, its cases and its grants commit together. */
export function changePurchase(
  engine: Engine,
  { id, cause, ties }: { id: string; cause: Cause; ties?: Ties },
  plan: (locked: LockedPurchase, tx: Sql) => Plan | Promise<Plan>,
): Promise<StoredPurchase> {
  return commit(engine, async (tx) => {
    const { purchases, money = [] } = await plan(await lockPurchase(tx, id, ties), tx);
    await writePurchases(tx, purchases);
    await tx.query(NAME_CUSTOMERS, [purchases.map((each) => each.id)]);
    const following: Change<void>[] = [];
    for (const each of purchases) following.push(...deliveries(each, cause), ...(await cases(engine, tx, each)));
    await tx.changeAll([...money, ...following]);
    const grants = purchases.flatMap((each) => grantOf(engine, each));
    await setGrants(engine, tx, grants);
    tx.workers.add("access").add(`notices:${SHOP}`);
    for (const { dueAt, accountId } of purchases)
      if ((dueAt ?? Infinity) <= engine.clock.now()) tx.workers.add(accountWorkerName("purchases", accountId));
    return purchases[0];
  });
}

/** Changes what is stored about a purchase, with no news from its store. */
export function amendPurchase(
  engine: Engine,
  id: string,
  cause: Cause,
  change: (purchase: StoredPurchase) => StoredPurchase,
): Promise<StoredPurchase> {
  return changePurchase(engine, { id, cause }, ({ stored }) => ({
    purchases: [change(required(stored, "the purchase"))],
  }));
}

async function hasManyOwnerless(tx: Sql, { id, accountId }: StoredPurchase): Promise<boolean> {
  await tx.query(LOCK_OWNERLESS);
  return (await tx.query(OWNERLESS, [accountId, id, OWNERLESS_CASES_MAX])).length === OWNERLESS_CASES_MAX;
}

/** A subscription has nothing to ship, and a one-off waits until it is known whom to ship it to. */
function deliveries(purchase: StoredPurchase, cause: Cause): Change<void>[] {
  if (purchase.kind !== "one_off" || purchase.customerId === null || !isInForce(purchase)) return [];
  return purchase.transactions.flatMap(({ orderId }) =>
    orderId === null ? [] : { key: { orderId }, cause, rule: deliverPurchase },
  );
}

async function cases({ ids, clock }: Engine, tx: Sql, purchase: StoredPurchase): Promise<Change<void>[]> {
  const { id: purchaseId, accountId, productId, transactions } = purchase;
  const summaries = purchaseProblems(purchase, clock.now());
  const evidence = { purchaseId, productId, transactionId: transactions.at(-1)?.id ?? null };
  const crowded = summaries.purchase_without_customer !== null && (await hasManyOwnerless(tx, purchase));
  return PURCHASE_CASES.map((kind) => {
    const summary = summaries[kind];
    const own = { kind, about: purchaseId, accountId, summary: summary ?? "", evidence };
    const problem = crowded && kind === "purchase_without_customer" ? foreignSubscriptions(accountId) : own;
    return {
      key: { caseId: caseId(ids, problem) },
      cause: { cause: "engine" },
      rule(draft): void {
        if (summary !== null) openCase(draft, problem);
        else for (const stored of draft.cases) closeCase(draft, stored);
      },
    };
  });
}

function grantOf({ accounts }: Engine, purchase: StoredPurchase): Grant[] {
  const { id: sourceId, accountId, customerId, accessUntil: until } = purchase;
  if (customerId === null) return [];
  const names = isInForce(purchase) ? purchase.entitlements : [];
  const entitlements = names.map((name) => ({ name, until, leewayMs: leewayMs(purchase) }));
  const { provider: source, mode } = required(accounts.stored(accountId), "the purchase's account");
  return [{ source, sourceId, mode, customerId, entitlements }];
}
