import type pg from "pg";
import { wrongField } from "../../platform/errors.ts";

// A pool has `query` too, and so do other libraries' transactions.
type Client = Pick<pg.ClientBase, "query" | "escapeLiteral">;

/** A `pg` client inside a transaction, or a transaction of Drizzle's node-postgres driver. */
export type CallersTransaction = Client | { _: { session: object }; rollback(): never };

const POOL =
  "is a pool, which would commit the order by itself. Pass the client that began the transaction, " +
  "or the `tx` of Drizzle's `db.transaction`";

const FOREIGN =
  "must be a `pg` client, or a transaction of drizzle-orm/node-postgres. With Prisma or another driver, leave it out " +
  "and create the order before your transaction: a retry with the same key gives the same order";

/** Finds the `pg` client that the caller's transaction runs on. */
export function clientOf(transaction: CallersTransaction): Client {
  const client = (transaction as { _?: { session?: { client?: object } } })._?.session?.client ?? transaction;
  const { query, escapeLiteral, idleCount } = client as Partial<pg.ClientBase & pg.Pool>;
  if (typeof query === "function" && typeof escapeLiteral === "function") return client as Client;
  throw wrongField("transaction", idleCount === undefined ? FOREIGN : POOL);
}
