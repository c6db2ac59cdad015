import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords, lockRecords } from "../../core/records/load.ts";
import { ATTEMPTS, CASES, OPERATIONS, ORDERS, PAYMENTS, REFUNDS } from "../../core/records/tables.ts";
import { caseId } from "../../core/rules/cases.ts";
import { orderOf } from "../../core/rules/draft.ts";
import type { CaseRow, OrderRecord, OrderRow } from "../../core/rules/record.ts";
import { dropFromSearch } from "../../flows/search/fill.ts";
import type { Sql } from "../../platform/database/database.ts";
import { Table, toJson } from "../../platform/database/table.ts";
import {
  blankAttempt,
  blankCase,
  blankNoticeBody,
  blankOrder,
  blankPayment,
  blankRefund,
  blankText,
  ERASED,
} from "./blank.ts";
import { eraseHistory } from "./history.ts";
import { streamsShowing } from "./obstacles.ts";
import { DONE_WITH } from "./payloads.ts";

/** Keeps each transaction short, however many orders a customer has. */
export const ORDERS_AT_ONCE = 100;

// Only columns that hold text. No sum, status or time is written here, which is why this needs no rule.
const UPDATE = {
  orders: ORDERS.updateOnly("$1", [
    "customerEmail",
    "buyerEmail",
    "description",
    "lines",
    "returnUrl",
    "metadata",
    "refusal",
    "terms",
    "cancelReason",
  ]),
  attempts: ATTEMPTS.updateOnly("$1", ["action", "details", "declines", "cardConsent"]),
  payments: PAYMENTS.updateOnly("$1", ["method", "details"]),
  refunds: REFUNDS.updateOnly("$1", ["reason", "failureReason", "lines", "metadata"]),
  operations: OPERATIONS.updateOnly("$1", ["problem"]),
  cases: CASES.updateOnly("$1", ["summary", "evidence", "actions"]),
  notices: new Table<StoredNotice>("notices", { fixed: {}, changing: { body: "text", lastError: "text" } }).update(
    "$1",
  ),
};

async function update(tx: Sql, table: keyof typeof UPDATE, rows: object[]): Promise<void> {
  if (rows.length > 0) await tx.query(UPDATE[table], [toJson(rows)]);
}

export async function readRecords(sql: Sql, orderIds: string[]): Promise<OrderRecord[]> {
  const keys = orderIds.map((orderId) => ({ orderId }));
  return [...(await loadRecords(sql, keys)).values()];
}

/** Takes the locks that every change to these orders takes. */
export async function lockAndRead(tx: Sql, orderIds: string[]): Promise<OrderRecord[]> {
  const keys = orderIds.map((orderId) => ({ orderId }));
  await lockRecords(tx, keys);
  return readRecords(tx, orderIds);
}

const REMOVE_PAYLOADS = `
  with done as (select id, status from paidonce.events e where order_id = any($1) and ${DONE_WITH}),
  blanked as (update paidonce.events set detail = '${ERASED}' where id = any(array(select id from done where status = 'failed')))
  delete from paidonce.event_bodies where event_id = any(array(select id from done)) returning 1`;

const MARK = `
  insert into paidonce.erased_orders select id, revision from paidonce.orders where id = any($1)
  on conflict (order_id) do update set revision = excluded.revision`;

/** Erases locked records, with every copy that was made of them. Gives the number of payloads removed. */
export async function eraseRecords(engine: Engine, tx: Sql, records: OrderRecord[]): Promise<number> {
  const ids = records.map((record) => orderOf(record).id);
  const rows = <Row>(pick: (record: OrderRecord, order: OrderRow) => Row[]): Row[] =>
    records.flatMap((record) => pick(record, orderOf(record)));
  const blanked = {
    orders: rows((_, order) => [blankOrder(order)]),
    attempts: rows(({ attempts }, order) => attempts.map((attempt) => blankAttempt(attempt, order))),
    payments: rows(({ payments }, order) => payments.map((payment) => blankPayment(payment, order))),
    refunds: rows(({ refunds }) => refunds.map(blankRefund)),
    operations: rows(({ operations }) => operations.map(({ id, problem }) => ({ id, problem: blankText(problem) }))),
    cases: rows(({ cases }) => cases.map(blankCase)),
  };
  for (const table of Object.keys(blanked) as (keyof typeof blanked)[]) await update(tx, table, blanked[table]);

  for (const id of ids) await eraseHistory(tx, id);

  // Mail about an attempt or a payment has that one's stream, and a notice from a payment's time in suspense has its own.
  const streams = rows(({ attempts, payments, cases, refunds }, order) => [
    ...streamsShowing(order),
    ...[...attempts, ...payments].map(({ id }) => id),
    ...cases.flatMap(({ id, openings }) => noticeIds(engine, "case.opened", id, openings)),
    ...refunds.flatMap(({ id, changes }) =>
      ["refund.succeeded", "refund.failed"].flatMap((type) => noticeIds(engine, type, id, changes)),
    ),
  ]);
  await eraseNotices(engine, tx, streams);
  await tx.query(MARK, [ids]);
  await dropFromSearch(tx, ids);
  return (await tx.query(REMOVE_PAYLOADS, [ids])).length;
}

function noticeIds({ ids }: Engine, type: string, subjectId: string, occasions: number): string[] {
  return Array.from({ length: occasions }, (_, occasion) => ids.derive("ntc", type, subjectId, occasion));
}

interface StoredNotice {
  id: string;
  body: string;
  lastError: string | null;
}

const NOTICES = 'select id, body, last_error as "lastError" from paidonce.notices where stream = any($1)';

const CASES_WITHOUT_ORDER = `
  select ${CASES.fields} from paidonce.cases where id = any($1) and order_id is null order by id for no key update`;

/** Erases the notices of these streams. One that was parked has a case that quotes its error, with notices of its own. */
export async function eraseNotices(engine: Engine, tx: Sql, streams: string[]): Promise<void> {
  if (streams.length === 0) return;
  const notices = await tx.query<StoredNotice>(NOTICES, [streams]);
  const failed = notices.filter(({ lastError }) => lastError !== null);
  const cases = await tx.query<CaseRow>(CASES_WITHOUT_ORDER, [
    failed.map(({ id }) => caseId(engine.ids, { kind: "notice_parked", about: id })),
  ]);
  await update(tx, "cases", cases.map(blankCase));
  const blanked = notices.map(({ id, body, lastError }) => ({
    id,
    body: blankNoticeBody(body),
    lastError: blankText(lastError),
  }));
  await update(tx, "notices", blanked);
  const aboutCases = cases.flatMap(({ id, openings }) => noticeIds(engine, "case.opened", id, openings));
  await eraseNotices(engine, tx, aboutCases);
}
