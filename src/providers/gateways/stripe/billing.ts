import { entitlementsFor, type ProductEntitlements } from "../../adapter-kit/stores.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PurchaseSubject } from "../../contract/messages.ts";
import type {
  PurchaseQuery,
  PurchaseSnapshot,
  PurchaseState,
  Purchases,
  TransactionSnapshot,
} from "../../contract/purchases.ts";
import { type Api, type Connect, nullIfMissing, nullWhen, pathOf } from "./api.ts";
import { createdIn } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import * as objects from "./objects.ts";
import { type Invoice, instantOf, type Subscription, subscriptionOf, unknownStatus } from "./objects.ts";

const STATES = new Map<string, PurchaseState>([
  ["incomplete", "pending"],
  ["incomplete_expired", "expired"],
  ["trialing", "active"],
  ["active", "active"],
  // Stripe is still trying. The account's own retry settings say when that ends.
  ["past_due", "grace"],
  ["unpaid", "on_hold"],
  ["paused", "on_hold"],
  ["canceled", "expired"],
]);

/** An account that doesn't use Billing may have a restricted key that can't read it. */
const nullIfBillingHidden = nullWhen(({ status }) => status === 403 || status === 404);

/** Stripe Billing. The shop makes the subscriptions, and Stripe renews them. */
export function stripeBilling(connect: Connect, entitlements: ProductEntitlements): Purchases {
  return {
    indicative: false,
    relays: false,
    allowSandbox: false,
    lookUp: (query, io) => lookUpSubscription(connect(io), query, entitlements),
    readProof: ({ proof }) =>
      proof && /^sub_\w+$/.test(proof) ? { reference: proof } : "it must be a subscription's id, starting sub_",
    listChanged: (window, io) => listChanged(connect(io), window),
  };
}

async function lookUpSubscription(
  api: Api,
  query: PurchaseQuery,
  names: ProductEntitlements,
): Promise<PurchaseSnapshot[]> {
  let id = query.reference;
  // A thin event gives only its invoice's id.
  if (id?.startsWith("in_"))
    id = subscriptionOf(await api.get(objects.invoice, pathOf("invoices", id)).catch(nullIfMissing));
  const subscription = id && (await api.get(objects.subscription, pathOf("subscriptions", id)).catch(nullIfMissing));
  if (!subscription) return [];
  const transactions: TransactionSnapshot[] = [];
  // Once a payment is booked, its refunds and disputes are followed as any other's are.
  for (const invoice of await api.all(objects.invoice, "invoices", { subscription: subscription.id, status: "paid" }))
    if (!query.known?.transactionIds.includes(invoice.id)) transactions.push(...(await transactionsOf(api, invoice)));
  return [subscriptionSnapshot(subscription, transactions, names)];
}

/** One for an invoice, unless it was paid in parts. One that Stripe took no money for is a free period. */
async function transactionsOf(api: Api, invoice: Invoice): Promise<TransactionSnapshot[]> {
  const at = instantOf(invoice.status_transitions?.paid_at ?? invoice.created) ?? api.io.now();
  const free = { id: invoice.id, at, price: { amountMinor: 0, currency: invoice.currency?.toUpperCase() ?? "USD" } };
  if (invoice.amount_paid === 0) return [free];
  const parts = await api.all(objects.invoicePayment, "invoice_payments", { invoice: invoice.id, status: "paid" });
  const references = parts.flatMap(({ payment }) => payment.payment_intent ?? payment.charge ?? []);
  if (references.length === 0) return [parts.length > 0 ? free : { ...free, price: null }];
  const transactions: TransactionSnapshot[] = [];
  for (const [place, paymentReference] of references.entries()) {
    const query = { paymentReference, attempt: null, thorough: false, deliveries: async (): Promise<Buffer[]> => [] };
    const [payment] = (await lookUp(api, query))?.payments ?? [];
    if (!payment) return [{ ...free, price: null }];
    transactions.push({
      id: place === 0 ? invoice.id : `${invoice.id} ${paymentReference}`,
      at,
      price: payment,
      payment,
    });
  }
  return transactions;
}

function subscriptionSnapshot(
  subscription: Subscription,
  transactions: TransactionSnapshot[],
  names: ProductEntitlements,
): PurchaseSnapshot {
  const { id, status, livemode, metadata, items, cancel_at, cancel_at_period_end, ended_at } = subscription;
  const state = STATES.get(status);
  const products = items.data.flatMap(({ price }) => price?.product ?? []);
  const periodEnd = Math.max(0, ...items.data.map((item) => item.current_period_end ?? 0));
  const endsAt = ended_at ?? Math.min(periodEnd, cancel_at ?? Infinity);
  const named = metadata?.entitlement?.split(",").flatMap((name) => name.trim() || []);
  return {
    reference: id,
    store: "stripe",
    kind: "subscription",
    productId: products.join(", ") || id,
    state: state ?? "on_hold",
    environment: livemode ? "live" : "test",
    customerId: metadata?.customer_id ?? null,
    entitlements: named ?? [...new Set(products.flatMap((product) => entitlementsFor(names, product)))],
    accessUntil: instantOf(endsAt) ?? 0,
    renews: state !== "expired" && !cancel_at_period_end && (cancel_at ?? Infinity) > periodEnd,
    transactions,
    oddities: state ? [] : [unknownStatus(subscription)],
  };
}

/** Only subscriptions that name a customer of ours, since another system may share the account. */
async function* listChanged(api: Api, window: Window): AsyncIterable<PurchaseSubject[]> {
  try {
    for await (const page of api.pages(objects.invoice, "invoices", createdIn(window))) {
      const ours = page.filter(({ parent }) => parent?.subscription_details?.metadata?.customer_id);
      yield ours.map((invoice) => ({ reference: subscriptionOf(invoice) }));
    }
  } catch (error) {
    nullIfBillingHidden(error);
  }
}
