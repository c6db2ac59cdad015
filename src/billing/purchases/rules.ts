import {
  bigint,
  boolean,
  integer,
  json,
  jsonb,
  nullable,
  oneOf,
  type RowOf,
  text,
  time,
} from "../../platform/columns.ts";
import { clamp, DAY, HOUR, type Instant, isoTime, MINUTE } from "../../platform/time.ts";
import type { PurchaseKind, PurchaseState } from "../../providers/contract/purchases.ts";
import type { Details, Mode } from "../../providers/contract/snapshot.ts";

export const PURCHASE_COLUMNS = {
  fixed: { id: text, accountId: integer, reference: text, environment: oneOf<Mode>(), createdAt: time },
  changing: {
    store: text,
    relayed: boolean,
    kind: oneOf<PurchaseKind>(),
    productId: text,
    state: oneOf<PurchaseState>(),
    honoured: boolean,
    customerId: nullable(text),
    namedCustomerId: nullable(text),
    entitlements: json<string[]>(),
    accessUntil: nullable(time),
    /** When a person ended its access. That stands until the store shows a later charge. */
    accessEndedAt: nullable(time),
    renews: boolean,
    replaces: nullable(text),
    acknowledgeBy: nullable(time),
    oddities: json<string[]>(),
    details: jsonb<Details>(),
    stamp: bigint,
    /** When its state or its period last changed. */
    changedAt: time,
    /** When a store whose answer may have been stale will have caught up. */
    recheckAt: nullable(time),
    dueAt: nullable(time),
  },
};
export interface PurchaseRow extends RowOf<typeof PURCHASE_COLUMNS> {}

export const TRANSACTION_COLUMNS = {
  fixed: {
    purchaseId: text,
    id: text,
    at: time,
    orderId: nullable(text),
    unpricedAt: nullable(time),
    refundedMinor: bigint,
    /** When `refundedMinor` last rose, and when it last fell. */
    refundedAt: nullable(time),
    reversedAt: nullable(time),
  },
};
export interface TransactionRow extends RowOf<typeof TRANSACTION_COLUMNS> {}

/** A purchase, with what other rows say about it. */
export interface StoredPurchase extends PurchaseRow {
  /** Oldest first. */
  transactions: TransactionRow[];
  replacedBy: string | null;
}

/** Access outlasts a period by this, to cover a store's first day of unannounced retries or an outage of its API. */
const RENEWAL_LEEWAY_MS = DAY;

/** Access outlasts a grace by this, while we ask the store whether it was extended. */
const GRACE_LEEWAY_MS = HOUR;

/** How long an ended purchase is still polled. Later refunds and resubscriptions are left to webhooks and reconciliation. */
const FOLLOWED_AFTER_END_MS = 90 * DAY;

/** How long a missing price is awaited before a case opens. It outlasts the retries of the webhook that would bring it. */
const PRICE_AWAITED_MS = 3 * HOUR;

/** Whether it gave access when the store was last asked. Its end may have passed since. */
export function isInForce({ state, honoured, replacedBy }: StoredPurchase): boolean {
  return honoured && replacedBy === null && (state === "active" || state === "grace");
}

export function leewayMs({ state, renews }: PurchaseRow): number {
  if (state === "grace") return GRACE_LEEWAY_MS;
  return renews ? RENEWAL_LEEWAY_MS : 0;
}

/** A purchase with no customer is left for the store to refund, since nobody got anything for it. */
export function needsAcknowledging(purchase: StoredPurchase): boolean {
  return purchase.acknowledgeBy !== null && purchase.customerId !== null && isInForce(purchase);
}

/** When to fetch it again, so that nothing depends on a webhook. */
export function nextLookAt(purchase: StoredPurchase, now: Instant): Instant | null {
  if (needsAcknowledging(purchase)) return now;
  const { state, accessUntil, entitlements, changedAt } = purchase;
  const ageMs = now - changedAt;
  const times = [...priceDeadlines(purchase), purchase.recheckAt ?? now].filter((at) => at > now);
  const lasts = isInForce(purchase) && entitlements.length > 0;
  if (lasts && accessUntil !== null) {
    // Past its end with no news, it is asked about at widening gaps.
    const overdueAt = now + clamp(now - accessUntil, MINUTE, 7 * DAY);
    times.push(accessUntil > now ? accessUntil : overdueAt);
  }
  if (state === "pending" || state === "grace" || state === "on_hold") times.push(now + clamp(ageMs / 8, HOUR, DAY));
  else if (lasts || ageMs < FOLLOWED_AFTER_END_MS) times.push(now + clamp(ageMs, DAY, 30 * DAY));
  return times.length > 0 ? Math.round(Math.min(...times)) : null;
}

function priceDeadlines({ transactions }: StoredPurchase): Instant[] {
  return transactions.flatMap(({ unpricedAt }) => (unpricedAt === null ? [] : unpricedAt + PRICE_AWAITED_MS));
}

export const PURCHASE_CASES = ["purchase_without_customer", "purchase_unacknowledged", "purchase_oddity"] as const;

/** The summary of each case that the purchase calls for now, and null for the others. */
export function purchaseProblems(
  purchase: StoredPurchase,
  now: Instant,
): Record<(typeof PURCHASE_CASES)[number], string | null> {
  const { productId, customerId, createdAt, acknowledgeBy, transactions } = purchase;
  const name = `A purchase of ${productId}`;
  const moneyStands = transactions.some(({ orderId, refundedMinor }) => orderId !== null && refundedMinor === 0);
  const ownerless = customerId === null && purchase.replacedBy === null && (isInForce(purchase) || moneyStands);
  // Early enough to leave a person most of the time, and late enough that a short outage needs nobody.
  const warnAt = createdAt + Math.min(((acknowledgeBy ?? Infinity) - createdAt) / 2, 6 * HOUR);
  const unpriced = transactions.filter(({ unpricedAt }) => unpricedAt !== null && unpricedAt + PRICE_AWAITED_MS <= now);
  const oddities = [
    ...purchase.oddities,
    ...unpriced.map(({ id }) => `The store gives no price for transaction ${id}, so it is missing from the takings.`),
  ];
  return {
    purchase_without_customer: ownerless ? `${name} names no customer, so nobody has what it pays for.` : null,
    purchase_unacknowledged:
      needsAcknowledging(purchase) && now >= warnAt
        ? `${name} could not be acknowledged, and the store will refund it at ${isoTime(acknowledgeBy)}.`
        : null,
    purchase_oddity: oddities.join(" ") || null,
  };
}

export interface OwnerClues {
  /** Whom the store names now. */
  named: string | null;
  stored: StoredPurchase | undefined;
  /** The same purchase as other accounts report it. */
  twins: StoredPurchase[];
  /** The purchase that it replaces or follows. */
  earlier: StoredPurchase | undefined;
  /** The customer that `purchases.check` was called for. That counts only where nothing else is known. */
  claimant: string | null;
}

/** The one customer that a purchase serves. */
export function ownerOf({ named, stored, twins, earlier, claimant }: OwnerClues): string | null {
  const relay = twins.find(({ relayed, namedCustomerId }) => relayed && namedCustomerId !== null);
  const newlyNamed = named === stored?.namedCustomerId ? null : named;
  const others = [stored, ...twins, earlier].map((purchase) => purchase?.customerId);
  return [relay?.customerId, newlyNamed, ...others, claimant].find((id) => typeof id === "string") ?? null;
}
