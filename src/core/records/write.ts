import { FROM_RESULT } from "../../platform/database/callers-transaction.ts";
import type { Sql } from "../../platform/database/database.ts";
import { type Table, timestamp, toJson } from "../../platform/database/table.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { accountWorkerName } from "../engine/worker.ts";
import type { Decision } from "../rules/decide.ts";
import type { CardRow, CaseRow, LedgerRow, OrderRecord, OrderRow } from "../rules/record.ts";
import { isSold, mayNeedDocument } from "../rules/sales.ts";
import type { Order } from "../shapes/orders.ts";
import { DECLINES, LATE_FACTS, lateFacts, newDeclines } from "../totals/facts.ts";
import { buyerNotices, mayRecur, operatorNotices } from "./mail.ts";
import { composeNotices, insertNotices, type NoticeRow } from "./notices.ts";
import { keepOnlyChanges, NOTICES_KEPT_WHOLE, type Shown } from "./shown.ts";
import {
  AMENDED_ORDERS,
  ATTEMPTS,
  CARDS,
  CASES,
  DISPUTES,
  HISTORY_WITH_ORDER,
  LEDGER,
  OPERATIONS,
  ORDERS,
  PAYMENTS,
  REFUNDS,
} from "./tables.ts";
import { orderView } from "./views.ts";

type Statement = (parameter: string) => string;

interface Part<Row extends { id: string }> {
  table: Table<Row>;
  insert: Statement;
  update: Statement;
}

function part<Row extends { id: string }>(table: Table<Row>): Part<Row> {
  return { table, insert: (parameter) => table.insert(parameter), update: (parameter) => table.update(parameter) };
}

const PARTS = {
  attempts: part(ATTEMPTS),
  payments: part(PAYMENTS),
  refunds: part(REFUNDS),
  disputes: part(DISPUTES),
  operations: part(OPERATIONS),
  cases: part(CASES),
};

const UNCHANGED = { field: "wasRevision", column: "revision" };
const updateOrders: Statement = (parameter) => `${ORDERS.update(parameter, UNCHANGED)} returning 1`;
const amendOrders: Statement = (parameter) => `${AMENDED_ORDERS.update(parameter, UNCHANGED)} returning 1`;
const ORDER_UPDATES = [updateOrders, amendOrders];
const insertLedger: Statement = (parameter) => LEDGER.insert(parameter);
const insertDeclines: Statement = (parameter) => DECLINES.insert(parameter);
const insertLateFacts: Statement = (parameter) => `${LATE_FACTS.insert(parameter)} on conflict do nothing`;
const insertHistory: Statement = (parameter) => HISTORY_WITH_ORDER.insert(parameter);

// Saving a card again renews it, and undoes its removal.
const saveCards: Statement = (parameter) => `${CARDS.insert(parameter)} on conflict (id) do update set
  (attempt_id, token, details, last4, expiry_month, expiry_year, consent, consent_at, removed_at, due_at) =
  (excluded.attempt_id, excluded.token, excluded.details, excluded.last4, excluded.expiry_month, excluded.expiry_year, excluded.consent, excluded.consent_at, null, null)`;

const holdShipments: Statement = (parameter) => `
  update paidonce.notices t set status = case when x.held then 'withheld' else 'pending' end, lease = null, leased_until = null,
    due_at = case when not x.held then ${timestamp("x.now")} end
  from json_to_recordset(${parameter}) as x(id text, held boolean, now float8)
  where t.stream = x.id and t.type = 'order.confirmed' and t.status = case when x.held then 'pending' else 'withheld' end
    and not (x.held and t.committed_at is not null)`;

// Inserting a mail again does nothing, as its id is taken. So one that was withheld, and never sent, is queued again here.
const reviveMail: Statement = (parameter) => `
  update paidonce.notices t set status = 'pending', tries = 0, due_at = ${timestamp('x."dueAt"')}
  from json_to_recordset(${parameter}) as x(id text, "dueAt" float8) where t.id = x.id and t.status = 'withheld'`;

const retryEvents: Statement = (parameter) => `
  update paidonce.events t set status = 'received', finished_at = null, due_at = ${timestamp("x.now")}
  from json_to_recordset(${parameter}) as x(id bigint, now float8) where t.id = x.id and t.status = 'failed'`;

// `lockRecords` has locked the membership, so its worker can't overwrite this with a time chosen from the old order.
const wakeMemberships: Statement = (parameter) => `
  update paidonce.memberships t set due_at = least(t.due_at, ${timestamp("x.now")})
  from json_to_recordset(${parameter}) as x(id text, now float8) where t.id = x.id`;

// The membership's worker never locks this order, so waiting for its lock here can't deadlock with it.
const wakeForNewCards: Statement = (parameter) => `
  update paidonce.memberships t set due_at = least(t.due_at, ${timestamp("x.now")})
  from json_to_recordset(${parameter}) as x(id text, now float8) where t.card_setup_id = x.id`;

const queueForInvoices: Statement = (parameter) => `
  insert into paidonce.invoice_queue (order_id, sold, queued_at)
  select id, sold, ${timestamp("now")} from json_to_recordset(${parameter}) as x(id text, sold boolean, now float8)`;

/** Is given an order's first notices to the shop before they are written, and may say how they start. */
type OnFirstNotices = (notices: NoticeRow[], order: Order) => void;

const statements = new Map<string, string>();

/** Collects what decisions changed, and writes it all in one statement. */
export class Changes {
  readonly ledger: LedgerRow[] = [];
  /** Workers that will have rows due once this commits. */
  readonly workers = new Set<string>();
  readonly openedCases: CaseRow[] = [];
  readonly #engine: Engine;
  readonly #now: Instant;
  readonly #onFirstNotices: OnFirstNotices | undefined;
  readonly #rows = new Map<Statement, unknown[]>();
  /** New rows of history that show their order. */
  readonly #showing: (Shown & { orderId: string })[] = [];
  readonly #withManyNotices = new Set<string>();

  constructor(engine: Engine, now: Instant, onFirstNotices?: OnFirstNotices) {
    this.#onFirstNotices = onFirstNotices;
    this.#engine = engine;
    this.#now = now;
  }

  /** Takes the ledger lines, notices and history of one decision. */
  append(before: OrderRecord, { record, added }: Decision<unknown>): void {
    this.ledger.push(...added.ledger);
    this.#add<LedgerRow>(insertLedger, ...added.ledger);
    this.#add(insertDeclines, ...newDeclines(before, record, this.#now));
    this.#add(insertLateFacts, ...lateFacts(before, record, this.#now));
    const orderShown = record.order && added.notices.length > 0 ? orderView(this.#engine, record) : undefined;
    const history = added.history.map((entry) => ({ ...entry, orderShown }));
    this.#add(insertHistory, ...history);
    if (orderShown) this.#showing.push(...history);
    if (record.order && record.order.noticeCount > NOTICES_KEPT_WHOLE) this.#withManyNotices.add(record.order.id);
    this.#add<CardRow>(saveCards, ...added.cards);
    const notices = composeNotices(this.#engine, record, added.notices, this.#now);
    if (orderShown && before.order?.noticeCount === 0) this.#onFirstNotices?.(notices, orderShown);
    notices.push(
      ...operatorNotices(this.#engine, notices),
      ...buyerNotices(this.#engine, before, record, added.notices, this.#now),
    );
    this.#add<NoticeRow>(insertNotices, ...notices);
    this.#add<NoticeRow>(reviveMail, ...notices.filter(mayRecur));
    for (const { destination, start } of notices) if (!start) this.workers.add(`notices:${destination}`);
    for (const row of record.cases) {
      if (added.notices.some(({ subjectId }) => subjectId === row.id)) this.openedCases.push(row);
      // Money has moved, so what a failed event claimed may be true by now.
      const mayHold = added.ledger.length > 0 && row.kind === "event_failed" && row.status === "open";
      if (mayHold) this.#add(retryEvents, { id: row.evidence.eventId, now: this.#now });
    }
  }

  /** Has the invoice worker look at an order that has been sold, or whose sale has changed. */
  queueForInvoices(before: OrderRecord, after: OrderRecord): void {
    if (!mayNeedDocument(before, after)) return;
    this.#add(queueForInvoices, { id: after.order?.id, sold: !isSold(before), now: this.#now });
    this.workers.add("invoices");
  }

  /** Takes the rows that differ between a record as it was loaded and as it now stands. */
  compare(before: OrderRecord, after: OrderRecord): void {
    if (before.order && after.order) this.#compareOrders(before.order, after.order);
    this.#compareRows(PARTS.attempts, before.attempts, after.attempts, "attempts");
    this.#compareRows(PARTS.payments, before.payments, after.payments, "payments");
    this.#compareRows(PARTS.refunds, before.refunds, after.refunds);
    this.#compareRows(PARTS.disputes, before.disputes, after.disputes);
    this.#compareRows(PARTS.operations, before.operations, after.operations, "operations");
    this.#compareRows(PARTS.cases, before.cases, after.cases);
  }

  async write(tx: Sql): Promise<void> {
    const parts = ALL_STATEMENTS.flatMap((statement, index) =>
      this.#rows.has(statement) ? [{ statement, index }] : [],
    );
    if (parts.length === 0) return;
    await keepOnlyChanges(
      tx,
      this.#showing.filter(({ orderId }) => this.#withManyNotices.has(orderId)),
    );
    const key = parts.map(({ index }) => index).join();
    const orders = sumOf(ORDER_UPDATES, (statement) => this.#rows.get(statement)?.length ?? 0);
    const text = statements.getOrInsertComputed(key, () => {
      const steps = parts.map(({ statement, index }, place) => `step${index} as (${statement(`$${place + 1}::json`)})`);
      const counts = parts.flatMap(({ statement, index }) =>
        ORDER_UPDATES.includes(statement) ? `(select count(*) from step${index})` : [],
      );
      const result = `result as (select ${counts.join(" + ") || 0} as orders)`;
      return `with ${[...steps, result].join(",\n")}${FROM_RESULT}`;
    });
    const [written] = await tx.query<{ orders: number }>(
      text,
      parts.map(({ statement }) => toJson(this.#rows.get(statement))),
    );
    if (written?.orders !== orders) throw new Error("An order changed while it was locked.");
  }

  #compareOrders(before: OrderRow, after: OrderRow): void {
    if (!ORDERS.differs(before, after)) return;
    const [statement, table] =
      before.amendments === after.amendments ? [updateOrders, ORDERS] : [amendOrders, AMENDED_ORDERS];
    this.#add(statement, Object.assign(table.changes(after), { wasRevision: before.revision }));
    if (after.dueAt !== null && after.dueAt <= this.#now) this.workers.add("orders");
    if (after.kind === "membership") {
      this.#add(wakeMemberships, { id: after.reference, now: this.#now });
      this.workers.add("memberships");
    }
    if (after.kind === "card_setup" && after.status === "paid") {
      this.#add(wakeForNewCards, { id: after.id, now: this.#now });
      this.workers.add("memberships");
    }
    if (before.shipmentHeld !== after.shipmentHeld)
      this.#add(holdShipments, { id: after.id, held: after.shipmentHeld, now: this.#now });
  }

  #compareRows<Row extends { id: string; dueAt?: Instant | null; accountId?: number | null }>(
    { table, insert, update }: Part<Row>,
    before: Row[],
    after: Row[],
    worker?: string,
  ): void {
    // Rules only ever add rows at the end.
    after.forEach((row, index) => {
      const old = before[index];
      if (old && !table.differs(old, row)) return;
      if (old) this.#add(update, table.changes(row));
      else this.#add(insert, row);
      if (worker && (row.dueAt ?? Infinity) <= this.#now)
        this.workers.add(accountWorkerName(worker, row.accountId ?? null));
    });
  }

  #add<Row>(statement: Statement, ...rows: Row[]): void {
    if (rows.length > 0) this.#rows.getOrInsert(statement, []).push(...rows);
  }
}

const ALL_STATEMENTS: Statement[] = [
  ...ORDER_UPDATES,
  ...Object.values(PARTS).flatMap(({ insert, update }) => [insert, update]),
  insertLedger,
  insertDeclines,
  insertLateFacts,
  insertHistory,
  insertNotices,
  saveCards,
  holdShipments,
  reviveMail,
  retryEvents,
  wakeMemberships,
  wakeForNewCards,
  queueForInvoices,
];
