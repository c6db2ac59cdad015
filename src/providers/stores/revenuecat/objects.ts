import { z } from "zod";
import { lenientOptional, parsedTime } from "../../adapter-kit/fields.ts";
import { parseJson } from "../../contract/provider-error.ts";

const id = z.string().min(1);
const storeId = z.union([id, z.int().transform(String)]);
const time = z.int();

/** Apple's two stores share their transaction ids, so they share a name. */
const store = id.toLowerCase().transform((name) => (name === "mac_app_store" ? "app_store" : name));

/** RevenueCat leaves out even fields that it promises, so only the id and the type are required. */
const event = z.object({
  id,
  type: id,
  event_timestamp_ms: lenientOptional(z.number()),
  app_user_id: lenientOptional(id),
  original_app_user_id: lenientOptional(id),
  aliases: lenientOptional(z.array(id)),
  transferred_from: lenientOptional(z.array(id)),
  transferred_to: lenientOptional(z.array(id)),
  redeemed_from: lenientOptional(z.array(id)),
  redeemed_by: lenientOptional(z.array(id)),
  store: lenientOptional(store),
  transaction_id: lenientOptional(storeId),
  purchased_at_ms: lenientOptional(z.number()),
  cancel_reason: lenientOptional(id),
  /** The field named `price` is always in dollars, whatever `currency` says. */
  price_in_purchased_currency: lenientOptional(z.number()),
  currency: lenientOptional(id),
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
  pending_payment: lenientOptional(z.boolean()),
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
  price: lenientOptional(z.object({ amount: z.number(), currency: id })),
  purchase_date: lenientOptional(parsedTime),
  billing_issues_detected_at: lenientOptional(parsedTime),
  refunded_at: parsedTime.nullish(),
  grace_period_expires_date: parsedTime.nullish(),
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
