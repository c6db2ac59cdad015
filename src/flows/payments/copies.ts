import type { Sql } from "../../platform/database/database.ts";

const ORIGINAL = `
  select original.order_id as "orderId" from paidonce.payments copy
  join paidonce.payments original on (original.reference, original.amount_minor, original.currency, original.mode)
    = (copy.reference, copy.amount_minor, copy.currency, copy.mode)
  join paidonce.accounts here on here.id = copy.account_id
  join paidonce.accounts there on there.id = original.account_id and there.provider = here.provider and there.id <> here.id
  where copy.id = $1 and original.order_id is not null and original.reversed_at is null
    and there.id <> all(here.proven_apart) and here.id <> all(there.proven_apart)`;

/**
 * One merchant under two accounts may have a payment booked on both. Refunding the copy, which is in suspense, would
 * take back the original. Gives the reason to refuse, if this payment is such a copy.
 */
export async function whyCopy(sql: Sql, paymentId: string | null): Promise<string | undefined> {
  const [original] = await sql.query<{ orderId: string }>(ORIGINAL, [paymentId]);
  if (!original) return undefined;
  return `This is the payment of ${original.orderId}, seen again through another account of the same merchant. There is no second sum.`;
}
