import { STORE_PRODUCTS } from "../../../simulator-kit/store.ts";
import { type StoreChange, transactionOf } from "../../../simulator-kit/store-records.ts";
import { appUserId, periodType, renewsItself, storeId } from "./views.ts";

type Event = { type: string } & Record<string, unknown>;

/** The events for one change, without their ids and times. */
export function eventsFor(change: StoreChange): Event[] {
  const { purchase, before, transaction } = change;
  const origin = { store: purchase.store.toUpperCase(), environment: purchase.sandbox ? "SANDBOX" : "PRODUCTION" };
  const { entitlements } = STORE_PRODUCTS[transaction.product];
  const paid = transaction.amountMinor / 100;
  const event = (type: string, price = 0, more: object = {}): Event => ({
    type,
    ...origin,
    app_user_id: appUserId(purchase),
    original_app_user_id: appUserId(purchase),
    aliases: [appUserId(purchase)],
    product_id: transaction.product,
    entitlement_ids: entitlements.length > 0 ? entitlements : null,
    period_type: periodType(transaction).toUpperCase(),
    purchased_at_ms: transaction.at,
    expiration_at_ms: purchase.paidUntil,
    transaction_id: storeId(purchase, transaction),
    original_transaction_id: purchase.transactionIdAt(0),
    is_family_share: false,
    currency: transaction.currency,
    price,
    price_in_purchased_currency: price,
    ...more,
  });
  const expiration = (reason: string): Event[] => [event("EXPIRATION", 0, { expiration_reason: reason })];
  const isLatest = transaction === transactionOf(purchase);

  switch (change.type) {
    case "bought":
      return [event(renewsItself(purchase) ? "INITIAL_PURCHASE" : "NON_RENEWING_PURCHASE", paid)];
    case "renewed":
    case "recovered":
      return [event("RENEWAL", paid, { is_trial_conversion: transactionOf(before).amountMinor === 0 })];
    case "grace_began":
      return [
        event("BILLING_ISSUE", 0, { grace_period_expiration_at_ms: purchase.graceUntil }),
        event("CANCELLATION", 0, { cancel_reason: "BILLING_ERROR" }),
      ];
    case "hold_began":
      return expiration("BILLING_ERROR");
    case "cancelled":
      return [event("CANCELLATION", 0, { cancel_reason: "UNSUBSCRIBE" })];
    case "expired":
      // Access had ended already when billing retry began.
      return before.state === "on_hold" ? [] : expiration("UNSUBSCRIBE");
    case "revoked":
      return expiration("DEVELOPER_INITIATED");
    // RevenueCat says nothing of any period but the latest.
    case "refunded":
      return isLatest ? [event("CANCELLATION", -paid, { cancel_reason: "CUSTOMER_SUPPORT" })] : [];
    case "refund_reversed":
      return isLatest ? [event("REFUND_REVERSED", paid)] : [];
    case "upgraded":
      return [
        event("PRODUCT_CHANGE", 0, {
          product_id: before.product,
          new_product_id: purchase.product,
          transaction_id: storeId(before, transactionOf(before)),
        }),
        event(purchase.store === "play_store" ? "INITIAL_PURCHASE" : "RENEWAL", paid),
      ];
    case "transferred":
      return [
        { type: "TRANSFER", ...origin, transferred_from: [appUserId(before)], transferred_to: [appUserId(purchase)] },
      ];
  }
}
