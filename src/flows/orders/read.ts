import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords, readRecord, recordBytes } from "../../core/records/load.ts";
import { orderView } from "../../core/records/views.ts";
import { ORDER_STATUSES } from "../../core/rules/record.ts";
import { RESERVATION_TERMS } from "../../core/rules/sums.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";

export async function getOrder(engine: Engine, orderId: string): Promise<Order> {
  return orderView(engine, await readRecord(engine.db, { orderId: validate(id, orderId) }));
}

export const ordersQuery = z.strictObject({
  ...pageQuery,
  key: id.optional(),
  reference: id.optional(),
  customerId: id.optional(),
  /** Matched in any letter case. */
  email: id.optional(),
  status: z.enum(ORDER_STATUSES).optional(),
  /** Only orders that were confirmed and still have a sum outstanding. */
  owed: z.union([z.boolean(), z.stringbool()]).optional(),
});

/** Written exactly as in the index, so that the index is used. */
export const ORDER_EMAIL = "lower(coalesce(customer_email, buyer_email))";

/** A confirmed order whose `outstandingMinor` is above zero. */
const IS_OWED = `status = 'confirmed' and due_minor > greatest(0, paid_minor - credited_minor - case
  when paid_at is not null or terms = '${RESERVATION_TERMS}' then 0 else refunded_minor + refunding_minor + disputed_minor end)`;

/** Follows from `IS_OWED`, and is what the index holds. */
const MAY_BE_OWED = "paid_at is null or due_minor > paid_minor - credited_minor";

export async function listOrders(engine: Engine, query: z.input<typeof ordersQuery> = {}): Promise<Page<Order>> {
  const { key, reference, customerId, email, status, owed, ...page } = validate(ordersQuery, query);
  const filters = {
    "key = ?": key,
    "reference = ?": reference,
    "customer_id = ?": customerId,
    [`${ORDER_EMAIL} = lower(?)`]: email,
    "status = ?": status,
    [`(${IS_OWED}) = ?`]: owed,
    [`(${MAY_BE_OWED}) = ?`]: owed || undefined,
  };
  const { data, next } = await listRows<{ orderId: string }>(engine.db, {
    table: "orders",
    fields: 'id as "orderId"',
    bytes: recordBytes("t"),
    filters,
    ...page,
  });
  const records = await loadRecords(engine.db, data);
  return { data: [...records.values()].map((record) => orderView(engine, record)), next };
}
