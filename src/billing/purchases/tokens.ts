import { hash } from "node:crypto";
import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";

/** It is derived, so it comes out the same after a restore, and has the shape of a version 4 UUID, as stores ask. */
export async function accountToken({ db, ids }: Engine, customerId: string): Promise<{ token: string }> {
  const digits = hash("sha256", ids.derive("key", "account token", validate(id, customerId)));
  const token = digits.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
  await db.query("insert into paidonce.account_tokens values ($1, $2) on conflict do nothing", [token, customerId]);
  return { token };
}

/** What a store holds for a customer is either one of our tokens or the customer's own id. */
export async function customerBehind(sql: Sql, named: string): Promise<string | null> {
  if (!id.safeParse(named).success) return null;
  const [row] = await sql.query<{ id: string }>(
    "select customer_id as id from paidonce.account_tokens where token = lower($1)",
    [named],
  );
  return row?.id ?? named;
}
