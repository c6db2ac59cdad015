import type { Instant } from "../../../../platform/time.ts";
import { STORE_PRODUCTS, type StorePurchase, type StoreTransaction } from "../../../simulator-kit/store.ts";

export const APP = { bundleId: "com.example.shop", appAppleId: 1234567890 };
export const GROUP = "20000001";
export const STATUS = { active: 1, expired: 2, on_hold: 3, grace: 4, revoked: 5 };

const TYPES = { subscription: "Auto-Renewable Subscription", one_off: "Non-Consumable", consumable: "Consumable" };

function environmentOf({ sandbox }: StorePurchase): string {
  return sandbox ? "Sandbox" : "Production";
}

/** The sandbox leaves the app's number out. */
export function appView(purchase: StorePurchase): object {
  return { environment: environmentOf(purchase), ...(purchase.sandbox ? { bundleId: APP.bundleId } : APP) };
}

export function isSubscription({ product }: StorePurchase): boolean {
  return STORE_PRODUCTS[product].kind === "subscription";
}

export function transactionView(purchase: StorePurchase, transaction: StoreTransaction, now: Instant): object {
  const { transactions } = purchase;
  const next = transactions[transactions.indexOf(transaction) + 1];
  return {
    transactionId: transaction.id,
    originalTransactionId: purchase.reference,
    bundleId: APP.bundleId,
    productId: transaction.product,
    type: TYPES[STORE_PRODUCTS[transaction.product].kind],
    purchaseDate: transaction.at,
    originalPurchaseDate: transactions[0]?.at,
    ...(isSubscription(purchase) && {
      subscriptionGroupIdentifier: GROUP,
      expiresDate: next ? transaction.until : purchase.paidUntil,
    }),
    quantity: purchase.quantity,
    appAccountToken: purchase.customerId ?? undefined,
    inAppOwnershipType: "PURCHASED",
    transactionReason: transaction.reason === "renewal" ? "RENEWAL" : "PURCHASE",
    price: transaction.amountMinor * 10,
    currency: transaction.currency,
    storefront: "USA",
    ...(transaction.amountMinor === 0 && { offerType: 1, offerDiscountType: "FREE_TRIAL" }),
    ...(next?.reason === "upgrade" && { isUpgraded: true }),
    // Apple's one way to take access away with no refund.
    ...(!next &&
      purchase.state === "revoked" && { revocationDate: purchase.paidUntil ?? now, revocationType: "FAMILY_REVOKE" }),
    ...(transaction.refundedAt !== null && {
      revocationDate: transaction.refundedAt,
      revocationReason: 0,
      revocationType: "REFUND_FULL",
      revocationPercentage: 100_000,
    }),
    environment: environmentOf(purchase),
    signedDate: now,
  };
}

export function renewalView(purchase: StorePurchase, now: Instant): object {
  return {
    originalTransactionId: purchase.reference,
    productId: purchase.product,
    autoRenewProductId: purchase.product,
    autoRenewStatus: purchase.renews ? 1 : 0,
    renewalDate: purchase.paidUntil,
    isInBillingRetryPeriod: purchase.graceUntil !== null,
    gracePeriodExpiresDate: purchase.graceUntil ?? undefined,
    environment: environmentOf(purchase),
    signedDate: now,
  };
}
