import type { Engine } from "../../core/engine/engine.ts";

// Whoever had a link that has been replaced could have started a checkout, which must not lead them to the new link.
const ORDER = `
  select order_id as "orderId" from paidonce.attempts where id = $1 and checkout_id = $2 and account_id = $3
    and created_at >= (select coalesce(links_rotated_at, '-infinity') from paidonce.installation)`;

/** Printable ASCII, so that no stranger's text makes the query fail. */
const ID = /^[!-~]{1,200}$/;

/**
 * The order of a buyer who comes back to the address that all orders share, or null. An attempt's id is no secret, as
 * it shows on statements. The provider's id for the checkout is known only to whoever was sent there, so both must match.
 */
export async function orderOfReturn({ accounts, db }: Engine, query: URLSearchParams): Promise<string | null> {
  for (const { id, adapter } of accounts.all) {
    const names = adapter.checkouts.fixedReturn;
    if (!names) continue;
    // A plus in a base64 id that was not escaped reads as a space.
    const ids = [names.attemptId, names.checkoutId].map((name) => query.get(name)?.replaceAll(" ", "+") ?? "");
    if (!ids.every((each) => ID.test(each))) continue;
    const [found] = await db.query<{ orderId: string }>(ORDER, [...ids, id]);
    if (found) return found.orderId;
  }
  return null;
}
