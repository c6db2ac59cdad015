import { z } from "zod";
import { optionalText } from "../../adapter-kit/fields.ts";
import { allRows, distinctById } from "../../adapter-kit/paging.ts";
import type { Query } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { PaymentSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { type Api, path } from "./api.ts";
import { readCard } from "./cards.ts";
import { disputeSnapshot, disputesSince } from "./disputes.ts";
import * as objects from "./objects.ts";
import { hasAllPayments, isFor, ordersOf, readOrder } from "./orders.ts";
import { refundSnapshot, refundsOf } from "./refunds.ts";
import { isCaptured, showsRefunds, snapshotOf } from "./snapshots.ts";

interface Found {
  order: objects.Order | null;
  payments: objects.Payment[];
}

const invoice = z.object({ subscription_id: optionalText });

/** One call where the attempt is known, unless there may be refunds or disputes, or a card was saved. */
export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const found = await find(api, query);
  if (!found) return null;
  const { attempt } = query;
  // Without the order, only our attempt tells the price from a fee that was passed on.
  const ours = attempt?.checkoutId && attempt.checkoutId === found.payments[0]?.order_id;
  const ordered = found.order ?? (ours ? { amount: attempt.amountMinor, currency: attempt.currency } : null);
  const snapshot = snapshotOf(found.order, found.payments, ordered);
  for (const payment of found.payments) {
    const captured = snapshot.payments.find(({ reference }) => reference === payment.id);
    if (!captured) continue;
    if (query.thorough || showsRefunds(payment))
      snapshot.oddities?.push(...(await readReversals(api, payment, captured)));
    const card = isFor(found.order, "mandate") && (await readCard(api, payment));
    if (card) snapshot.card = card;
    const billed = payment.invoice_id ? await api.find(path`/invoices/${payment.invoice_id}`, invoice) : null;
    if (billed?.subscription_id) snapshot.renewal = true;
  }
  return snapshot;
}

/** The list gives an order with its payments at once. It may lag, so what it lacks is fetched by id. */
async function find(api: Api, query: Query): Promise<Found | null> {
  const { paymentReference, attempt, thorough } = query;
  const attemptId = query.attemptId ?? attempt?.id;
  const listed = attemptId ? await ordersOf(api, attemptId) : [];
  let order = listed.find(({ payments }) => payments.some(({ id }) => id === paymentReference));
  if (paymentReference && !order) {
    const payment = await findPayment(api, paymentReference);
    if (payment)
      return payment.order_id ? fetchOrder(api, payment.order_id, payment) : { order: null, payments: [payment] };
  }
  const checkoutId = query.checkoutId ?? attempt?.checkoutId;
  order ??= checkoutId ? listed.find(({ id }) => id === checkoutId) : mostAdvanced(listed);
  if (order && hasAllPayments(order) && !(thorough && order.status !== "paid"))
    return { order, payments: order.payments };
  const orderId = order?.id ?? checkoutId;
  return orderId ? fetchOrder(api, orderId) : null;
}

/** A lost reply can leave a spare order under the same receipt. */
function mostAdvanced(orders: objects.Order[]): objects.Order | undefined {
  return orders.find(({ status }) => status === "paid") ?? orders.find(({ attempts }) => attempts > 0) ?? orders[0];
}

function findPayment(api: Api, id: string): Promise<objects.Payment | null> {
  return api.find(path`/payments/${id}?expand[]=card`, objects.payment);
}

async function fetchOrder(api: Api, orderId: string, known?: objects.Payment): Promise<Found | null> {
  const order = await readOrder(api, orderId);
  if (!order) return null;
  const payments = known ? [known] : [];
  if (order === "too old") {
    if (known) return { order: null, payments };
    throw new ProviderError("rejected", `Razorpay no longer shows ${orderId}, which is over 180 days old.`);
  }
  for (const payment of await api.get(path`/orders/${orderId}/payments`, objects.collection(objects.payment))) {
    if (payment.id === known?.id) continue;
    const lacksCard = isCaptured(payment) && !payment.card && ["card", "emi"].includes(payment.method ?? "");
    payments.push((lacksCard && (await findPayment(api, payment.id))) || payment);
  }
  return { order, payments };
}

/** Adds the payment's refunds and disputes, and gives any oddities. */
async function readReversals(api: Api, payment: objects.Payment, captured: PaymentSnapshot): Promise<string[]> {
  const refunds = await refundsOf(api, payment.id);
  const disputes = distinctById(await allRows(disputesSince(api, payment.created_at))).filter(
    (row) => row.payment_id === payment.id,
  );
  captured.refunds = refunds.map(refundSnapshot);
  captured.disputes = disputes.map((row) => disputeSnapshot(row, payment));

  const oddities: string[] = [];
  if (showsRefunds(payment) && refunds.length + disputes.length === 0) {
    oddities.push(`Razorpay gave back money of ${payment.id} but lists no cause. Check it in Razorpay's dashboard.`);
  }
  for (const { id, currency } of disputes) {
    if (currency !== payment.currency)
      oddities.push(`Dispute ${id} is in ${currency}, so all of ${payment.id} counts as disputed.`);
  }
  return oddities;
}
