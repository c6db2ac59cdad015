import { z } from "zod";
import { lenient, optionalText, parsedTime, text } from "../../adapter-kit/fields.ts";
import { currencyCode } from "../../adapter-kit/settings.ts";
import { parseJson } from "../../contract/provider-error.ts";

/** Paystack's ids may use all of 64 bits, which `JSON.parse` would round. Long ones are read as text. */
export function parseBody(text: string): unknown {
  return parseJson(text.replace(/("(?:id|transaction|dispute)":\s*)(\d{16,})(?=\s*[,}])/g, '$1"$2"'));
}

export const mode = lenient(z.enum(["test", "live"]));
export const objectId = z.union([z.int().transform(String), text]);

const digits = z.string().regex(/^\d{1,15}$/);
const count = z.union([z.int().nonnegative(), digits.transform(Number)]);
const time = lenient(parsedTime);
const flag = lenient(z.union([z.boolean(), count.transform(Boolean)]));

/** Another object, given whole or by its id. */
const link = z.union([
  objectId.transform((id) => ({ id, reference: null })),
  z.object({ id: objectId, reference: optionalText }),
]);

const authorization = z.object({
  authorization_code: optionalText,
  brand: optionalText,
  card_type: optionalText,
  last4: lenient(z.string().regex(/^\d{4}$/)),
  exp_month: lenient(count),
  exp_year: lenient(count),
  reusable: flag,
  signature: optionalText,
});

const history = z.array(z.object({ type: optionalText, message: optionalText, time: lenient(count) }));

export const transaction = z.object({
  id: objectId,
  reference: text,
  status: text,
  domain: mode,
  amount: count,
  requested_amount: count.nullish(),
  currency: currencyCode,
  fees: lenient(count),
  channel: optionalText,
  gateway_response: optionalText,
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
  transaction_reference: optionalText,
  dispute: lenient(link),
  reference: optionalText,
  merchant_note: optionalText,
  status: text,
  amount: count,
  currency: lenient(currencyCode),
  createdAt: time,
  created_at: time,
});
export type Refund = z.output<typeof refund>;

export const dispute = z.object({
  id: objectId,
  transaction: link,
  status: text,
  resolution: optionalText,
  refund_amount: lenient(count),
  category: optionalText,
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
