import { z } from "zod";
import { parseJson } from "../../contract/provider-error.ts";

const id = z.string().min(1);
const storeId = z.union([id, z.int().transform(String)]);
const time = z.int();
const isoTime = z.string().transform(Date.parse).refine(Number.isFinite, "not a time");

/** Apple's two stores share their transaction ids, so they share a name. */
const store = id.toLowerCase().transform((name) => (name === "mac_app_store" ? "app_store" : name));

/** RevenueCat leaves out even fields that it promises, so an odd one in an event spoils nothing around it. */
function loose<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.optional().catch(undefined);
}

const event = z.object({
  id,
  type: id,
  event_timestamp_ms: loose(z.number()),
  app_user_id: loose(id),
  original_app_user_id: loose(id),
  aliases: loose(z.array(id)),
  transferred_from: loose(z.array(id)),
  transferred_to: loose(z.array(id)),
  redeemed_from: loose(z.array(id)),
  redeemed_by: loose(z.array(id)),
  store: loose(store),
  transaction_id: loose(storeId),
  purchased_at_ms: loose(z.number()),
  cancel_reason: loose(id),
  /** The field named `price` is always in dollars, whatever `currency` says. */
  price_in_purchased_currency: loose(z.number()),
  currency: loose(id),
});
export type Event = z.output<typeof event>;

const delivery = z.object({ event });

export function readEvent(body: Buffer): Event | undefined {
  return delivery.safeParse(parseJson(body.toString())).data?.event;
}

export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<{ items: Item[]; next_page?: string | null }> {
  return z.object({ items: z.array(item), next_page: z.string().nullish() });
}

export const named = z.object({ id });
export const alias = z.object({ id, created_at: time.default(0) });
export const entitlement = z.object({ lookup_key: id });

const sale = z.object({
  id,
  customer_id: id,
  product_id: id.nullish(),
  status: z.string(),
  store,
  environment: z.enum(["production", "sandbox"]),
  ownership: z.string().nullish(),
  entitlements: listOf(entitlement),
});
export type Sale = z.output<typeof sale>;

export const subscription = sale.extend({
  gives_access: z.boolean(),
  pending_payment: loose(z.boolean()),
  auto_renewal_status: z.string(),
  current_period_starts_at: time,
  current_period_ends_at: time.nullish(),
  ends_at: time.nullish(),
  store_subscription_identifier: storeId.nullish(),
});
export type Subscription = z.output<typeof subscription>;

export const purchase = sale.extend({
  purchased_at: time,
  quantity: z.int().positive().catch(1),
  store_purchase_identifier: storeId,
});
export type Purchase = z.output<typeof purchase>;

export const transaction = z.object({ id: storeId, purchased_at: time, product_store_identifier: id.nullish() });
export type Transaction = z.output<typeof transaction>;

const receipt = z.object({
  store,
  store_transaction_id: storeId.nullish(),
  period_type: z.string().nullish(),
  price: loose(z.object({ amount: z.number(), currency: id })),
  purchase_date: loose(isoTime),
  billing_issues_detected_at: loose(isoTime),
  refunded_at: isoTime.nullish(),
  grace_period_expires_date: isoTime.nullish(),
});

/** What API v1 shows of one transaction: a one-off, or the latest period of a product. */
export type Receipt = z.output<typeof receipt> & { productId: string };

export const receipts = z
  .object({
    subscriber: z.object({
      subscriptions: z.record(z.string(), receipt),
      non_subscriptions: z.record(z.string(), z.array(receipt)),
    }),
  })
  .transform(({ subscriber }): Receipt[] =>
    [...Object.entries(subscriber.subscriptions), ...Object.entries(subscriber.non_subscriptions)].flatMap(
      ([productId, rows]) => [rows].flat().map((row) => ({ ...row, productId })),
    ),
  );
