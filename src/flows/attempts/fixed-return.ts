import type { Engine } from "../../core/engine/engine.ts";
import { timestamp } from "../../platform/database/table.ts";

// Whoever had a link that has been replaced could have started a checkout, which must not lead them to the new link.
// A checkout's id may also be its payment's reference, which reports show, so it leads nowhere an hour after paying.
const LEADS_TO_ORDER = `created_at >= (select coalesce(links_rotated_at, '-infinity') from paidonce.installation)
  and not exists (select from paidonce.payments p where p.order_id = a.order_id and p.reference = a.checkout_id
    and p.recorded_at < ${timestamp("$1")} - interval '1 hour')`;

const ORDER = `
  select order_id as "orderId" from paidonce.attempts a
  where id = $2 and checkout_id = $3 and account_id = $4 and ${LEADS_TO_ORDER}`;

const RETURN_IDS = `
  select checkout_id as id from paidonce.attempts a where account_id = any($2) and checkout_id = any($3) and ${LEADS_TO_ORDER}`;

/** Printable ASCII, so that no stranger's text makes the query fail. */
const ID = /^[!-~]{1,200}$/;

/**
 * The order of a buyer who comes back to the address that all orders share, or null. An attempt's id is no secret, as
 * it shows on statements. The provider's id for the checkout is known only to whoever was sent there, so both must match.
 */
export async function orderOfReturn({ accounts, db, clock }: Engine, query: URLSearchParams): Promise<string | null> {
  for (const { id, adapter } of accounts.all) {
    const names = adapter.checkouts.fixedReturn;
    if (!names) continue;
    // A plus in a base64 id that was not escaped reads as a space.
    const ids = [names.attemptId, names.checkoutId].map((name) => query.get(name)?.replaceAll(" ", "+") ?? "");
    if (!ids.every((each) => ID.test(each))) continue;
    const [found] = await db.query<{ orderId: string }>(ORDER, [clock.now(), ...ids, id]);
    if (found) return found.orderId;
  }
  return null;
}

/** For a reader who may change nothing. A checkout's id would get them the order's pay link at the shared address. */
export async function withoutReturnIds({ accounts, db, clock }: Engine, text: string): Promise<string> {
  const accountIds = accounts.all.filter(({ adapter }) => adapter.checkouts.fixedReturn).map(({ id }) => id);
  if (accountIds.length === 0) return text;
  const words = new Set(text.match(/[\w+/-]{16,200}={0,2}/g));
  const found = await db.query<{ id: string }>(RETURN_IDS, [clock.now(), accountIds, [...words]]);
  return found.reduce((rest, { id }) => rest.replaceAll(id.replace(/=+$/, ""), "withheld"), text);
}
