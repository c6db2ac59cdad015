import type { Engine } from "../../core/engine/engine.ts";
import type { InvoiceSettings } from "../../core/settings/invoices.ts";
import type { Sql } from "../../platform/database/database.ts";
import { instant, timestamp, toJson } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import type { InvoiceRow } from "./rows.ts";

/** What every process issues documents by. */
export interface Series {
  settings: InvoiceSettings & { timeZone: string };
  restoreMark: string | null;
  restoredAt: Instant | null;
}

const THIS_DATABASE = `concat_ws(' ', date_part('epoch', pg_postmaster_start_time()),
  (select oid from pg_database where datname = current_database()), pg_relation_filenode('paidonce.invoices'))`;

const LOCK = `
  update paidonce.invoicing t set issued_in = ${THIS_DATABASE}
  where t.settings is not null and (select paused_at is null from paidonce.installation)
  returning settings, restore_mark as "restoreMark", ${instant("restored_at")} as "restoredAt"`;

/** Makes every other issuer wait until this transaction ends. Undefined while nothing may be issued. */
export async function lockSeries(tx: Sql): Promise<Series | undefined> {
  return (await tx.query<Series>(LOCK))[0];
}

export function numberOf(
  { settings: { prefix = "INV" }, restoreMark }: Series,
  { mode, kind, place }: Pick<InvoiceRow, "mode" | "kind" | "place">,
): string {
  const start = /[a-z0-9]$/i.test(prefix) ? `${prefix}-` : prefix;
  const marks = `${kind === "credit_note" ? "CN-" : ""}${restoreMark ? `${restoreMark}-` : ""}`;
  return `${mode === "test" ? "TEST-" : ""}${start}${marks}${String(place).padStart(6, "0")}`;
}

const MARK = `
  update paidonce.invoicing set restore_mark = $1, restored_at = ${timestamp("$2")}
  where settings is not null and issued_in is distinct from ${THIS_DATABASE}
    and (select paused_at is not null from paidonce.installation)`;

/**
 * Ends a pause for invoices. Buyers may hold documents that a restore has lost, and nobody can tell us their numbers. So
 * the count goes on from what is stored, under a mark that no earlier number has. A pause with no restore needs none.
 */
export async function markRestore({ random, clock }: Engine, tx: Sql): Promise<void> {
  await tx.query(MARK, [`R${random(4).toUpperCase()}`, clock.now()]);
}

const TURN_OFF = `update paidonce.invoicing set settings = null, switched_at = ${timestamp("$1")} where settings is not null`;

// Orders that have an invoice may have been refunded while invoices were off.
const TURN_ON = `
  with missed as (
    insert into paidonce.invoice_queue (order_id, sold, queued_at)
    select distinct h.order_id, false, ${timestamp("$2")} from paidonce.invoicing t, paidonce.history h
    where t.settings is null and t.switched_at is not null and h.at >= t.switched_at
      and exists (select from paidonce.invoices where order_id = h.order_id))
  update paidonce.invoicing set settings = $1::text::json,
    switched_at = case when settings is null then ${timestamp("$2")} else switched_at end
  where settings::text is distinct from $1::text`;

/** Stores the setting, so that a process without it still issues documents. Leaving it out changes nothing. */
export async function registerInvoices({
  db,
  clock,
  settings,
}: Pick<Engine, "db" | "clock" | "settings">): Promise<void> {
  const { invoices, console } = settings;
  if (invoices === false) await db.query(TURN_OFF, [clock.now()]);
  else if (invoices)
    await db.plainTransaction((tx) =>
      tx.query(TURN_ON, [toJson({ ...invoices, timeZone: console.timeZone }), clock.now()]),
    );
}
