import { actionsOn } from "../../../simulator-kit/build-store.ts";
import { STORE_PRODUCTS, type StoreActions, type StorePurchase, unixSeconds } from "../../../simulator-kit/index.ts";
import { type StoreChange, StoreRecords } from "../../../simulator-kit/store-records.ts";
import { type Account, stamp } from "./account.ts";
import { newMethod } from "./cards.ts";
import { announce } from "./events.ts";
import { newIntent, PLAIN_TERMS, tryToPay } from "./intents.ts";
import type { Invoice, Subscription } from "./records.ts";
import { nulls } from "./shapes.ts";

/** Subscriptions that Stripe renews by the clock. Refund or dispute their payments as any others. */
export type StripeBilling = Omit<StoreActions, "refund" | "reverseRefund" | "revoke">;

const STATUSES: Record<StorePurchase["state"], Subscription["status"]> = {
  active: "active",
  grace: "past_due",
  on_hold: "unpaid",
  expired: "canceled",
  revoked: "canceled",
};

const BILLING_REASONS = {
  purchase: "subscription_create",
  renewal: "subscription_cycle",
  upgrade: "subscription_update",
};

export function billing(account: Account): StripeBilling {
  const { world } = account;
  const records = new StoreRecords(world, () => ({
    store: "stripe",
    upgradeReplaces: false,
    needsAcknowledging: false,
    name() {
      const seed = world.random(20);
      return { reference: `sub_${seed}`, transactionIdAt: (place) => `in_${seed}${place}` };
    },
    changed(change) {
      if (STORE_PRODUCTS[change.purchase.product].kind !== "subscription")
        throw new Error("Stripe Billing sells only subscriptions. Buy monthly or monthly_plus.");
      const subscription = putSubscription(account, change);
      const action = change.type === "bought" ? "created" : subscription.ended_at ? "deleted" : "updated";
      announce(account, `customer.subscription.${action}`, subscription);
      if (!account.invoices.get(change.transaction.id)) payInvoice(account, subscription, change);
    },
  }));
  return actionsOn(world, records);
}

/** An item tells its price twice: as a price, and as the plan that prices replaced. */
function pricing({ world }: Account, product: StorePurchase["product"], created: number): object {
  const both = {
    ...{ id: `price_${product}`, product, created, active: true, billing_scheme: "per_unit", currency: "usd" },
    ...{ livemode: world.mode === "live", metadata: {}, nickname: null, tiers_mode: null },
  };
  const recurring = {
    interval: "month",
    interval_count: 1,
    usage_type: "licensed",
    ...nulls("meter trial_period_days"),
  };
  const unpriced = nulls(
    "custom_unit_amount lookup_key tax_behavior transform_quantity unit_amount unit_amount_decimal",
  );
  return {
    plan: { ...both, ...recurring, ...nulls("amount amount_decimal transform_usage"), object: "plan" },
    price: { ...both, ...unpriced, recurring, object: "price", type: "recurring" },
  };
}

function putSubscription(account: Account, { purchase, transaction }: StoreChange): Subscription {
  const { reference: id, state, product, customerId, renews, paidUntil } = purchase;
  const now = unixSeconds(account.world.now());
  const status = state === "active" && transaction.amountMinor === 0 ? "trialing" : STATUSES[state];
  // Stripe moves the period on whether or not its invoice is paid.
  const unpaidMs = state === "grace" || state === "on_hold" ? (transaction.until ?? 0) - transaction.at : 0;
  const created = account.subscriptions.get(id)?.created ?? now;
  const item = {
    id: `si_${id.slice(4)}`,
    object: "subscription_item",
    ...nulls("billing_thresholds current_trial tax_rates"),
    ...pricing(account, product, created),
    created,
    discounts: [],
    metadata: {},
    subscription: id,
    current_period_start: unixSeconds(unpaidMs > 0 ? (paidUntil ?? 0) : transaction.at),
    current_period_end: unixSeconds((paidUntil ?? 0) + unpaidMs),
  };
  return account.subscriptions.put({
    id,
    object: "subscription",
    created,
    billing_cycle_anchor: created,
    start_date: created,
    customer: `cus_${id.slice(4)}`,
    status,
    metadata: customerId === null ? {} : { customer_id: customerId },
    items: { object: "list", data: [item], has_more: false, url: `/v1/subscription_items?subscription=${id}` },
    cancel_at_period_end: !renews && status !== "canceled",
    ended_at: status === "canceled" ? now : null,
  });
}

function payInvoice(account: Account, { id, customer, metadata }: Subscription, { transaction }: StoreChange): void {
  const { amountMinor: amount, reason } = transaction;
  const start = stamp(account, "invoice", "in");
  const invoice: Invoice = account.invoices.put({
    ...start,
    id: transaction.id,
    status: "paid",
    amount_paid: amount,
    currency: "usd",
    billing_reason: BILLING_REASONS[reason],
    ...{ amount_due: amount, subtotal: amount, total: amount, customer },
    ...{ period_start: start.created, period_end: start.created },
    lines: { object: "list", data: [], has_more: false, url: `/v1/invoices/${transaction.id}/lines` },
    status_transitions: {
      ...nulls("marked_uncollectible_at voided_at"),
      finalized_at: start.created,
      paid_at: start.created,
    },
    parent: { type: "subscription_details", quote_details: null, subscription_details: { subscription: id, metadata } },
  });
  if (amount > 0) {
    const intent = newIntent(account, { ...PLAIN_TERMS, amount, currency: "usd" });
    tryToPay(account, intent, newMethod(account), "succeeded");
    account.invoicePayments.put({
      ...stamp(account, "invoice_payment", "inpay"),
      invoice: invoice.id,
      status: "paid",
      amount_paid: amount,
      amount_requested: amount,
      currency: "usd",
      status_transitions: { canceled_at: null, paid_at: start.created },
      payment: { type: "payment_intent", payment_intent: intent.id },
    });
  }
  announce(account, "invoice.paid", invoice);
}
