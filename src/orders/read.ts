import { z } from "zod";
import { bookBytes, loadBooks, readBook } from "../books/load.ts";
import { type Order, orderView } from "../books/views.ts";
import { listRows, type Page, pageQuery } from "../database/pages.ts";
import type { Engine } from "../engine/engine.ts";
import { validate } from "../platform/errors.ts";
import { id } from "../platform/input.ts";
import { ORDER_STATUSES } from "../rules/book.ts";
import { RESERVATION_TERMS } from "../rules/sums.ts";

export async function getOrder(engine: Engine, orderId: string): Promise<Order> {
  return orderView(engine, await readBook(engine.db, { orderId: validate(id, orderId) }));
}

export const ordersQuery = z.strictObject({
  ...pageQuery,
  key: id.optional(),
  reference: id.optional(),
  customerId: id.optional(),
  /** In any case. */
  email: id.optional(),
  status: z.enum(ORDER_STATUSES).optional(),
  /** Only orders that were confirmed and still have a sum outstanding. */
  owed: z.union([z.boolean(), z.stringbool()]).optional(),
});

/** As the index has it. */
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
    bytes: bookBytes("t"),
    filters,
    ...page,
  });
  const books = await loadBooks(engine.db, data);
  return { data: [...books.values()].map((book) => orderView(engine, book)), next };
}
