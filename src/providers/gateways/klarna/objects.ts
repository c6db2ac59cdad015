import { z } from "zod";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import { currencyCode } from "../../adapter-kit/settings.ts";
import { type Api, errorIn } from "./api.ts";

export const optionalTime = lenient(z.iso.datetime({ offset: true }).transform(Date.parse));

const amount = z.int().nonnegative();

const lines = z.array(z.object({ reference: optionalText, name: optionalText })).catch([]);

const capture = z.object({
  capture_id: text,
  captured_amount: amount,
  captured_at: optionalTime,
  reference: optionalText,
  order_lines: lines,
});

const refund = z.object({
  refund_id: text,
  refunded_amount: amount,
  refunded_at: optionalTime,
  reference: optionalText,
  order_lines: lines,
});

const order = z.object({
  order_id: text,
  status: text,
  fraud_status: text,
  order_amount: amount,
  original_order_amount: amount.nullish(),
  captured_amount: amount,
  refunded_amount: amount,
  remaining_authorized_amount: amount,
  purchase_currency: currencyCode,
  merchant_reference2: optionalText,
  klarna_reference: optionalText,
  expires_at: optionalTime,
  initial_payment_method: lenient(z.object({ type: text })),
  captures: z
    .array(capture)
    .nullish()
    .transform((list) => list ?? []),
  refunds: z
    .array(refund)
    .nullish()
    .transform((list) => list ?? []),
});

export type Capture = z.output<typeof capture>;
export type Refund = z.output<typeof refund>;
export type Order = z.output<typeof order>;

export function orderPath(orderId: string): string {
  return `/ordermanagement/v1/orders/${encodeURIComponent(orderId)}`;
}

/** Null only where Klarna itself says that there is no such order. */
export async function readOrder(api: Api, orderId: string): Promise<Order | null> {
  const response = await api.call("GET", orderPath(orderId));
  if (response.status === 404 && errorIn(response)?.error_code === "NO_SUCH_ORDER") return null;
  return api.dataOf(response, order);
}
