import { z } from "zod";
import { SECOND } from "../../../platform/time.ts";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import { isTaken } from "./amounts.ts";

export const amount = z.int().nonnegative();
export const currency = z.string().toUpperCase().refine(isTaken, "not a currency that Razorpay takes");
export const time = z.int().transform((seconds) => seconds * SECOND);
/** Some events give it as "1". */
export const flag = lenient(z.union([z.boolean(), z.stringbool()]));
/** Empty notes are `[]` or null. */
const notes = z.record(z.string(), z.unknown()).catch({});

/** Null unless it could be one of our attempt or operation ids. */
export const ourId = optionalText.transform(ourIdIn);

export function collection<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.object({ items: z.array(item) }).transform(({ items }) => items);
}

const card = lenient(
  z.object({
    network: optionalText.transform((network) => (network === "Unknown" ? null : (network?.toLowerCase() ?? null))),
    last4: optionalText,
    expiry_month: lenient(z.int()),
    expiry_year: lenient(z.int()),
  }),
);

/** Its own notes are never read, since a browser can set them. */
export const payment = z.object({
  id: text,
  order_id: optionalText,
  invoice_id: optionalText,
  offer_id: optionalText,
  status: text,
  captured: flag,
  amount,
  currency,
  base_currency: lenient(currency),
  amount_refunded: amount.catch(0),
  refund_status: optionalText,
  fee: lenient(amount),
  method: optionalText,
  card,
  bank: optionalText,
  wallet: optionalText,
  email: optionalText,
  contact: optionalText,
  customer_id: optionalText,
  token_id: optionalText,
  acquirer_data: lenient(z.object({ rrn: optionalText })),
  error_code: optionalText,
  error_reason: optionalText,
  error_source: optionalText,
  error_description: optionalText,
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
  offer_id: optionalText,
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
  created_at: lenient(time),
});
export type Refund = z.output<typeof refund>;

export const dispute = z.object({
  id: text,
  payment_id: text,
  status: text,
  amount,
  currency,
  amount_deducted: amount,
  phase: optionalText,
  reason_code: optionalText,
  respond_by: lenient(time),
  created_at: time,
});
export type Dispute = z.output<typeof dispute>;

export const token = z.object({ id: text, card, recurring_details: lenient(z.object({ status: optionalText })) });

export const created = z.object({ id: text });
