import { z } from "zod";
import { isCurrency } from "../../../platform/money/currencies.ts";
import { parseJson } from "../../contract/provider-error.ts";

/** Paystack's ids may use all of 64 bits, which `JSON.parse` would round. Long ones are read as text. */
export function parseBody(text: string): unknown {
  return parseJson(text.replace(/("(?:id|transaction|dispute)":\s*)(\d{16,})(?=\s*[,}])/g, '$1"$2"'));
}

/** For what decides no sum: a missing or odd value is null, and spoils nothing around it. */
export function lenient<Value>(schema: z.ZodType<Value>): z.ZodType<Value | null> {
  return schema.nullable().default(null).catch(null);
}

export const text = z.string().min(1);
export const mode = lenient(z.enum(["test", "live"]));
export const objectId = z.union([z.int().transform(String), text]);

const digits = z.string().regex(/^\d{1,15}$/);
const count = z.union([z.int().nonnegative(), digits.transform(Number)]);
const currency = z.string().toUpperCase().refine(isCurrency, "not an ISO 4217 currency");
const time = lenient(z.string().transform(Date.parse).refine(Number.isFinite));
const flag = lenient(z.union([z.boolean(), count.transform(Boolean)]));

/** Another object, given whole or by its id. */
const link = z.union([
  objectId.transform((id) => ({ id, reference: null })),
  z.object({ id: objectId, reference: lenient(text) }),
]);

const authorization = z.object({
  authorization_code: lenient(text),
  brand: lenient(text),
  card_type: lenient(text),
  last4: lenient(z.string().regex(/^\d{4}$/)),
  exp_month: lenient(count),
  exp_year: lenient(count),
  reusable: flag,
  signature: lenient(text),
});

const history = z.array(z.object({ type: lenient(text), message: lenient(text), time: lenient(count) }));

export const transaction = z.object({
  id: objectId,
  reference: text,
  status: text,
  domain: mode,
  amount: count,
  requested_amount: count.nullish(),
  currency,
  fees: lenient(count),
  channel: lenient(text),
  gateway_response: lenient(text),
  paid_at: time,
  paidAt: time,
  created_at: time,
  createdAt: time,
  transaction_date: time,
  metadata: z.unknown().optional(),
  plan: lenient(z.union([text, z.object({ plan_code: text })])),
  log: lenient(z.object({ start_time: lenient(count), history })),
  authorization: lenient(authorization),
  customer: lenient(z.object({ email: text })),
});
export type Transaction = z.output<typeof transaction>;

export const refund = z.object({
  id: objectId,
  transaction: link,
  transaction_reference: lenient(text),
  dispute: lenient(link),
  reference: lenient(text),
  merchant_note: lenient(text),
  status: text,
  amount: count,
  currency: lenient(currency),
  createdAt: time,
  created_at: time,
});
export type Refund = z.output<typeof refund>;

export const dispute = z.object({
  id: objectId,
  transaction: link,
  status: text,
  resolution: lenient(text),
  refund_amount: lenient(count),
  category: lenient(text),
  dueAt: time,
  createdAt: time,
  created_at: time,
});
export type Dispute = z.output<typeof dispute>;

export const paging = z.union([
  z.object({ next: text }),
  z.object({ page: count, pageCount: count }),
  z.object({ next: z.null() }),
]);
