import { INVOICES, type InvoiceRow } from "../../billing/invoices/rows.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { TaxRow } from "../../core/shapes/reports.ts";
import { SLOT_MS, within } from "../../core/totals/figures.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import type { Page } from "../../platform/database/pages.ts";
import { timestamp } from "../../platform/database/table.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { isoTime } from "../../platform/time.ts";
import type { Interval, Period } from "./periods.ts";

/** All the documents of one period that are alike in these fields. A credit note's sums are positive. */
export interface TaxTotal
  extends Pick<InvoiceRow, "mode" | "currency" | "kind" | "reason" | "totalMinor" | "taxMinor"> {
  period: number;
  taxPercent: string | null;
  documents: number;
}

const unsummed = (from: string, to: string): string => `
  select mode, currency, "taxPercent", kind, reason, 1, "totalMinor", "taxMinor"
  from paidonce.invoices, json_to_recordset(taxes) as rate("taxPercent" text, "totalMinor" bigint, "taxMinor" bigint)
  where ${within("issued_at", from, to)}`;

/** A period's whole slots come from their sums, and whatever is left at either end from the documents. */
const TOTALS = `
  select period, mode, currency, tax_percent as "taxPercent", kind, reason,
    sum(documents) as documents, sum(total_minor) as "totalMinor", sum(tax_minor) as "taxMinor"
  from json_to_recordset($1) as p(period integer, "from" float8, first float8, last float8, "to" float8), lateral (
    select mode, currency, tax_percent, kind, reason, documents, total_minor, tax_minor
    from paidonce.tax_slots where ${within("slot", "p.first", "p.last")}
    union all ${unsummed('p."from"', "p.first")}
    union all ${unsummed("p.last", 'p."to"')} offset 0) parts
  group by 1, 2, 3, 4, 5, 6 order by 1, 2, 3, tax_percent::numeric desc nulls last, 5, 6`;

export function taxTotals(tx: Sql, periods: Interval[]): Promise<TaxTotal[]> {
  const plans = periods.map(({ from, to }, period) => {
    const first = Math.min(Math.ceil(from / SLOT_MS) * SLOT_MS, to);
    return { period, from, first, last: Math.max(Math.floor(to / SLOT_MS) * SLOT_MS, first), to };
  });
  return tx.query<TaxTotal>(TOTALS, [JSON.stringify(plans)]);
}

/** The report's tax by rate: what was invoiced, less what was credited. */
export async function taxRows(tx: Sql, periods: Period[]): Promise<TaxRow[]> {
  const groups = Map.groupBy(await taxTotals(tx, periods), ({ period, mode, currency, taxPercent }) =>
    [period, mode, currency, taxPercent].join(),
  );
  return [...groups.values()].map((alike) => {
    const [{ period, mode, currency, taxPercent }] = alike;
    const { name, from, to } = required(periods[period], "the period");
    const sum = (wanted: TaxTotal["kind"], field: "documents" | "totalMinor" | "taxMinor"): number =>
      sumOf(alike, (each) => (each.kind === wanted ? each[field] : 0));
    const [invoicedTaxMinor, creditedTaxMinor] = [sum("invoice", "taxMinor"), sum("credit_note", "taxMinor")];
    const totalMinor = sum("invoice", "totalMinor") - sum("credit_note", "totalMinor");
    const taxMinor = invoicedTaxMinor - creditedTaxMinor;
    return {
      ...{ period: name, from: isoTime(from), to: isoTime(to), currency, mode, taxPercent },
      ...{ invoices: sum("invoice", "documents"), creditNotes: sum("credit_note", "documents") },
      ...{ netMinor: totalMinor - taxMinor, taxMinor, totalMinor, invoicedTaxMinor, creditedTaxMinor },
    };
  });
}

export type ListedDocument = Omit<InvoiceRow, "lines">;

const DOCUMENTS_AT_ONCE = 1000;

const DOCUMENTS = `
  select position, ${INVOICES.fields.replace('lines as "lines", ', "")} from paidonce.invoices
  where ${within("issued_at", "$1", "$2")} and (issued_at, position) > (${timestamp("$1")}, $3)
  order by issued_at, position limit ${DOCUMENTS_AT_ONCE}`;

/** The documents of an interval, oldest first. */
export async function documentsPage(
  { db }: Engine,
  { from, to }: Interval,
  cursor = `${from} 0`,
): Promise<Page<ListedDocument>> {
  const [after, position] = cursor.split(" ").map(Number);
  const data = await db.query<ListedDocument & { position: number }>(DOCUMENTS, [after, to, position]);
  const last = data[DOCUMENTS_AT_ONCE - 1];
  return { data, next: last ? `${last.issuedAt} ${last.position}` : null };
}
