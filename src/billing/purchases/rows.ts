import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { Table, toJson } from "../../platform/database/table.ts";
import type { KnownPurchase } from "../../providers/contract/purchases.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import {
  PURCHASE_COLUMNS,
  type PurchaseRow,
  type StoredPurchase,
  TRANSACTION_COLUMNS,
  type TransactionRow,
} from "./rules.ts";

const PURCHASES = new Table<PurchaseRow>("purchases", PURCHASE_COLUMNS);

const TRANSACTIONS = new Table<TransactionRow>("purchase_transactions", TRANSACTION_COLUMNS);

/** A select list that makes a `StoredPurchase` of the purchase `t`. */
export const PURCHASE_FIELDS = `${PURCHASES.fields},
  (select coalesce(json_agg(x), '[]') from (
    select ${TRANSACTIONS.fields} from paidonce.purchase_transactions where purchase_id = t.id order by 3, 2) x) as transactions,
  (select min(id) from paidonce.purchases where replaces = t.id) as "replacedBy"`;

/** The environment is part of the id, since sandbox and production may use the same reference. */
export function purchaseId({ ids }: Engine, accountId: number, environment: Mode, reference: string): string {
  return ids.derive("pur", accountId, environment, reference);
}

const BY_ID = `select ${PURCHASE_FIELDS} from paidonce.purchases t where t.id = $1`;

export async function findPurchase(sql: Sql, id: string): Promise<StoredPurchase | undefined> {
  return (await sql.query<StoredPurchase>(BY_ID, [id]))[0];
}

const TWINS = `
  select ${PURCHASE_FIELDS} from paidonce.purchases t
  where t.account_id <> $1 and t.store = $2 and t.environment = $3
    and t.id = any(array(select purchase_id from paidonce.purchase_transactions where id = any($4)))
  order by t.position`;

/** The same purchase as other accounts report it, known by a transaction in common. */
export function readTwins(
  sql: Sql,
  { accountId, store, environment }: Pick<PurchaseRow, "accountId" | "store" | "environment">,
  transactionIds: string[],
): Promise<StoredPurchase[]> {
  return sql.query<StoredPurchase>(TWINS, [accountId, store, environment, transactionIds]);
}

const WRITE = `
  with changed as (${PURCHASES.update("$1")}), added as (${PURCHASES.insert("$1")} on conflict (id) do nothing)
  ${TRANSACTIONS.insert("$2")} on conflict (purchase_id, id) do update
  set (order_id, unpriced_at, refunded_minor, refunded_at, reversed_at)
    = (excluded.order_id, excluded.unpriced_at, excluded.refunded_minor, excluded.refunded_at, excluded.reversed_at)
  where (purchase_transactions.order_id, purchase_transactions.unpriced_at, purchase_transactions.refunded_minor)
    is distinct from (excluded.order_id, excluded.unpriced_at, excluded.refunded_minor)`;

export async function writePurchases(tx: Sql, purchases: StoredPurchase[]): Promise<void> {
  await tx.query(WRITE, [toJson(purchases), toJson(purchases.flatMap(({ transactions }) => transactions))]);
}

export function knownPurchase(purchase: StoredPurchase): KnownPurchase {
  const { reference, kind, productId, environment, customerId, details, transactions } = purchase;
  // A transaction with no price yet is left out, so that the adapter fetches it again.
  const transactionIds = transactions.filter(({ unpricedAt }) => unpricedAt === null).map(({ id }) => id);
  return { reference, kind, productId, environment, customerId, details, transactionIds };
}
