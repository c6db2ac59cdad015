import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { notFound } from "../../platform/errors.ts";
import { DUPLICATE_HOURS, SHOP_CONFIRMATION } from "../engine/duties.ts";
import type { CaseRow, OrderRecord, OrderRow } from "../rules/record.ts";
import { ATTEMPTS, CASES, DISPUTES, OPERATIONS, ORDERS, PAYMENTS, REFUNDS } from "./tables.ts";

/** Names a record: an order's, or else that of one payment in suspense, or else that of one case about neither. */
export interface RecordKey {
  orderId?: string | null;
  /** Loaded if they are in suspense. With an order, so that they can be moved onto it. */
  paymentIds?: string[];
  caseId?: string;
}

export function recordName({ orderId, paymentIds, caseId }: RecordKey): string {
  return required(orderId ?? paymentIds?.[0] ?? caseId, "a record's key");
}

export function recordOfPayment({ id, orderId }: { id: string; orderId: string | null }): RecordKey {
  return orderId ? { orderId } : { paymentIds: [id] };
}

export function recordOfCase({
  id,
  orderId,
  paymentId,
}: Pick<CaseRow, "id"> & Partial<Pick<CaseRow, "orderId" | "paymentId">>): RecordKey {
  return orderId ? { orderId } : paymentId ? { paymentIds: [paymentId] } : { caseId: id };
}

function parameters(keys: RecordKey[]): string[][] {
  return [
    keys.flatMap(({ orderId }) => orderId ?? []),
    keys.flatMap(({ paymentIds }) => paymentIds ?? []),
    keys.flatMap(({ caseId }) => caseId ?? []),
  ];
}

const SHOP_SETTINGS_FIELDS = `${SHOP_CONFIRMATION} as confirmation, ${DUPLICATE_HOURS} as "duplicateHours",
  (select settings is not null from paidonce.invoicing) as invoicing,
  (select array(select id from paidonce.duties where id ~ '^(on|notify):') from paidonce.installation
    where one_row and paused_at is null) as "noticeDuties"`;

// The rows that head the records: orders ($1), payments in suspense ($2) and cases about neither ($3). An order's
// membership comes first, because its worker holds it while it changes the order. Always in this order and by id, so
// that batches can't deadlock.
const LOCK = `
  select
    (select count(*) from (
      select from paidonce.memberships
      where id = any(array(
        select membership_id from paidonce.membership_periods where order_id = any($1)
        union all select membership_id from paidonce.membership_changes where order_id = any($1)))
      order by id for no key update) locked),
    (select count(*) from (
      select from paidonce.orders where id = any($1)
      order by id for no key update) locked),
    (select count(*) from (
      select from paidonce.payments where id = any($2) and order_id is null
      order by id for no key update) locked),
    (select count(*) from (
      select from paidonce.cases where id = any($3)
      order by id for no key update) locked),
    ${SHOP_SETTINGS_FIELDS}`;

interface ShopSettings extends Pick<OrderRow, "confirmation"> {
  duplicateHours: number | null;
  invoicing: boolean;
  /** The handlers and `notify` types of all the shop's processes. Null while notices are paused. */
  noticeDuties: string[] | null;
}

/** Gives the shop's settings that the rules go by, which come with the locks to save a statement. */
export async function lockRecords(tx: Sql, keys: RecordKey[]): Promise<ShopSettings> {
  const [row] = await tx.query<ShopSettings>(LOCK, parameters(keys));
  return required(row, "the locks");
}

/**
 * SQL for about how much the record of a row of `orders` takes. Lines and metadata are measured. Every attempt, payment and
 * refund came with a revision, so those stand for the rest.
 */
export function recordBytes(order: string): string {
  return `(coalesce(octet_length(${order}.lines::text), 0) + coalesce(octet_length(${order}.metadata::text), 0) + 512 * ${order}.revision)`;
}

/** The same from an order's id, and zero where there is no such order. */
export function bytesOfOrder(orderId: string): string {
  return `coalesce((select ${recordBytes("o")} from paidonce.orders o where o.id = ${orderId}), 0)`;
}

// The records of orders ($1), of payments in suspense ($2) and of cases about neither ($3), with each part oldest first.
// One statement sees one snapshot, so the parts agree with each other even without the lock. It gives no row if the
// orders come to more than $4 bytes.
const LOAD = `
  with found as (
    select array(
      select id from paidonce.payments where order_id = any($1)
      union all select id from paidonce.payments where id = any($2) and order_id is null) as payment_ids)
  select
    (select json_agg(r) from (
      select ${ORDERS.fields} from paidonce.orders
      where id = any($1) order by position) r) as orders,
    (select json_agg(r) from (
      select ${ATTEMPTS.fields} from paidonce.attempts
      where order_id = any($1) order by position) r) as attempts,
    (select json_agg(r) from (
      select ${PAYMENTS.fields} from paidonce.payments
      where id = any((select payment_ids from found)::text[]) order by position) r) as payments,
    (select json_agg(r) from (
      select ${REFUNDS.fields} from paidonce.refunds
      where payment_id = any((select payment_ids from found)::text[]) order by position) r) as refunds,
    (select json_agg(r) from (
      select ${DISPUTES.fields} from paidonce.disputes
      where payment_id = any((select payment_ids from found)::text[]) order by position) r) as disputes,
    (select json_agg(r) from (
      select ${OPERATIONS.fields} from paidonce.operations
      where id = any(array(
        select id from paidonce.operations where order_id = any($1)
        union all select id from paidonce.operations where payment_id = any($2) and order_id is null))
      order by position) r) as operations,
    (select json_agg(r) from (
      select ${CASES.fields} from paidonce.cases
      where id = any(array(
        select id from paidonce.cases where order_id = any($1)
        union all select id from paidonce.cases where payment_id = any($2) and order_id is null
        union all select unnest($3::text[])))
      order by position) r) as cases
  where $4::integer is null
    or $4 >= (select coalesce(sum(${recordBytes("o")}), 0) from paidonce.orders o where id = any($1))`;

type Loaded = { [Part in Exclude<keyof OrderRecord, "order">]: OrderRecord[Part] | null } & {
  orders: OrderRow[] | null;
};

/** Gives each key's record by its name. An order that doesn't exist has none. It throws if they come to more than `bytesMax`. */
export async function loadRecords(sql: Sql, keys: RecordKey[], bytesMax?: number): Promise<Map<string, OrderRecord>> {
  const [loaded] = await sql.query<Loaded>(LOAD, [...parameters(keys), bytesMax ?? null]);
  if (!loaded) throw new Error("These orders are too large to load together.");
  const orders = new Map(loaded.orders?.map((order) => [order.id, order]));
  const attempts = Map.groupBy(loaded.attempts ?? [], ({ orderId }) => orderId);
  const payments = Map.groupBy(loaded.payments ?? [], ({ orderId, id }) => orderId ?? id);
  const refunds = Map.groupBy(loaded.refunds ?? [], ({ paymentId }) => paymentId);
  const disputes = Map.groupBy(loaded.disputes ?? [], ({ paymentId }) => paymentId);
  const operations = Map.groupBy(loaded.operations ?? [], ({ orderId, paymentId }) => orderId ?? paymentId);
  const cases = Map.groupBy(loaded.cases ?? [], ({ orderId, paymentId, id }) => orderId ?? paymentId ?? id);

  const records = new Map<string, OrderRecord>();
  for (const [name, sameRecord] of Map.groupBy(keys, recordName)) {
    const order = orders.get(name) ?? null;
    if (!order && sameRecord[0].orderId) continue;
    const owners = [...new Set([name, ...sameRecord.flatMap(({ paymentIds }) => paymentIds ?? [])])];
    const itsPayments = owners.flatMap((owner) => payments.get(owner) ?? []);
    records.set(name, {
      order,
      attempts: attempts.get(name) ?? [],
      payments: itsPayments,
      refunds: itsPayments.flatMap(({ id }) => refunds.get(id) ?? []),
      disputes: itsPayments.flatMap(({ id }) => disputes.get(id) ?? []),
      operations: owners.flatMap((owner) => operations.get(owner) ?? []),
      cases: owners.flatMap((owner) => cases.get(owner) ?? []),
    });
  }
  return records;
}

export async function readRecord(sql: Sql, key: RecordKey): Promise<OrderRecord> {
  const record = (await loadRecords(sql, [key])).get(recordName(key));
  if (!record) throw notFound("order", recordName(key));
  return record;
}
