import { z } from "zod";
import { type Instant, SECOND } from "../../../platform/time.ts";

// Only what decides money is required, so that another API version or a small mock still reads.
const id = z.string().min(1);
const text = z.string().nullish();
const integer = z.int().nullish();
const flag = z.boolean().nullish();

/** The id of a related object, whether or not it came expanded. */
const idOf = z.union([z.string(), z.object({ id }).transform((object) => object.id)]).nullish();

function expandable<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | string | null | undefined> {
  return z.union([schema, z.string()]).nullish();
}

/** The object, if it came expanded. */
export function expanded<Value>(field: Value | string | null | undefined): Value | undefined {
  return typeof field === "string" || field === null ? undefined : field;
}

export function instantOf(unixSeconds: number | null | undefined): Instant | null {
  return unixSeconds ? unixSeconds * SECOND : null;
}

const metadata = z.looseObject({ attempt_id: text, attempt_kind: text, operation_id: text }).nullish();

export const identified = z.object({ id });

export const balanceTransaction = z.object({
  amount: integer,
  fee: integer,
  currency: text,
  created: integer,
  reporting_category: text,
});

const card = z.object({
  brand: text,
  last4: text,
  fingerprint: text,
  exp_month: integer,
  exp_year: integer,
  capture_before: integer,
  wallet: z.object({ type: text }).nullish(),
});

export const paymentMethod = z.object({ id: text, type: text, card: card.nullish() });

export const charge = z.object({
  id,
  status: text,
  amount: integer,
  amount_captured: integer,
  amount_refunded: integer,
  currency: text,
  captured: flag,
  refunded: flag,
  disputed: flag,
  created: integer,
  metadata,
  failure_code: text,
  failure_message: text,
  outcome: z.object({ type: text, reason: text, advice_code: text }).nullish(),
  payment_intent: idOf,
  payment_method: idOf,
  payment_method_details: paymentMethod.nullish(),
  balance_transaction: expandable(balanceTransaction),
});

const lastError = z.object({
  type: text,
  code: text,
  decline_code: text,
  advice_code: text,
  message: text,
  charge: idOf,
  payment_method: expandable(paymentMethod),
});

const nextAction = z.object({ type: text }).nullish();

const anyIntent = {
  id,
  status: z.string(),
  livemode: flag,
  created: integer,
  metadata,
  customer: idOf,
  next_action: nextAction,
};

export const paymentIntent = z.object({
  ...anyIntent,
  amount: integer,
  amount_received: integer,
  amount_capturable: integer,
  currency: text,
  capture_method: text,
  cancellation_reason: text,
  setup_future_usage: text,
  payment_method: idOf,
  last_payment_error: lastError.nullish(),
  latest_charge: expandable(charge),
});

export const setupIntent = z.object({
  ...anyIntent,
  latest_attempt: idOf,
  last_setup_error: lastError.nullish(),
  payment_method: expandable(paymentMethod),
});

export const session = z.object({
  id,
  status: text,
  payment_status: text,
  livemode: flag,
  created: integer,
  metadata,
  payment_intent: expandable(paymentIntent),
  setup_intent: expandable(setupIntent),
});

/** A charge, a refund or a dispute, as far as it leads to its payment. */
export const paymentPart = z.object({ id, payment_intent: idOf, charge: idOf });

export const refund = paymentPart.extend({
  created: integer,
  amount: z.int(),
  currency: text,
  status: text,
  reason: text,
  failure_reason: text,
  balance_transaction: expandable(balanceTransaction),
  metadata,
});

export const dispute = paymentPart.extend({
  created: integer,
  amount: z.int(),
  currency: text,
  status: z.string(),
  reason: text,
  evidence_details: z.object({ due_by: integer }).nullish(),
  balance_transactions: z.array(balanceTransaction).nullish(),
});

const billingMetadata = z.looseObject({ customer_id: text, entitlement: text }).nullish();

export const subscription = z.object({
  id,
  status: z.string(),
  livemode: z.boolean(),
  metadata: billingMetadata,
  items: z.object({
    data: z.array(z.object({ current_period_end: integer, price: z.object({ product: idOf }).nullish() })),
  }),
  cancel_at: integer,
  cancel_at_period_end: flag,
  ended_at: integer,
});

/** An invoice names its subscription under `parent`, and in events of older API versions at the top. */
const ofSubscription = z.object({
  subscription: idOf,
  parent: z
    .object({ subscription_details: z.object({ subscription: idOf, metadata: billingMetadata }).nullish() })
    .nullish(),
});

export function subscriptionOf(object: z.output<typeof ofSubscription> | null): string | undefined {
  return object?.parent?.subscription_details?.subscription ?? object?.subscription ?? undefined;
}

export const invoice = ofSubscription.extend({
  id,
  amount_paid: z.int(),
  currency: text,
  created: integer,
  status_transitions: z.object({ paid_at: integer }).nullish(),
});

export const invoicePayment = z.object({ id, payment: z.object({ payment_intent: idOf, charge: idOf }) });

/** Only ids and statuses are read: an event's shape follows its endpoint's API version. */
export const event = z.object({
  id,
  type: id,
  livemode: flag,
  related_object: identified.nullish(),
  data: z.object({ object: z.unknown().optional() }).nullish(),
});

export const eventObject = paymentPart.extend({
  ...ofSubscription.shape,
  metadata: z.object({ attempt_id: text, attempt_kind: text, operation_id: text }).nullish(),
  mode: text,
  status: text,
  payment_status: text,
  captured: flag,
  reason: text,
  destination_details: z.object({ card: z.object({ type: text }).nullish() }).nullish(),
  last_payment_error: z.object({ charge: idOf }).nullish(),
});

export const errorAnswer = z.object({
  error: z.object({ type: text, code: text, param: text, message: text, payment_intent: z.unknown().optional() }),
});

export type Charge = z.output<typeof charge>;
export type Dispute = z.output<typeof dispute>;
export type EventObject = z.output<typeof eventObject>;
export type Invoice = z.output<typeof invoice>;
export type Subscription = z.output<typeof subscription>;
export type LastError = z.output<typeof lastError>;
export type Method = z.output<typeof paymentMethod>;
export type PaymentIntent = z.output<typeof paymentIntent>;
export type Refund = z.output<typeof refund>;
export type Session = z.output<typeof session>;
export type SetupIntent = z.output<typeof setupIntent>;

/** Where a charge, a refund or a dispute is fetched from, going by its id. */
export function collectionOf(objectId: string): "charges" | "refunds" | "disputes" | undefined {
  if (/^(ch|py)_/.test(objectId)) return "charges";
  if (/^(re|pyr)_/.test(objectId)) return "refunds";
  return /^(dp|du)_/.test(objectId) ? "disputes" : undefined;
}

export function unknownStatus(object: { id: string; status?: string | null }): string {
  return `Stripe gives ${object.id} the unknown status ${JSON.stringify(object.status ?? null)}.`;
}
