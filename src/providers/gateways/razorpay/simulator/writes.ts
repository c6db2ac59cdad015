import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import {
  BadInput,
  type Call,
  json,
  type Route,
  readForm,
  readJson,
  redirect,
  routeTable,
} from "../../../simulator-kit/index.ts";
import { addOrder, beginTry, fail, succeed, takesTries } from "./payments.ts";
import { addRefund, refundObstacle } from "./reversals.ts";
import { newEntity, type State, type Token } from "./state.ts";
import { head, orderView, refundView } from "./views.ts";
import { existing, hmac } from "./wire.ts";

/** Razorpay counts bytes, and fails on a character that takes four. */
const shortText = z
  .string()
  .refine((text) => Buffer.byteLength(text) <= 255, "the length must be no more than 255")
  .refine((text) => [...text].length === text.length, "contains invalid characters");
const notes = z
  .record(z.string(), z.union([shortText, z.number()]))
  .refine((pairs) => Object.keys(pairs).length <= 15, "may hold at most 15 pairs")
  .default({});
const receipt = z.string().max(40).nullable().default(null);
const money = { amount: z.int().positive(), currency: z.string().regex(/^[A-Z]{3}$/) };
const minutes = z.int().min(12).max(7200);
const speed = z.enum(["normal", "optimum"]);
const webUrl = z.url({ protocol: /^https?$/ });

const newOrder = z.strictObject({
  ...money,
  receipt,
  notes,
  payment_capture: z.literal(true).optional(),
  payment: z
    .strictObject({
      capture: z.literal("automatic"),
      capture_options: z.strictObject({
        automatic_expiry_period: minutes,
        manual_expiry_period: minutes,
        refund_speed: speed,
      }),
    })
    .optional(),
  customer_id: z.string().default(""),
  method: z.literal("card").optional(),
  token: z
    .strictObject({
      max_amount: z.int().min(100).max(1_500_000),
      expire_at: z.int(),
      frequency: z.enum(["weekly", "monthly", "yearly", "as_presented"]),
    })
    .optional(),
});

const hostedForm = z.object({
  key_id: z.string(),
  order_id: z.string(),
  amount: z.coerce.number(),
  currency: z.string(),
  name: shortText.min(1),
  description: shortText.optional(),
  prefill: z.object({ email: z.string().optional() }).optional(),
  callback_url: webUrl,
  cancel_url: webUrl.nullable().default(null),
});

const newRefund = z.strictObject({ amount: z.int().optional(), speed: speed.optional(), receipt, notes });

const newCustomer = z.strictObject({
  name: z.string().optional(),
  email: z.string().nullable().default(null),
  contact: z.string().optional(),
  fail_existing: z.enum(["0", "1"]).default("1"),
  notes,
});

const newDebit = z.strictObject({
  ...money,
  email: z.string(),
  contact: z.string(),
  order_id: z.string(),
  customer_id: z.string(),
  token: z.string(),
  recurring: z.literal(true),
});

const DECLINE_REASONS = {
  declined: "insufficient_funds",
  declined_for_good: "card_expired",
  needs_buyer: "authentication_failed",
};
const AMOUNT_DIFFERS = "Your payment amount is different from your order amount.";

function createOrder(state: State, { body }: Call): NetworkResponse {
  const { amount, currency, receipt, notes, token, customer_id } = readJson(body, newOrder);
  if (currency === "INR" && amount < 100) throw new BadInput("The amount must be at least INR 1.00", "amount");
  if (/BHD|IQD|JOD|KWD|OMR|TND/.test(currency) && amount % 10 !== 0)
    throw new BadInput("The last digit must be 0.", "amount");
  if (state.quirks.uniqueReceipts && receipt !== null && state.orders.by("receipt", receipt).length > 0) {
    throw new BadInput("Order receipt should be unique.", "receipt");
  }
  const mandate = token && { customerId: existing(state.customers.get(customer_id)).id, maxAmount: token.max_amount };
  return json(orderView(addOrder(state, { amount, currency, receipt, notes, mandate })));
}

function openHostedPage(state: State, { body }: Call): NetworkResponse {
  const form = readForm(body, hostedForm);
  if (form.key_id !== state.keyId) throw new BadInput("The api key provided is invalid");
  const { id, amount, currency } = existing(state.orders.get(form.order_id));
  if (form.amount !== amount || form.currency !== currency) throw new BadInput(AMOUNT_DIFFERS);
  const { callback_url: callbackUrl, cancel_url: cancelUrl } = form;
  state.orders.update(id, {
    page: { description: form.description || form.name, email: form.prefill?.email, callbackUrl, cancelUrl },
  });
  return redirect(state.world.payPageUrl(id));
}

function createRefund(state: State, { body, params, headers }: Call): NetworkResponse {
  const key = headers["x-refund-idempotency"];
  if (key !== undefined && !/^[\w-]{10,}$/.test(key)) throw new BadInput("The key must have 10 characters or more.");
  const payment = existing(state.payments.get(params.id ?? ""));
  const { amount = payment.amount - payment.refunded, receipt, notes } = readJson(body, newRefund);
  const obstacle = refundObstacle(state, payment, amount);
  if (obstacle) throw new BadInput(obstacle);
  return json(refundView(addRefund(state, payment, { amount, receipt, notes })));
}

function createCustomer(state: State, { body }: Call): NetworkResponse {
  const { email, fail_existing } = readJson(body, newCustomer);
  const [known] = email === null ? [] : state.customers.by("email", email);
  if (known && fail_existing === "1") throw new BadInput("Customer already exists for the merchant");
  return json({ ...head(known ?? state.customers.put({ ...newEntity(state, "cust"), email }), "customer"), email });
}

export function tokenOf(state: State, customerId = "", tokenId = ""): Token {
  const token = state.tokens.get(tokenId);
  return existing(token?.customerId === customerId && !token.deleted ? token : undefined);
}

function deleteToken(state: State, { params }: Call): NetworkResponse {
  state.tokens.update(tokenOf(state, params.id, params.token).id, { deleted: true });
  return json({ deleted: true });
}

function debit(state: State, { body }: Call): NetworkResponse {
  const { world, quirks } = state;
  const asked = readJson(body, newDebit);
  const token = tokenOf(state, asked.customer_id, asked.token);
  const order = existing(state.orders.get(asked.order_id));
  if (asked.amount !== order.amount || asked.currency !== order.currency) throw new BadInput(AMOUNT_DIFFERS);
  if (asked.amount > token.maxAmount) throw new BadInput("Payment amount exceeds the maximum amount allowed.");
  if (!takesTries(state, order)) throw new BadInput("This order is already paid.");
  const { id } = beginTry(state, order, { method: "card", email: asked.email, token });
  const outcome = world.cardOutcome(order.receipt ?? "");
  world.schedule(world.now() + quirks.debitDelayMs, () =>
    outcome === "succeeded" ? succeed(state, id) : fail(state, id, DECLINE_REASONS[outcome]),
  );
  const signature = hmac(state.keySecret, `${order.id}|${id}`);
  return json({ razorpay_payment_id: id, razorpay_order_id: order.id, razorpay_signature: signature });
}

export function writeRoutes(state: State): Route[] {
  return routeTable(state, [
    ["POST", "/v1/orders", "write", createOrder],
    ["POST", "/v1/checkout/embedded", "page", openHostedPage],
    ["POST", "/v1/payments/create/recurring", "money", debit],
    ["POST", "/v1/payments/:id/refund", "money", createRefund],
    ["POST", "/v1/customers", "write", createCustomer],
    ["DELETE", "/v1/customers/:id/tokens/:token", "write", deleteToken],
  ]);
}
