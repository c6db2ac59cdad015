import type { Sql } from "../../platform/database/database.ts";
import type { Owner } from "../shapes/orders.ts";

// The reference of a membership's order is only that membership's id.
const OWNERS = `
  select id as "orderId", case when kind <> 'membership' then reference end as reference, customer_id as "customerId",
    coalesce(customer_email, buyer_email) as email
  from paidonce.orders where id = any($1)`;

/** Adds to each row whose it is: by its order if it has one, or else by its customer. */
export async function withOwners<Row>(
  sql: Sql,
  rows: Row[],
  about: (row: Row) => { orderId?: unknown; customerId?: unknown },
): Promise<(Row & { owner: Owner })[]> {
  const found = await sql.query<Owner>(OWNERS, [rows.flatMap((row) => about(row).orderId ?? [])]);
  const byOrder = new Map<unknown, Owner>(found.map((owner) => [owner.orderId, owner]));
  return rows.map((row) => {
    const { orderId, customerId } = about(row);
    const known = typeof customerId === "string" ? customerId : null;
    return {
      ...row,
      owner: byOrder.get(orderId) ?? { orderId: null, reference: null, customerId: known, email: null },
    };
  });
}
