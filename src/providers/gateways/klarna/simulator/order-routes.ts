import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { isoTime } from "../../../../platform/time.ts";
import { type Call, json, type Route, readJson, readRoute, totalOf, type View } from "../../../simulator-kit/index.ts";
import { addCapture, addRefund, credited, end, remaining, statusOf } from "./orders.ts";
import { line, type Order, refuse, type State, text } from "./state.ts";

export const ORDERS = "/ordermanagement/v1/orders";

const amount = z.int().positive().max(100_000_000);
const movement = { reference: text.optional(), order_lines: z.array(line).max(1000).default([]) };
const newCapture = z.object({ ...movement, captured_amount: amount });
const newRefund = z.object({ ...movement, refunded_amount: amount });

export const NO_CONTENT: NetworkResponse = { status: 204, headers: {}, body: "" };

export function orderRoutes(state: State): Route[] {
  const find = (orders: View<Order, "attempt">, { params: { id = "" } }: Call): Order => {
    if (!z.guid().safeParse(id).success) refuse(state, 400, "INVALID_ORDER_ID", "The order id is not a UUID.");
    return orders.get(id) ?? refuse(state, 404, "NO_SUCH_ORDER", `Order ${id} cannot be found.`);
  };
  const operation = (
    name: string,
    answer: (order: Order, body: string) => NetworkResponse | null,
    code: string,
  ): Route => ({
    method: "POST",
    path: `${ORDERS}/:id/${name}`,
    kind: "money",
    answer: (call) =>
      answer(find(state.orders, call), call.body) ??
      refuse(state, 403, code, "The order's state or sums don't allow this."),
  });
  const created = (order: Order, kind: string, id: string): NetworkResponse => {
    const location = `${state.world.url}${ORDERS}/${order.id}/${kind}s/${id}`;
    return { status: 201, headers: { [`${kind}-id`]: id, location }, body: "" };
  };
  const capture = (order: Order, body: string): NetworkResponse | null => {
    const { captured_amount, reference, order_lines } = readJson(body, newCapture);
    const made = addCapture(state, order, { amount: captured_amount, reference, lines: order_lines });
    return made && created(order, "capture", made.id);
  };
  const refund = (order: Order, body: string): NetworkResponse | null => {
    const { refunded_amount, reference, order_lines } = readJson(body, newRefund);
    const made = addRefund(state, order, { amount: refunded_amount, reference, lines: order_lines });
    return made && created(order, "refund", made.id);
  };
  const ending = (how: "cancelled" | "released") => (order: Order) => (end(state, order, how) ? NO_CONTENT : null);
  return [
    readRoute(`${ORDERS}/:id`, (call) => json(shown(state, find(state.orders.lagged, call)))),
    operation("captures", capture, "CAPTURE_NOT_ALLOWED"),
    operation("refunds", refund, "REFUND_NOT_ALLOWED"),
    operation("cancel", ending("cancelled"), "CANCEL_NOT_ALLOWED"),
    operation("release-remaining-authorization", ending("released"), "NOT_ALLOWED"),
  ];
}

function shown(state: State, order: Order): object {
  return {
    ...order.purchase,
    order_id: order.id,
    status: statusOf(state, order),
    fraud_status: order.fraud,
    original_order_amount: order.purchase.order_amount,
    captured_amount: totalOf(order.captures),
    refunded_amount: totalOf(order.refunds),
    remaining_authorized_amount: remaining(state, order),
    klarna_reference: order.id.slice(0, 8).toUpperCase(),
    created_at: isoTime(order.createdAt),
    expires_at: isoTime(order.expiresAt),
    initial_payment_method: { type: "INVOICE", description: "Pay later" },
    captures: order.captures.map((capture) => ({
      capture_id: capture.id,
      captured_amount: capture.amount,
      captured_at: isoTime(capture.at),
      refunded_amount: credited(order, capture),
      reference: capture.reference,
      order_lines: capture.lines,
    })),
    refunds: order.refunds.map((refund) => ({
      refund_id: refund.id,
      refunded_amount: refund.amount,
      refunded_at: isoTime(refund.at),
      reference: refund.reference,
      order_lines: refund.lines,
    })),
  };
}
