import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { SHOP_CONFIRMATION } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { readCustomerDetails } from "../../core/records/customers.ts";
import { readRecord } from "../../core/records/load.ts";
import { ORDERS } from "../../core/records/tables.ts";
import { announce, RecordTransaction } from "../../core/records/transaction.ts";
import { orderView } from "../../core/records/views.ts";
import { Changes } from "../../core/records/write.ts";
import { digestOf } from "../../core/rules/amendments.ts";
import { followShop } from "../../core/rules/confirmation.ts";
import { decide } from "../../core/rules/decide.ts";
import { orderOf } from "../../core/rules/draft.ts";
import type { OrderRecord, OrderRow } from "../../core/rules/record.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { required } from "../../platform/collections.ts";
import { borrow, type CallersTransaction } from "../../platform/database/callers-transaction.ts";
import type { Sql } from "../../platform/database/database.ts";
import { COMMIT_DURABLY } from "../../platform/database/session.ts";
import { toJson } from "../../platform/database/table.ts";
import { type FieldProblem, PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { amountMinor, emailAddress, id, idempotencyKey, locale, metadata, text, time } from "../../platform/input.ts";
import type { Instant } from "../../platform/time.ts";
import { currencyCode, httpUrl } from "../../providers/adapter-kit/settings.ts";
import { orderLines } from "./lines.ts";

export const orderInput = z.strictObject({
  key: idempotencyKey,
  amountMinor: amountMinor(0),
  currency: currencyCode,
  customer: z.strictObject({ id: id.nullish(), email: emailAddress.nullish() }).nullish(),
  reference: text(255).nullish(),
  description: text(1000).nullish(),
  lines: orderLines.nullish(),
  returnUrl: text(2000).pipe(httpUrl).nullish(),
  locale: locale.nullish(),
  expiresAt: time.nullish(),
  metadata: metadata.nullish(),
  kind: z.enum(["sale", "top_up"]).default("sale"),
  mode: z.enum(["test", "live"]).optional(),
});

/** What `orders.create` takes. The same `key` always gives the same order. */
export type OrderInput = z.input<typeof orderInput>;

export type OrderFacts = Omit<z.output<typeof orderInput>, "kind"> & Pick<OrderRow, "kind">;

const INSERT = `${ORDERS.insert("$1::json")} on conflict do nothing returning 1`;
const CONFIRMATION = `select ${SHOP_CONFIRMATION} as confirmation`;
const ERASED = "select from paidonce.erased_orders where order_id = $1";

export async function createOrder(
  engine: Engine,
  input: OrderInput,
  options: { transaction?: CallersTransaction } = {},
): Promise<Order> {
  const facts = validate(orderInput, input);
  if (facts.kind === "top_up" && (!facts.customer?.id || facts.amountMinor === 0)) {
    throw wrongField("kind", "a top-up needs a `customer.id` and an amount above zero");
  }
  return orderView(
    engine,
    await insertOrder(engine, facts, options.transaction && (await borrow(options.transaction, COMMIT_DURABLY))),
  );
}

/** A new order needs no lock, because nobody else can see it yet. A zero total is paid as it is made. */
export async function insertOrder(engine: Engine, facts: OrderFacts, callers?: Sql): Promise<OrderRecord> {
  const { db, ids } = engine;
  const now = engine.clock.now();
  const order = newOrder(engine, facts, now);
  const ownerId = order.customerEmail === null ? order.customerId : null;
  if (ownerId !== null) order.customerEmail = (await readCustomerDetails(callers ?? db, ownerId)).email;
  const empty = { order, attempts: [], payments: [], refunds: [], disputes: [], operations: [], cases: [] };
  // Any other order learns the shop's way of confirming when it is next decided on.
  const [shop] =
    order.amountMinor === 0 ? await (callers ?? db).query<Pick<OrderRow, "confirmation">>(CONFIRMATION) : [order];
  const { confirmation } = required(shop, "the way of confirming");
  const decision = decide(empty, { now, ids, cause: "shop" }, (draft) => followShop(draft, confirmation));
  const changes = new Changes(engine, now);
  changes.append(decision.record, decision);
  const insert = async (sql: Sql): Promise<boolean> => {
    const inserted = (await sql.query(INSERT, [toJson([decision.record.order])])).length > 0;
    if (inserted) await changes.write(sql);
    return inserted;
  };

  // A retry may come after the deadline, and must still find its order.
  const tooLate = order.expiresAt !== null && order.expiresAt <= now;
  const oneStatement = decision.added.history.length === 0;
  if (!tooLate && (await (callers ? insert(callers) : oneStatement ? insert(db) : db.transaction(insert)))) {
    if (callers instanceof RecordTransaction) callers.written.push(changes);
    else announce(engine, changes);
    return decision.record;
  }
  const existing = await readRecord(callers ?? db, { orderId: order.id }).catch((error) => {
    if (!(tooLate && error instanceof PaidonceError && error.code === "not_found")) throw error;
    throw wrongField("expiresAt", "must be in the future");
  });
  const { amountMinor, description, lines } = order;
  const repeatsOriginal = existing.order?.amendments?.[0]?.was === digestOf(ids, order);
  const stored = { ...orderOf(existing), ...(repeatsOriginal && { amountMinor, description, lines }) };
  // An address that came from the customer's details may have changed since the first try.
  const fields = differences(stored, order).filter(({ field }) => ownerId === null || field !== "customer.email");
  // An erased order has lost what there was to compare, and a retry must still find it.
  const erased = fields.length > 0 && (await (callers ?? db).query(ERASED, [order.id])).length > 0;
  refuseDifferences(fields.filter(({ field }) => !erased || !ERASABLE.includes(field)));
  return existing;
}

export function newOrder({ ids, accounts, settings }: Engine, facts: OrderFacts, now: Instant): OrderRow {
  return {
    id: ids.derive("ord", facts.key),
    key: facts.key,
    mode: facts.mode ?? accounts.defaultMode,
    kind: facts.kind,
    status: "pending",
    amountMinor: facts.amountMinor,
    currency: facts.currency,
    dueMinor: facts.amountMinor,
    paidMinor: 0,
    refundedMinor: 0,
    refundingMinor: 0,
    disputedMinor: 0,
    reservedMinor: 0,
    creditedMinor: 0,
    toppedUpMinor: 0,
    customerId: facts.customer?.id ?? null,
    customerEmail: facts.customer?.email ?? null,
    buyerEmail: null,
    reference: facts.reference ?? null,
    description: facts.description ?? null,
    lines: facts.lines ?? null,
    amendments: null,
    returnUrl: facts.returnUrl ?? null,
    locale: facts.locale ?? null,
    metadata: facts.metadata ?? null,
    confirmation: typeof settings.confirm === "function" ? "check" : (settings.confirm ?? "automatic"),
    awaitsCheck: false,
    refusal: null,
    terms: null,
    shippable: false,
    shipmentHeld: false,
    transferChosenAt: null,
    expiresAt: facts.expiresAt ?? null,
    createdAt: now,
    paidAt: null,
    confirmedAt: null,
    cancelledAt: null,
    cancelReason: null,
    revision: 0,
    noticeCount: 0,
    dueAt: null,
  };
}

const ERASABLE = ["customer.email", "description", "lines", "metadata"];

/** A retry may work out a new `expiresAt`, `returnUrl` or `locale`. Any other difference is another order. */
function differences(stored: OrderRow, asked: OrderRow): FieldProblem[] {
  const fields: FieldProblem[] = [];
  for (const field of ["amountMinor", "currency", "kind", "mode"] as const) {
    if (stored[field] !== asked[field])
      fields.push({ field, message: `was ${stored[field]}, and is now ${asked[field]}` });
  }
  // The stored values belong to someone else, so they are not repeated.
  if (stored.customerId !== asked.customerId) fields.push({ field: "customer.id", message: "differs" });
  if (stored.customerEmail?.toLowerCase() !== asked.customerEmail?.toLowerCase())
    fields.push({ field: "customer.email", message: "differs" });
  // These are our own words on an order that we made, and may have been reworded since.
  if (asked.kind !== "sale" && asked.kind !== "top_up") return fields;
  const contents = ({ reference, description, lines, metadata }: OrderRow): Record<string, unknown> =>
    JSON.parse(toJson({ reference, description, lines: lines ?? [], metadata: metadata ?? {} }));
  const was = contents(stored);
  for (const [field, value] of Object.entries(contents(asked)))
    if (!isDeepStrictEqual(was[field], value)) fields.push({ field, message: "differs" });
  return fields;
}

function refuseDifferences(fields: FieldProblem[]): void {
  if (fields.length === 0) return;
  const what = fields.map(({ field, message }) => `${field} ${message}`).join("; ");
  throw new PaidonceError(
    "key_reused",
    `This key already names another order: ${what}. Use a new key for a new order, or amend that one.`,
    fields,
  );
}
