import { LostRace } from "../../core/records/transaction.ts";
import type { Sql } from "../../platform/database/database.ts";
import { findPurchase, readTwins } from "./rows.ts";
import type { PurchaseRow, StoredPurchase } from "./rules.ts";

// Advisory locks, because a purchase may have no row yet, and in one order, so that they can't deadlock. They are on:
//   the purchase ($1) and the one that it replaces or follows ($2);
//   each purchase that shares a transaction with it, whether stored or just fetched ($3);
//   each transaction that is new to it, since another account may be reporting the same sale at this moment.
// New transactions share 1,024 locks, so that a long history can't fill PostgreSQL's lock table.
const LOCK = `
  with stored as (select id from paidonce.purchase_transactions where purchase_id = $1)
  select name, pg_advisory_xact_lock(hashtextextended('paidonce purchase ' || name, 0))
  from (
    select unnest(array_remove(array[$1, $2::text], null)) as name
    union select purchase_id from paidonce.purchase_transactions where id = any($3::text[] || array(select id from stored))
    union select (hashtext(id) & 1023)::text from unnest($3::text[]) id where id not in (select id from stored)
    order by name) names`;

export interface LockedPurchase {
  stored: StoredPurchase | undefined;
  /** The purchase that it replaces or follows. */
  earlier: StoredPurchase | undefined;
  /** The same purchase as other accounts report it. */
  twins: StoredPurchase[];
}

/** What a store has just said of a purchase, which may tie it to others. */
export interface Ties extends Pick<PurchaseRow, "accountId" | "store" | "environment"> {
  earlierId: string | null;
  transactionIds: string[];
}

/** Locks a purchase and all that a change to it can touch, and then reads them. Other purchases are not held up. */
export async function lockPurchase(tx: Sql, id: string, ties?: Ties): Promise<LockedPurchase> {
  const { earlierId = null, transactionIds = [] } = ties ?? {};
  const locked = await tx.query<{ name: string }>(LOCK, [id, earlierId, transactionIds]);
  const stored = await findPurchase(tx, id);
  const earlier = earlierId === null ? undefined : await findPurchase(tx, earlierId);
  const place = ties ?? stored;
  const storedIds = stored?.transactions.map((row) => row.id) ?? [];
  const twins = place ? await readTwins(tx, place, [...storedIds, ...transactionIds]) : [];
  if (twins.some((twin) => !locked.some(({ name }) => name === twin.id)))
    throw new LostRace("Another account reported the same purchase meanwhile.");
  return { stored, earlier, twins };
}
