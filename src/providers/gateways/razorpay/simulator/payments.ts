import type { Money } from "../../../../platform/money/amounts.ts";
import type { NetworkRequest } from "../../../../platform/network.ts";
import { basisPoints, formPost, type PayOptions, type PayPage, type PayResult } from "../../../simulator-kit/index.ts";
import { addRefund } from "./reversals.ts";
import { newEntity, type Order, type Payment, type State } from "./state.ts";
import { orderView } from "./views.ts";
import { announce, hmac } from "./wire.ts";

/** Two percent, and 18% tax on that. The simulator takes any currency at par with the rupee. */
function feesOn(amount: number): { fee: number; tax: number } {
  const net = basisPoints(amount, 200);
  const tax = basisPoints(net, 1800);
  return { fee: net + tax, tax };
}

export function addOrder(
  state: State,
  facts: Pick<Order, "amount" | "currency" | "receipt" | "notes" | "mandate">,
): Order {
  return state.orders.put({ ...newEntity(state, "order"), status: "created", attempts: 0, ...facts });
}

export function takesTries(state: State, order: Order): boolean {
  return order.status !== "paid" && !state.payments.by("order", order.id).some(({ status }) => status === "authorized");
}

export function beginTry(state: State, order: Order, facts: Partial<Payment>): Payment {
  state.orders.update(order.id, { status: "attempted", attempts: order.attempts + 1 });
  return state.payments.put({
    ...newEntity(state, "pay"),
    orderId: order.id,
    amount: order.amount,
    surcharge: 0,
    currency: order.currency,
    status: "created",
    method: order.mandate ? "card" : state.quirks.method,
    email: order.page?.email ?? "buyer@example.com",
    refunded: 0,
    ...facts,
  });
}

export function fail(state: State, id: string, errorReason: string): void {
  const payment = state.payments.update(id, { status: "failed", errorReason });
  if (state.quirks.sendsFailures) announce(state, "payment.failed", payment);
}

function authorize(state: State, id: string): void {
  announce(state, "payment.authorized", state.payments.update(id, { status: "authorized" }));
}

/** The bank says yes, however late. */
export function succeed(state: State, id: string): void {
  authorize(state, id);
  capture(state, id);
}

function capture(state: State, id: string): void {
  const { orderId, amount, surcharge } = state.payments.require(id);
  const { status, mandate } = state.orders.require(orderId);
  if (status === "paid") {
    sendBack(state, id);
    return;
  }
  const payment = state.payments.update(id, {
    status: "captured",
    capture: { ...feesOn(amount - surcharge), feeShownAt: state.world.now() + state.world.faults.feeDelayMs },
    ...(mandate && { token: state.tokens.put({ ...newEntity(state, "token"), ...mandate, deleted: false }) }),
  });
  const order = state.orders.update(orderId, { status: "paid" });
  announce(state, "payment.captured", payment);
  announce(state, "order.paid", payment, { order: orderView(order) });
}

function sendBack(state: State, id: string): void {
  const payment = state.payments.require(id);
  if (payment.status === "authorized") addRefund(state, payment, { amount: payment.amount, status: "processed" });
}

function payOrder(state: State, order: Order, options: PayOptions = {}): PayResult | null {
  if (!takesTries(state, order)) return null;
  const { outcome = "succeeded", discountMinor = 0, currency = order.currency } = options;
  const { amountMinor = order.amount - discountMinor } = options;
  const offer = discountMinor > 0 && { offerId: newEntity(state, "offer").id };
  const surcharge = state.quirks.passesFeesOn ? feesOn(amountMinor).fee : 0;
  const { id } = beginTry(state, order, { amount: amountMinor + surcharge, surcharge, currency, ...offer });
  const back = (fields: Record<string, string>): NetworkRequest | null =>
    order.page ? formPost(order.page.callbackUrl, fields) : null;
  if (outcome === "declined") {
    fail(state, id, "payment_failed");
    const browserReturn = back({ "error[code]": "BAD_REQUEST_ERROR", "error[description]": "Payment failed" });
    return { paymentReference: null, browserReturn };
  }
  if (outcome === "succeeded") succeed(state, id);
  else {
    authorize(state, id);
    state.world.schedule(state.world.now() + state.quirks.lateWindowMs, () => sendBack(state, id));
  }
  const signature = hmac(state.keySecret, `${order.id}|${id}`);
  return {
    paymentReference: outcome === "succeeded" ? id : null,
    browserReturn: back({ razorpay_payment_id: id, razorpay_order_id: order.id, razorpay_signature: signature }),
  };
}

/** The order that a browser was shown, since a lost reply or a stranger can leave others under one receipt. */
function orderOf({ orders }: State, attemptId: string): Order | undefined {
  const candidates = orders.by("receipt", attemptId);
  return (
    candidates.find(({ page }) => page) ??
    candidates.findLast(({ notes }) => Object.keys(notes).length > 0) ??
    candidates[0]
  );
}

export function pay(state: State, attemptId: string, options?: PayOptions): PayResult | null {
  const order = orderOf(state, attemptId);
  return order ? payOrder(state, order, options) : null;
}

/** Ends an authorisation. With none waiting, `succeeded` is the bank's late yes to the last try that failed. */
export function clear(state: State, attemptId: string, outcome: "succeeded" | "failed"): void {
  const tries = state.payments.by("order", orderOf(state, attemptId)?.id ?? "");
  const waiting = tries.find(({ status }) => status === "authorized");
  const failed = tries.findLast(({ status }) => status === "failed");
  if (waiting) (outcome === "succeeded" ? capture : sendBack)(state, waiting.id);
  else if (failed && outcome === "succeeded" && state.world.now() - failed.createdAt <= state.quirks.lateWindowMs) {
    succeed(state, failed.id);
  }
}

export function payElsewhere(
  state: State,
  { amountMinor, currency, attemptId }: Money & { attemptId?: string },
): string {
  const order = addOrder(state, { amount: amountMinor, currency, receipt: attemptId ?? null, notes: {} });
  const { id } = beginTry(state, order, {});
  succeed(state, id);
  return id;
}

export function payPage(state: State, orderId: string): PayPage | null {
  const order = state.orders.get(orderId);
  if (!order) return null;
  return {
    amountMinor: order.amount,
    currency: order.currency,
    description: order.page?.description ?? order.id,
    payable: takesTries(state, order),
    backUrl: order.page?.cancelUrl ?? null,
    pay: (options) => payOrder(state, order, options),
  };
}
