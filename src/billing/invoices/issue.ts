import { setTimeout } from "node:timers/promises";
import type { Engine } from "../../core/engine/engine.ts";
import { isFlooded } from "../../core/engine/flood.ts";
import { type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { instant, timestamp, toJson } from "../../platform/database/table.ts";
import { messageOf } from "../../platform/errors.ts";
import { type Instant, isoTime, MINUTE, SECOND } from "../../platform/time.ts";
import { INVOICES, type InvoiceRow, type Particulars } from "./rows.ts";
import { documentsDue, type Unissued } from "./rules.ts";
import { loadSales, type Sale } from "./sales.ts";
import { lockSeries, numberOf, type Series } from "./series.ts";

const CHANGES_AT_ONCE = 300;

/** Changes gather for this long, so that a busy shop issues in large batches. */
const GATHER_MS = 200;

/** Settling comes first in a flood. An invoice that somebody asks for meanwhile is issued on the spot. */
const FLOOD_WAIT_MS = SECOND;

const RETRY_ORDER_MS = 10 * MINUTE;

const QUEUE = new Queue<Leased>(`
  update paidonce.invoicing t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.invoicing t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)
      and t.settings is not null and (select paused_at is null from paidonce.installation)
      and exists (select from paidonce.invoice_queue where retry_at is null or retry_at <= $1)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries`);

const RETRY: Retry<Leased> = {
  firstMs: 5 * SECOND,
  longestMs: MINUTE,
  level: "error",
  message: "invoices could not be issued, and will be tried again",
  logged: () => ({}),
};

// An order's rows are taken together, or a later change could be judged without the one that made the sale.
const take = (orderIdsSql: string): string => `
  with taken as (delete from paidonce.invoice_queue where order_id = any(${orderIdsSql}) returning *)
  select order_id as "orderId", bool_or(sold) as sold, ${instant("min(queued_at)")} as "queuedAt"
  from taken group by order_id order by min(id)`;

const TAKE_OLDEST = take(`array(
  select order_id from paidonce.invoice_queue where retry_at is null or retry_at <= ${timestamp("$1")}
  order by id limit ${CHANGES_AT_ONCE})`);

const TAKE_THESE = take("$1");

const PUT_BACK = `
  insert into paidonce.invoice_queue (order_id, sold, queued_at, retry_at) values ($1, $2, ${timestamp("$3")}, ${timestamp("$4")})`;

const LATEST = `
  select kind, mode, place, ${instant("issued_at")} as "issuedAt"
  from (select distinct kind, mode from json_to_recordset($1) as x(kind text, mode text)) wanted, lateral (
    select place, issued_at from paidonce.invoices i where (i.kind, i.mode) = (wanted.kind, wanted.mode)
    order by place desc limit 1) latest`;

const INSERT = INVOICES.insert("$1");

interface Queued {
  orderId: string;
  sold: boolean;
  queuedAt: Instant;
}

/** Issues documents apart from settling, which therefore never waits for a number. */
export function invoiceWorker(engine: Engine): QueueWorker {
  let waitMs = GATHER_MS;
  return queueWorker(engine, {
    name: "invoices",
    queue: QUEUE,
    sizeMax: 1,
    batchesMax: 1,
    giveWay: () => setTimeout(waitMs),
    work: (rows) =>
      workOnEach(engine, QUEUE, rows, RETRY, async () => {
        const isBehind = (await issue(engine, TAKE_OLDEST, engine.clock.now())) > CHANGES_AT_ONCE / 2;
        waitMs = !isBehind ? GATHER_MS : (await isFlooded(engine)) ? FLOOD_WAIT_MS : 0;
      }),
  });
}

/** Those of the orders that may still lack a document. */
export async function awaitingDocuments(sql: Sql, orderIds: string[]): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select distinct order_id as id from paidonce.invoice_queue
     where order_id = any($1) and (select settings is not null from paidonce.invoicing)`,
    [orderIds],
  );
  return rows.map(({ id }) => id);
}

/** Issues what these orders are waiting for, for a caller who can't wait for the worker. A failure is left to that. */
export async function issueNow(engine: Engine, orderIds: string[]): Promise<void> {
  const waiting = await awaitingDocuments(engine.db, orderIds);
  if (waiting.length === 0 || engine.clock.fault()) return;
  await issue(engine, TAKE_THESE, waiting).catch((error) =>
    engine.log.warn({ error: messageOf(error) }, RETRY.message),
  );
}

/** A number is drawn and used in one transaction, under one lock, so neither a race nor a crash can skip or repeat it. */
function issue(engine: Engine, takeSql: string, takeValue: unknown): Promise<number> {
  const { db, ids, clock, log } = engine;
  return db.transaction(async (tx) => {
    const series = await lockSeries(tx);
    if (!series) return 0;
    const queued = new Map((await tx.query<Queued>(takeSql, [takeValue])).map((row) => [row.orderId, row]));
    const due: [Sale, Unissued[]][] = [];
    for (const sale of await loadSales(tx, [...queued.keys()])) {
      const { orderId, sold, queuedAt } = required(queued.get(sale.id), "the queued order");
      try {
        due.push([sale, documentsDue(sale, sold, ids)]);
      } catch (error) {
        log.error({ orderId, error: messageOf(error) }, "an order's invoice could not be worked out");
        await tx.query(PUT_BACK, [orderId, sold, queuedAt, clock.now() + RETRY_ORDER_MS]);
      }
    }
    const rows = await numbered(tx, series, due, clock.now());
    if (rows.length > 0) await tx.query(INSERT, [toJson(rows)]);
    return queued.size;
  });
}

async function numbered(tx: Sql, series: Series, due: [Sale, Unissued[]][], now: Instant): Promise<InvoiceRow[]> {
  const wanted = due.flatMap(([, documents]) => documents.map(({ kind, mode }) => ({ kind, mode })));
  if (wanted.length === 0) return [];
  const latest = await tx.query<Pick<InvoiceRow, "kind" | "mode" | "place" | "issuedAt">>(LATEST, [toJson(wanted)]);
  const places = new Map(latest.map(({ kind, mode, place }) => [kind + mode, place]));
  // Dates never run backwards in a series, though two hosts' clocks differ a little.
  const issuedAt = Math.max(now, ...latest.map((row) => row.issuedAt));
  const { name, address, taxId = null } = series.settings.seller;
  const common = { seller: { name, address, taxId }, issuedOn: dayOf(issuedAt, series) };

  return due.flatMap(([sale, documents]) => {
    const rows = [...(sale.documents ?? [])];
    for (const document of documents) {
      const { kind, mode, invoiceId } = document;
      const place = (places.get(kind + mode) ?? 0) + 1;
      places.set(kind + mode, place);
      const invoice = rows.find(({ id }) => id === invoiceId);
      const particulars = { ...(invoice ? aboutInvoice(invoice) : aboutSale(sale, series)), ...common };
      if (mayRepeatLostOne(sale, document, series)) particulars.replacesBefore = isoTime(series.restoredAt);
      rows.push({ ...document, place, number: numberOf(series, { kind, mode, place }), particulars, issuedAt });
    }
    return rows.slice(sale.documents?.length);
  });
}

function dayOf(at: Instant, { settings }: Series): string {
  return Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(settings.timeZone).toPlainDate().toString();
}

function aboutSale(sale: Sale, series: Series): Partial<Particulars> {
  const { buyer, kind, reference, description, period, paidAt, terms } = sale;
  return {
    buyer: buyer ?? undefined,
    // A period's reference is its membership's id, which means nothing to the buyer.
    reference: (kind === "sale" && reference) || undefined,
    description: description ?? undefined,
    locale: sale.locale ?? undefined,
    terms: (paidAt === null && terms !== "reservation" && terms !== "accepted" && terms) || undefined,
    period: period ? { from: dayOf(period.from, series), to: dayOf(period.to, series) } : undefined,
  };
}

/** A credit note goes to whoever had the invoice, even if their details have since been changed or erased. */
function aboutInvoice({ id, number, particulars }: InvoiceRow): Partial<Particulars> {
  const { buyer, reference, description, locale, period, issuedOn } = particulars;
  return { buyer, reference, description, locale, period, credits: { id, number, issuedOn } };
}

function mayRepeatLostOne(sale: Sale, { refundId }: Unissued, { restoredAt }: Series): boolean {
  if (restoredAt === null) return false;
  const refund = sale.refunds?.find(({ id }) => id === refundId);
  const times = refund ? [refund.createdAt] : [sale.createdAt, ...(sale.payments ?? []).map(({ paidAt }) => paidAt)];
  return times.some((at) => at <= restoredAt);
}
