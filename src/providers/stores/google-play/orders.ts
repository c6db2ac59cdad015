import { z } from "zod";
import { sumOf } from "../../../platform/money/amounts.ts";
import type { Instant } from "../../../platform/time.ts";
import type { PurchaseQuery, TransactionSnapshot } from "../../contract/purchases.ts";
import { type Api, dataOf, saysMissing } from "./api.ts";
import { type Order, order } from "./objects.ts";

/** Google takes 1000, but they all go in the address. */
const BATCH_SIZE = 100;
const batch = z.object({ orders: z.array(order).default([]) });

export interface TokenQuery extends PurchaseQuery {
  reference: string;
}

export interface Charges {
  transactions: TransactionSnapshot[];
  /** Whether all the orders that the purchase now rests on are refunded, or about to be. */
  latestRefunded: boolean;
  /** The lines of all those orders. */
  lines: Order["lineItems"];
  oddities: string[];
}

/** Reads the orders that the purchase names as paid, those before them that we lack, and any that is asked about. */
export async function readCharges(
  api: Api,
  query: TokenQuery,
  latest: string[],
  startedAt?: Instant,
): Promise<Charges> {
  const known = query.known?.transactionIds ?? [];
  const missed = latest.flatMap(earlierIds).filter((id) => !known.includes(id));
  const asked = query.transaction ? [query.transaction.id] : [];
  const found = await readOrders(api, [...new Set([...(query.thorough ? known : []), ...missed, ...latest, ...asked])]);
  const lacks = (id: string): boolean => !found.some(({ orderId }) => orderId === id);

  // The push token doesn't cover the body, so an order that a message names may be another purchase's.
  const own = found.filter(({ orderId, purchaseToken }) =>
    purchaseToken ? purchaseToken === query.reference : [...known, ...missed, ...latest].includes(orderId),
  );
  const paid = own.filter(({ state }) => state !== "PENDING" && state !== "CANCELED");
  const unpriced = latest
    .filter((id) => lacks(id) && !known.includes(id))
    .map((id) => ({ id, at: (id.includes("..") ? undefined : startedAt) ?? api.io.now(), price: null }));
  const refunded = paid.filter(({ state }) => state === "REFUNDED" || state === "PENDING_REFUND");
  const gaps = missed.filter(lacks);
  return {
    transactions: [...paid.map(transactionOf), ...unpriced].sort((one, other) => one.at - other.at),
    latestRefunded: latest.length > 0 && latest.every((id) => refunded.some(({ orderId }) => orderId === id)),
    lines: paid.flatMap(({ lineItems }) => lineItems),
    oddities: gaps
      .slice(0, 1)
      .map((id) => `Google has no order ${id}, so a renewal may be unbooked. Check Play Console.`),
  };
}

/** A subscription names only its latest order. Renewals are numbered after the first: `…..0`, `…..1` and so on. */
function earlierIds(id: string): string[] {
  const [, first, count] = /^(.+)\.\.(\d{1,3})$/.exec(id) ?? [];
  return first ? [first, ...Array.from({ length: Number(count) }, (_, place) => `${first}..${place}`)] : [];
}

/** One unknown id fails a whole batch, so a failed one is halved until that id stands alone. */
async function readOrders(api: Api, ids: string[]): Promise<Order[]> {
  if (ids.length === 0) return [];
  if (ids.length <= BATCH_SIZE) {
    const answer = await api.call(
      "GET",
      `/orders:batchGet?${ids.map((id) => `orderIds=${encodeURIComponent(id)}`).join("&")}`,
    );
    if (!saysMissing(answer)) return dataOf(answer, batch).orders;
    if (ids.length === 1) return [];
  }
  const half = Math.ceil(ids.length / 2);
  return [...(await readOrders(api, ids.slice(0, half))), ...(await readOrders(api, ids.slice(half)))];
}

function transactionOf(paid: Order): TransactionSnapshot {
  const at = paid.orderHistory?.processedEvent?.eventTime ?? paid.createTime;
  const refundedMinor = paid.state === "REFUNDED" ? "all" : partlyRefundedMinor(paid);
  return { id: paid.orderId, at, price: paid.total ?? null, ...(refundedMinor !== null && { refundedMinor }) };
}

/** Null where it can't be read, since a sum that is too low would reverse a refund. */
function partlyRefundedMinor({ state, orderHistory }: Order): number | null {
  const events = orderHistory?.partialRefundEvents ?? [];
  const sums = events.filter((event) => event.state !== "PENDING").map((event) => event.refundDetails?.total);
  if (sums.some((sum) => !sum) || (state === "PARTIALLY_REFUNDED" && events.length === 0)) return null;
  return sumOf(sums, (sum) => sum?.amountMinor ?? 0);
}
