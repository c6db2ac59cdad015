import { z } from "zod";
import type { Instant } from "../../../platform/time.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type {
  KnownPurchase,
  PurchaseKind,
  PurchaseQuery,
  PurchaseSnapshot,
  PurchaseState,
} from "../../contract/purchases.ts";
import { type Answer, type Api, dataOf, saysMissing } from "./api.ts";
import { oneOff, opaqueId, type Subscription, subscription } from "./objects.ts";
import { oneOffSnapshot, oneOffWithoutToken } from "./one-offs.ts";
import { readCharges, type TokenQuery } from "./orders.ts";
import { ACKNOWLEDGE_MS, ACKNOWLEDGED, purchaseIdentity, wasNotified } from "./tokens.ts";

const STATES: Record<Subscription["subscriptionState"], PurchaseState> = {
  SUBSCRIPTION_STATE_PENDING: "pending",
  SUBSCRIPTION_STATE_ACTIVE: "active",
  SUBSCRIPTION_STATE_IN_GRACE_PERIOD: "grace",
  SUBSCRIPTION_STATE_CANCELED: "active",
  SUBSCRIPTION_STATE_ON_HOLD: "on_hold",
  SUBSCRIPTION_STATE_PAUSED: "on_hold",
  SUBSCRIPTION_STATE_EXPIRED: "expired",
  SUBSCRIPTION_STATE_PENDING_PURCHASE_CANCELED: "expired",
};

/** Google finds purchases by token alone, and a token doesn't say which kind it is. */
export async function lookUp(api: Api, asked: PurchaseQuery): Promise<PurchaseSnapshot[]> {
  const reference = opaqueId.safeParse(asked.reference).data;
  if (!reference) return [];
  const query = { ...asked, reference };
  const { known, hints } = query;
  const likely: PurchaseKind[] = hints?.kind === "one_off" ? ["one_off", "subscription"] : ["subscription", "one_off"];
  for (const kind of known ? [known.kind] : likely) {
    const answer = await readToken(api, kind, reference);
    if (known && answer.status === 410 && saysMissing(answer))
      return [await (kind === "one_off" ? oneOffWithoutToken : subscriptionWithoutToken)(api, query, known)];
    if (saysMissing(answer)) continue;
    if (kind === "one_off") return [await oneOffSnapshot(api, query, dataOf(answer, oneOff))];
    return [await subscriptionSnapshot(api, query, dataOf(answer, subscription))];
  }
  if (known) throw new ProviderError("unavailable", "Google Play denies a purchase that it showed before");
  return [];
}

/** What Google answers to a second acknowledgement is undocumented, so a refusal is checked against the purchase. */
export async function acknowledge(api: Api, { kind, productId, reference }: KnownPurchase): Promise<void> {
  const product = `${kind === "one_off" ? "products" : "subscriptions"}/${encodeURIComponent(productId)}`;
  const answer = await api.call("POST", `/purchases/${product}/tokens/${encodeURIComponent(reference)}:acknowledge`);
  if (saysMissing(answer) || answer.status === 409) {
    const now = dataOf(
      await readToken(api, kind, reference),
      z.object({ acknowledgementState: z.string().optional() }),
    );
    if (now.acknowledgementState === ACKNOWLEDGED) return;
  }
  dataOf(answer, z.unknown());
}

function readToken(api: Api, kind: PurchaseKind, token: string): Promise<Answer> {
  const collection = kind === "one_off" ? "productsv2" : "subscriptionsv2";
  return api.call("GET", `/purchases/${collection}/tokens/${encodeURIComponent(token)}`);
}

async function subscriptionSnapshot(api: Api, query: TokenQuery, purchase: Subscription): Promise<PurchaseSnapshot> {
  const { subscriptionState, lineItems, startTime, outOfAppPurchaseContext: former } = purchase;
  const now = api.io.now();
  // An item that a deferred change of plan will bring has no order yet.
  const owned = lineItems.filter((item) => item.latestSuccessfulOrderId);
  const items = owned.length > 0 ? owned : lineItems;
  const last = items.reduce((one, other) => ((other.expiryTime ?? 0) > (one.expiryTime ?? 0) ? other : one));
  const current = items.filter((item) => item === last || (item.expiryTime ?? 0) > now);
  const ranOut = subscriptionState === "SUBSCRIPTION_STATE_CANCELED" && (last.expiryTime ?? 0) <= now;
  const state = ranOut ? "expired" : STATES[subscriptionState];
  const givesAccess = state === "active" || state === "grace";
  if (givesAccess && last.expiryTime === undefined) {
    throw new ProviderError("unavailable", "Google Play shows a running subscription with no expiryTime");
  }

  const neverBegan = subscriptionState === "SUBSCRIPTION_STATE_PENDING_PURCHASE_CANCELED";
  const orderIds = new Set(owned.flatMap((item) => item.latestSuccessfulOrderId ?? []));
  const { latestRefunded, transactions, oddities } = await readCharges(api, query, [...orderIds], startTime);
  if (givesAccess && orderIds.size === 0)
    oddities.push(
      `Google names no order for a running subscription to ${last.productId}, so it is missing from the takings.`,
    );
  const revoked = state === "expired" && wasNotified(query, "revoked");
  // Google stops naming the buyer of a resubscription once it is acknowledged.
  const accountId =
    purchase.externalAccountIdentifiers?.obfuscatedExternalAccountId ||
    former?.expiredExternalAccountIdentifiers?.obfuscatedExternalAccountId ||
    z.string().safeParse(query.known?.details.accountId).data ||
    null;
  const waits = givesAccess && purchase.acknowledgementState !== ACKNOWLEDGED;
  return {
    transactions,
    oddities,
    ...purchaseIdentity(
      api,
      query,
      current.map((item) => item.productId),
    ),
    kind: "subscription",
    productId: last.productId,
    state: revoked || (state === "expired" && latestRefunded) ? "revoked" : state,
    environment: purchase.testPurchase ? "test" : "live",
    customerId: accountId,
    accessUntil: last.expiryTime ?? now,
    renews: state !== "expired" && lineItems.some((item) => item.autoRenewingPlan?.autoRenewEnabled),
    // A change of plan that was never paid for leaves the older subscription in force.
    replaces: neverBegan ? null : (purchase.linkedPurchaseToken ?? null),
    follows: former?.expiredPurchaseToken ?? purchase.linkedPurchaseToken ?? null,
    acknowledgeBy: waits ? deadline(startTime ?? now, last.prepaidPlan && last.expiryTime) : null,
    details: { accountId, revoked },
  };
}

/** A prepaid plan of less than a week allows half its length. */
function deadline(start: Instant, prepaidUntil: Instant | undefined): Instant {
  return start + Math.min(ACKNOWLEDGE_MS, Math.floor(((prepaidUntil ?? Infinity) - start) / 2));
}

/** A token stops working 60 days after expiry. Its orders can still be charged back, and read. */
async function subscriptionWithoutToken(api: Api, query: TokenQuery, known: KnownPurchase): Promise<PurchaseSnapshot> {
  const { kind, productId, environment } = known;
  const { transactions } = await readCharges(api, query, []);
  const ended = { state: "expired", customerId: null, accessUntil: api.io.now(), renews: false } as const;
  return { ...purchaseIdentity(api, query, [productId]), ...ended, kind, productId, environment, transactions };
}
