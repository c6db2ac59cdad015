import { DAY, HOUR } from "../../../platform/time.ts";
import { followPages } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PurchaseSubject } from "../../contract/messages.ts";
import { type Api, dataOf } from "./api.ts";
import { voidedPage } from "./objects.ts";

export const VOIDED_PATH = "/purchases/voidedpurchases";
/** Google refuses a start over 30 days ago. The hour covers a slow clock and a long list. */
const HISTORY_MS = 30 * DAY - HOUR;

/** What to look at when Google says that an order was refunded, charged back or cancelled. */
export function voidedSubject(reference: string, orderId: string | undefined): PurchaseSubject {
  return { reference, hints: { voided: true }, ...(orderId && { transaction: { id: orderId, refunded: true } }) };
}

/** Voided purchases are the only history that Google gives. */
export async function* listVoided(api: Api, window: Window): AsyncGenerator<PurchaseSubject[]> {
  const from = Math.max(window.from, api.io.now() - HISTORY_MS);
  const to = Math.min(window.to, api.io.now());
  if (from >= to) return;
  // Without `type`, subscriptions are left out.
  const filter = { startTime: String(from), endTime: String(to), type: "1", includeQuantityBasedPartialRefund: "true" };
  yield* followPages<PurchaseSubject>("Google Play's list of voided purchases", async (token) => {
    const query = new URLSearchParams({ ...filter, ...(token && { token }) });
    const page = dataOf(await api.call("GET", `${VOIDED_PATH}?${query}`), voidedPage);
    const rows = page.voidedPurchases.map(({ purchaseToken, orderId }) => voidedSubject(purchaseToken, orderId));
    const next = page.tokenPagination?.nextPageToken;
    return { rows, hasMore: Boolean(next), next };
  });
}
