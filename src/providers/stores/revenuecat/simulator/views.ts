import { sumOf } from "../../../../platform/money/amounts.ts";
import { type Instant, isoTime } from "../../../../platform/time.ts";
import {
  STORE_PRODUCTS,
  STORE_TIMES,
  type StorePurchase,
  type StoreTransaction,
} from "../../../simulator-kit/store.ts";
import { givesAccess, transactionOf } from "../../../simulator-kit/store-records.ts";

export const PROJECT_ID = "proj1a2b3c4d";

/** There is no status for a revoked subscription. */
const STATUS = {
  active: "active",
  grace: "in_grace_period",
  on_hold: "in_billing_retry",
  expired: "expired",
  revoked: "expired",
};

export function appUserId({ customerId, reference }: StorePurchase): string {
  return customerId ?? `$RCAnonymousID:${reference}`;
}

export function renewsItself({ paidUntil }: StorePurchase): boolean {
  return paidUntil !== null;
}

/** Every period of a Stripe subscription goes by the id of its item. */
export function storeId(purchase: StorePurchase, { id }: StoreTransaction): string {
  return purchase.store === "stripe" && renewsItself(purchase) ? `si_${purchase.transactionIdAt(0)}` : id;
}

export function periodType({ amountMinor }: StoreTransaction): string {
  return amountMinor === 0 ? "trial" : "normal";
}

export function customerView(id: string, purchases: StorePurchase[]): object {
  const unseen = {
    last_seen_at: null,
    last_seen_app_version: null,
    last_seen_country: null,
    last_seen_platform: null,
    last_seen_platform_version: null,
  };
  return {
    object: "customer",
    id,
    project_id: PROJECT_ID,
    first_seen_at: purchases[0]?.transactions[0]?.at ?? 0,
    ...unseen,
  };
}

/** The store keeps 30%. */
function revenueView({ transactions }: StorePurchase): object {
  const grossMinor = sumOf(transactions, ({ amountMinor, refundedAt }) => (refundedAt === null ? amountMinor : 0));
  const commissionMinor = Math.round(grossMinor * 0.3);
  return {
    currency: "USD",
    gross: grossMinor / 100,
    commission: commissionMinor / 100,
    tax: 0,
    proceeds: (grossMinor - commissionMinor) / 100,
  };
}

function saleView(purchase: StorePurchase, entitlements: readonly string[]): object {
  return {
    id: purchase.reference,
    customer_id: appUserId(purchase),
    original_customer_id: appUserId(purchase),
    product_id: `prod_${purchase.product}`,
    entitlements: {
      object: "list",
      items: entitlements.map((name) => ({
        object: "entitlement",
        id: `entl_${name}`,
        lookup_key: name,
        display_name: name,
        project_id: PROJECT_ID,
        created_at: 0,
      })),
      next_page: null,
      url: `/v2/projects/${PROJECT_ID}/${renewsItself(purchase) ? "subscriptions" : "purchases"}/${purchase.reference}/entitlements`,
    },
    environment: purchase.sandbox ? "sandbox" : "production",
    store: purchase.store,
    ownership: "purchased",
    presented_offering_id: null,
  };
}

export function subscriptionView(purchase: StorePurchase): object {
  const latest = transactionOf(purchase);
  // Stripe moves the period on whether or not its invoice is paid.
  const unpaidFrom = purchase.store === "stripe" && purchase.graceUntil !== null ? latest.until : null;
  return {
    object: "subscription",
    ...saleView(purchase, STORE_PRODUCTS[purchase.product].entitlements),
    total_revenue_in_usd: revenueView(purchase),
    management_url: null,
    starts_at: purchase.transactions[0]?.at,
    current_period_starts_at: unpaidFrom ?? latest.at,
    current_period_ends_at: unpaidFrom === null ? purchase.paidUntil : unpaidFrom + STORE_TIMES.periodMs,
    ends_at: purchase.paidUntil,
    gives_access: givesAccess(purchase),
    pending_payment: purchase.graceUntil !== null,
    status: purchase.state === "active" && latest.amountMinor === 0 ? "trialing" : STATUS[purchase.state],
    auto_renewal_status: purchase.renews ? "will_renew" : "will_not_renew",
    store_subscription_identifier: storeId(purchase, latest),
  };
}

/** A one-off is owned or refunded, so one that is taken away with no refund can only lose its entitlements. */
export function purchaseView(purchase: StorePurchase): object {
  const { id, at, refundedAt } = transactionOf(purchase);
  const takenAway = purchase.state === "revoked" && refundedAt === null;
  return {
    object: "purchase",
    ...saleView(purchase, takenAway ? [] : STORE_PRODUCTS[purchase.product].entitlements),
    revenue_in_usd: revenueView(purchase),
    purchased_at: at,
    quantity: purchase.quantity,
    status: refundedAt === null ? "owned" : "refunded",
    store_purchase_identifier: id,
  };
}

export function transactionView({ id, at, product, until }: StoreTransaction): object {
  return {
    object: "subscription_transaction",
    id,
    purchased_at: at,
    product_store_identifier: product,
    expiration_date: until,
  };
}

/** API v1 keeps one period for each product: the latest. */
export function subscriberView(id: string, purchases: StorePurchase[], now: Instant): object {
  const date = (at: Instant | null): string | null => (at === null ? null : isoTime(at));
  const subscriptions: Record<string, object> = {};
  const non_subscriptions: Record<string, object[]> = {};
  for (const purchase of purchases) {
    const latest = transactionOf(purchase);
    const receipt = {
      purchase_date: date(latest.at),
      store: purchase.store,
      store_transaction_id: storeId(purchase, latest),
      is_sandbox: purchase.sandbox,
      price: { amount: latest.amountMinor / 100, currency: latest.currency },
    };
    if (renewsItself(purchase)) {
      subscriptions[purchase.product] = {
        ...receipt,
        expires_date: date(purchase.paidUntil),
        grace_period_expires_date: date(purchase.graceUntil),
        billing_issues_detected_at: date(purchase.graceUntil && purchase.paidUntil),
        refunded_at: date(latest.refundedAt),
        period_type: periodType(latest),
        ownership_type: "PURCHASED",
      };
    } else {
      const earlier = non_subscriptions[purchase.product] ?? [];
      non_subscriptions[purchase.product] = [...earlier, { id: purchase.reference, ...receipt }];
    }
  }
  const subscriber = { original_app_user_id: id, subscriptions, non_subscriptions };
  return { request_date: date(now), request_date_ms: now, subscriber };
}
