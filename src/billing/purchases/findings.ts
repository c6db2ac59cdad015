import type { Engine } from "../../core/engine/engine.ts";
import type { Cause } from "../../core/rules/record.ts";
import { required } from "../../platform/collections.ts";
import { PaidonceError, wrongField } from "../../platform/errors.ts";
import type { Money } from "../../platform/money/amounts.ts";
import { changePurchase } from "./change.ts";
import { bookTransactions } from "./money.ts";
import type { StoredPurchase, TransactionRow } from "./rules.ts";

// What a person found in a store's console, where the store's answer leaves access or money hanging.

/** Ends what a purchase grants, by every account that reports it. */
export async function endAccess(engine: Engine, id: string, cause: Cause): Promise<void> {
  await changePurchase(engine, { id, cause }, ({ stored, twins }) => {
    const purchase = required(stored, "the purchase");
    if (purchase.entitlements.length === 0 && purchase.accessEndedAt === null)
      throw new PaidonceError("remedy_not_offered", "This purchase gives no access, so there is none to end.");
    const ended = { entitlements: [], accessEndedAt: purchase.accessEndedAt ?? engine.clock.now() };
    return { purchases: [{ ...purchase, ...ended }, ...twins.map((twin) => ({ ...twin, ...ended }))] };
  });
}

/** The transaction that a price is meant for. It needs naming only where several have none. */
export function unpricedTransaction({ transactions }: StoredPurchase, transactionId?: string): TransactionRow {
  const unpriced = transactions.filter(({ unpricedAt }) => unpricedAt !== null);
  if (unpriced.length === 0) throw new PaidonceError("remedy_not_offered", "This purchase lacks no price.");
  const [meant, ...others] = unpriced.filter(({ id }) => id === (transactionId ?? id));
  if (meant && others.length === 0) return meant;
  const message = `must be one of ${unpriced.map(({ id }) => id).join(", ")}`;
  throw wrongField("transactionId", message);
}

/** Books a transaction that the store gives no price for, as if the store had given this one. */
export async function recordPrice(
  engine: Engine,
  purchaseId: string,
  transaction: Pick<TransactionRow, "id" | "at">,
  price: Money,
  cause: Cause,
): Promise<void> {
  await changePurchase(engine, { id: purchaseId, cause }, async ({ stored }, tx) => {
    const purchase = required(stored, "the purchase");
    const { id, at } = transaction;
    const { transactions, money } = await bookTransactions(engine, tx, purchase, {
      account: engine.accounts.withId(purchase.accountId),
      seen: { ...purchase, transactions: [{ id, at, price }] },
      stamp: purchase.stamp,
      lookedAt: engine.clock.now(),
      cause,
    });
    return { purchases: [{ ...purchase, transactions }], money };
  });
}
