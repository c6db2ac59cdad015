import { z } from "zod";
import { SECOND } from "../../../platform/time.ts";
import { isTaken } from "./amounts.ts";

export const text = z.string().min(1);
/** Razorpay writes "none" as null, as "" or by leaving the field out. */
export const word = text.nullable().catch(null);

const amount = z.int().nonnegative();
const currency = z.string().toUpperCase().refine(isTaken, "not a currency that Razorpay takes");
const time = z.int().transform((seconds) => seconds * SECOND);
/** Some events give it as "1". */
export const flag = z.union([z.boolean(), z.stringbool()]).nullable().catch(null);
/** Empty notes are `[]` or null. */
const notes = z.record(z.string(), z.unknown()).catch({});

/** Null unless it could be one of our attempt or operation ids. */
export const ourId = z
  .string()
  .regex(/^[a-z0-9-]{1,40}$/)
  .nullable()
  .catch(null);

export function collection<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.object({ items: z.array(item) }).transform(({ items }) => items);
}

const card = z
  .object({
    network: word.transform((network) => (network === "Unknown" ? null : (network?.toLowerCase() ?? null))),
    last4: word,
    expiry_month: z.int().nullable().catch(null),
    expiry_year: z.int().nullable().catch(null),
  })
  .nullable()
  .catch(null);

/** Its own notes are never read, since a browser can set them. */
export const payment = z.object({
  id: text,
  order_id: word,
  invoice_id: word,
  offer_id: word,
  status: text,
  captured: flag,
  amount,
  currency,
  base_currency: currency.nullable().catch(null),
  amount_refunded: amount.catch(0),
  refund_status: word,
  fee: amount.nullable().catch(null),
  method: word,
  card,
  bank: word,
  wallet: word,
  email: word,
  contact: word,
  customer_id: word,
  token_id: word,
  acquirer_data: z.object({ rrn: word }).nullable().catch(null),
  error_code: word,
  error_reason: word,
  error_source: word,
  error_description: word,
  created_at: time,
});
export type Payment = z.output<typeof payment>;

export const order = z.object({
  id: text,
  receipt: ourId,
  status: text,
  amount,
  currency,
  attempts: amount.catch(0),
  offer_id: word,
  offers: z.array(z.unknown()).catch([]),
  notes,
  /** Empty unless they were asked for. */
  payments: collection(payment)
    .nullish()
    .transform((payments) => payments ?? []),
});
export type Order = z.output<typeof order>;

export const refund = z.object({
  id: text,
  payment_id: text,
  status: text,
  amount,
  receipt: ourId,
  notes,
  created_at: time.nullable().catch(null),
});
export type Refund = z.output<typeof refund>;

export const dispute = z.object({
  id: text,
  payment_id: text,
  status: text,
  amount,
  currency,
  amount_deducted: amount,
  phase: word,
  reason_code: word,
  respond_by: time.nullable().catch(null),
  created_at: time,
});
export type Dispute = z.output<typeof dispute>;

export const token = z.object({ id: text, card, recurring_details: z.object({ status: word }).nullable().catch(null) });

export const created = z.object({ id: text });
