import { z } from "zod";
import { sumOf } from "../../../../platform/money/amounts.ts";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { HOUR, isoTime } from "../../../../platform/time.ts";
import {
  BadInput,
  browserGet,
  json,
  type PayOptions,
  type PayResult,
  type Route,
  readJson,
} from "../../../simulator-kit/index.ts";
import { referenceOf } from "./books.ts";
import { NO_CONTENT } from "./order-routes.ts";
import { addCapture, placeOrder } from "./orders.ts";
import { errorAnswer, line, newId, type Session, type State, text } from "./state.ts";

const PAYMENT_SESSIONS = "/payments/v1/sessions";
const SESSIONS = "/hpp/v1/sessions";
const PAYMENT_SESSION_MS = 48 * HOUR;

const newPurchase = z
  .object({
    purchase_country: z.string(),
    purchase_currency: z.string(),
    order_amount: z.int().positive(),
    order_lines: z.array(line).min(1).max(1000),
    merchant_reference1: text.optional(),
    merchant_reference2: text.optional(),
  })
  .refine(({ order_amount, order_lines }) => order_amount === sumOf(order_lines, (each) => each.total_amount), {
    path: ["order_lines"],
    error: "must add up to order_amount",
  });

const newSession = z.object({
  payment_session_url: z.url(),
  merchant_urls: z.object({ success: z.url(), failure: z.url(), back: z.url() }).partial().default({}),
  options: z
    .object({ place_order_mode: z.enum(["NONE", "PLACE_ORDER", "CAPTURE_ORDER"]).default("NONE") })
    .prefault({}),
});

export function sessionRoutes(state: State): Route[] {
  const read: Route["answer"] = ({ params }) => {
    const session = state.sessions.lagged.get(params.id ?? "");
    if (!session || hasExpired(state, session)) return pageError(state, 404);
    const { id: session_id, status, orderId: order_id, authorizationToken: authorization_token } = session;
    const times = { updated_at: isoTime(session.updatedAt), expires_at: isoTime(session.expiresAt) };
    return json({ session_id, status, order_id, authorization_token, ...times });
  };
  const disable: Route["answer"] = ({ params }) => {
    const session = state.sessions.get(params.id ?? "");
    if (!session || hasExpired(state, session)) return pageError(state, 404);
    if (session.status === "COMPLETED") return pageError(state, 400);
    state.sessions.update(session.id, { status: "DISABLED", updatedAt: state.world.now() });
    return NO_CONTENT;
  };
  return [
    { method: "POST", path: PAYMENT_SESSIONS, kind: "write", answer: ({ body }) => createPaymentSession(state, body) },
    { method: "POST", path: SESSIONS, kind: "write", answer: ({ body }) => createSession(state, body) },
    { method: "GET", path: `${SESSIONS}/:id`, kind: "read", answer: read },
    { method: "DELETE", path: `${SESSIONS}/:id`, kind: "write", answer: disable },
  ];
}

function hasExpired({ world }: State, { expiresAt }: { expiresAt: number }): boolean {
  return world.now() >= expiresAt;
}

function pageError(state: State, status: 400 | 404): NetworkResponse {
  if (!state.quirks.pageErrorBodies) return { status, headers: {}, body: "" };
  return errorAnswer(state, status, status === 404 ? "NOT_FOUND" : "BAD_REQUEST", "The session is not open.");
}

function createPaymentSession(state: State, body: string): NetworkResponse {
  const { world, market } = state;
  const purchase = readJson(body, newPurchase);
  if (purchase.purchase_country !== market.country || purchase.purchase_currency !== market.currency) {
    throw new BadInput("Bad value: purchase_currency", "purchase_currency");
  }
  const { id } = state.paymentSessions.put({ id: newId(state), purchase, expiresAt: world.now() + PAYMENT_SESSION_MS });
  return json({ session_id: id, client_token: world.random(40), payment_method_categories: [] });
}

function createSession(state: State, body: string): NetworkResponse {
  const { world } = state;
  const { payment_session_url, merchant_urls: urls, options } = readJson(body, newSession);
  const payment = state.paymentSessions.get(payment_session_url.split(`${PAYMENT_SESSIONS}/`)[1] ?? "");
  if (!payment || hasExpired(state, payment)) return pageError(state, 404);
  const { id, expiresAt } = state.sessions.put({
    id: newId(state),
    purchase: payment.purchase,
    status: "WAITING",
    placeOrderMode: options.place_order_mode,
    urls,
    updatedAt: world.now(),
    expiresAt: payment.expiresAt - HOUR,
  });
  const addresses = { redirect_url: world.payPageUrl(id), session_url: `${world.url}${SESSIONS}/${id}` };
  return json({ session_id: id, ...addresses, expires_at: isoTime(expiresAt) }, 201);
}

export function isPayable(state: State, session: Session): boolean {
  return (session.status === "WAITING" || session.status === "FAILED") && !hasExpired(state, session);
}

/** A `slow` purchase is placed as an order that awaits Klarna's fraud review. */
export function pay(state: State, session: Session | undefined, options: PayOptions = {}): PayResult | null {
  if (!session || !isPayable(state, session)) return null;
  const { purchase, placeOrderMode, urls } = session;
  const { outcome, amountMinor = purchase.order_amount, currency = purchase.purchase_currency } = options;
  const leave = (url: string | undefined, change: Partial<Session>): PayResult => {
    const { id, orderId = "" } = state.sessions.update(session.id, { ...change, updatedAt: state.world.now() });
    const filled = url?.replaceAll("{{session_id}}", id).replaceAll("{{order_id}}", orderId);
    return { paymentReference: null, browserReturn: filled ? browserGet(filled) : null };
  };
  if (outcome === "declined") return leave(urls.failure, { status: "FAILED" });
  if (placeOrderMode === "NONE") return leave(urls.success, { status: "COMPLETED", authorizationToken: newId(state) });

  const bought = { ...purchase, order_amount: amountMinor, purchase_currency: currency };
  const order = placeOrder(state, bought, outcome === "slow" ? "PENDING" : "ACCEPTED");
  const capture = placeOrderMode === "CAPTURE_ORDER" && addCapture(state, order, { amount: amountMinor, lines: [] });
  const paymentReference = capture ? referenceOf(order, capture) : null;
  return { ...leave(urls.success, { status: "COMPLETED", orderId: order.id }), paymentReference };
}
