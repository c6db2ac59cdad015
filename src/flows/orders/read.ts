import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords, readRecord, recordBytes } from "../../core/records/load.ts";
import { orderView } from "../../core/records/views.ts";
import { ORDER_STATUSES } from "../../core/rules/record.ts";
import { RESERVATION_TERMS } from "../../core/rules/sums.ts";
import type { Order } from "../../core/shapes/orders.ts";
import {
  amountsQuery,
  flagQuery,
  type Listing,
  listRows,
  type Page,
  pageQuery,
} from "../../platform/database/pages.ts";
import { datesOf, datesQuery } from "../../platform/dates.ts";
import { validate } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { findOrders } from "../search/find.ts";
import { TAGS } from "../search/terms.ts";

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
  /** Whether it has been paid in full, whatever became of it afterwards. */
  paid: flagQuery.optional(),
  /** Only orders that were confirmed and still have a sum outstanding. */
  owed: flagQuery.optional(),
  /** Part of an email, name or reference, a sum or a card's last four. */
  q: z.string().trim().pipe(text(255)).optional(),
  /** The account that was paid, or that was tried if nothing was paid. */
  account: id.optional(),
  ...amountsQuery,
  /** The dates are those on which an order was created. */
  ...datesQuery,
});

/** Written exactly as in the index, so that the index is used. */
export const ORDER_EMAIL = "lower(coalesce(customer_email, buyer_email))";

/** A confirmed order whose `outstandingMinor` is above zero. */
const IS_OWED = `status = 'confirmed' and due_minor > greatest(0, paid_minor - credited_minor - case
  when paid_at is not null or terms = '${RESERVATION_TERMS}' then 0 else refunded_minor + refunding_minor + disputed_minor end)`;

/** Follows from `IS_OWED`, and is what the index holds. */
const MAY_BE_OWED = "paid_at is null or due_minor > paid_minor - credited_minor";

type Query = z.output<typeof ordersQuery>;

/** These have no index on `orders`, and go through the search table. */
const SEARCHED = ["q", "account", "from", "to", "minAmountMinor", "maxAmountMinor", "currency"] as const;

function searched(engine: Engine, query: Query, among: Listing["filters"] | undefined): Promise<number[]> {
  const { status, account, currency } = query;
  const tags = [
    status && TAGS.status(status),
    currency && TAGS.currency(currency),
    account && TAGS.account(engine.accounts.named(account).id),
  ].filter((tag): tag is string => Boolean(tag));
  return findOrders(engine.db, { ...query, tags, dates: datesOf(query), among, limit: query.limit + 1 });
}

export async function listOrders(engine: Engine, query: z.input<typeof ordersQuery> = {}): Promise<Page<Order>> {
  const wanted = validate(ordersQuery, query);
  const { key, reference, customerId, email, status, owed, cursor, limit } = wanted;
  const filters = {
    "key = ?": key,
    "reference = ?": reference,
    "customer_id = ?": customerId,
    [`${ORDER_EMAIL} = lower(?)`]: email,
    "status = ?": status,
    "(paid_at is not null) = ?": wanted.paid,
    [`(${IS_OWED}) = ?`]: owed,
    [`(${MAY_BE_OWED}) = ?`]: owed || undefined,
  };
  const among = (key ?? reference ?? customerId ?? email ?? owed) ? filters : undefined;
  const found = SEARCHED.some((name) => wanted[name] !== undefined) ? await searched(engine, wanted, among) : undefined;
  const { data, next } = await listRows<{ orderId: string }>(engine.db, {
    table: "orders",
    fields: 'id as "orderId"',
    bytes: recordBytes("t"),
    filters: { ...filters, "position = any(?)": found?.slice(0, limit) },
    cursor,
    limit,
  });
  const records = await loadRecords(engine.db, data);
  const orders = [...records.values()].map((record) => orderView(engine, record));
  return { data: orders, next: next ?? (found && found.length > limit ? String(found[limit - 1]) : null) };
}
