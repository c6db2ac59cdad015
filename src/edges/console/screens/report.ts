import { html } from "hono/html";
import type { z } from "zod";
import type { rowPaymentsQuery } from "../../../backoffice/reports/lines.ts";
import { wallClock } from "../../../backoffice/reports/periods.ts";
import type { Report, ReportPayment, ReportRow, TaxRow } from "../../../core/shapes/reports.ts";
import { notFound, PaidonceError } from "../../../platform/errors.ts";
import { formatRate } from "../../../platform/money/amounts.ts";
import { isoTime } from "../../../platform/time.ts";
import { field } from "../fields.ts";
import { grouped, when, words } from "../format.ts";
import { HEADERS } from "../frame.ts";
import { type Column, card, code, empty, link, note, pager, small, table, userText } from "../parts.ts";
import { type Content, filtersOf, type Markup, type Query, type Show, type Visit, withQuery } from "../visit.ts";
import { addDays, amount, currencyGroupOf, methodWords, missingFees, type Totals, today, totalsOf } from "./figures.ts";

const ROW_NAMES = ["provider", "method", "currency", "mode", "indicative"] as const;

/** By default, the last thirty days. */
function intervalOf(visit: Visit): { from: string; to: string; timeZone: string } {
  const { from = addDays(today(visit), -29), to = today(visit), timeZone = visit.timeZone } = visit.query;
  return { from, to, timeZone };
}

/** The first and the last day, in the report's zone. The library must have checked the interval. */
function daysOf(visit: Visit): { from: string; to: string } {
  const { from, to, timeZone } = intervalOf(visit);
  const dayOf = (bound: string, beforeMs: number): string =>
    bound.includes("T") ? wallClock(timeZone)(isoTime(Date.parse(bound) - beforeMs)).slice(0, 10) : bound;
  return { from: dayOf(from, 0), to: dayOf(to, 1) };
}

/** The library checks both, and names what is wrong. */
const wholeQuery = (visit: Visit): ReturnType<typeof intervalOf> & { by?: "day" | "month" } => ({
  ...intervalOf(visit),
  by: visit.query.by as "day" | undefined,
});
const rowQuery = (visit: Visit): ReturnType<typeof intervalOf> & Query => ({
  ...intervalOf(visit),
  ...Object.fromEntries(ROW_NAMES.map((name) => [name, visit.query[name]])),
});

function download({ href }: Visit, name: keyof typeof EXPORTS, query: Query, label: string): Markup {
  return html`<a class="button" href="${href(`/report/csv/${name}`, query)}">${label}</a>`;
}

type Sums = Omit<Totals, "failedAttempts">;

function sumColumns<Row extends Sums>(rows: Row[], currencyOf: (row: Row) => string): Column<Row>[] {
  const all: [string, keyof Sums][] = [
    ["Gross", "grossMinor"],
    ["Surcharges", "surchargesMinor"],
    ["Refunds", "refundsMinor"],
    ["Disputes", "disputesMinor"],
    ["Fees", "knownFeesMinor"],
    ["Net", "knownNetMinor"],
  ];
  return all
    .filter(([, name]) => name !== "surchargesMinor" || rows.some((row) => row[name] !== 0))
    .map(([label, name]) => [
      label,
      (row) => [amount(row[name], currencyOf(row)), name.startsWith("known") && missingFees(row)],
      "end",
    ]);
}

function currencyCard(visit: Visit, { timeZone }: Report, group: string, rows: [ReportRow, ...ReportRow[]]): Markup {
  type Line = Totals & { row?: ReportRow };
  const lines = rows.map((row): Line => ({ ...row, row }));
  const open = (row: ReportRow | undefined, label: Content): Content => {
    if (!row) return label;
    const key = Object.fromEntries(ROW_NAMES.map((name) => [name, String(row[name])]));
    return link(visit, withQuery("/report/payments", { from: row.from, to: row.to, timeZone, ...key }), label);
  };
  const columns: Column<Line>[] = [
    ["Method", ({ row }) => open(row, row ? userText(methodWords(row.method)) : "Total")],
    ["Provider", ({ row }) => row && words(row.provider)],
    ["Payments", ({ row, payments }) => open(row, grouped(payments)), "end"],
    ...sumColumns(lines, () => rows[0].currency),
    ["Fee rate", ({ row }) => row && formatRate(row.feeRate), "end"],
    ["Failed attempts", ({ failedAttempts }) => grouped(failedAttempts), "end"],
  ];
  if (rows.some(({ agreedFeeRate }) => agreedFeeRate !== null))
    columns.splice(-1, 0, ["Agreed rate", ({ row }) => row && formatRate(row.agreedFeeRate), "end"]);
  if (rows[0].period)
    columns.splice(1, 0, ["Period", ({ row }) => row && html`<span class="sum">${row.period}</span>`]);
  return card(group, table(`Payments in ${group}`, lines, columns, rows.length > 1 ? totalsOf(rows) : undefined));
}

function taxCards(visit: Visit, { tax }: Report): Markup[] {
  const sum = (label: string, name: "netMinor" | "taxMinor" | "totalMinor"): Column<TaxRow> => [
    label,
    (row) => amount(row[name], row.currency),
    "end",
  ];
  const columns: Column<TaxRow>[] = [
    ["Rate", ({ taxPercent }) => (taxPercent === null ? "No rate" : `${taxPercent}%`)],
    ["Invoices", ({ invoices }) => grouped(invoices), "end"],
    ["Credit notes", ({ creditNotes }) => grouped(creditNotes), "end"],
    sum("Before tax", "netMinor"),
    sum("Tax", "taxMinor"),
    sum("With tax", "totalMinor"),
  ];
  if (tax[0]?.period) columns.splice(1, 0, ["Period", ({ period }) => html`<span class="sum">${period}</span>`]);
  return [...Map.groupBy(tax, (row) => currencyGroupOf(visit, { ...row, indicative: false }))].map(([group, rows]) =>
    card(`Tax in ${group}, less credit notes`, table(`Tax in ${group}`, rows, columns)),
  );
}

export const reportScreen: Show = async (visit) => {
  const query = wholeQuery(visit);
  const report = await visit.library.reports.payments(query).catch((error) => {
    if (error instanceof PaidonceError && error.code === "invalid_request") return error;
    throw error;
  });
  const groupings: [string, string][] = [
    ["", "Nothing"],
    ["day", "Day"],
    ["month", "Month"],
  ];
  const form = html`<form class="filters" action="${visit.href("/report")}">
${field({ name: "from", label: "From", type: "date" }, query.from)}${field({ name: "to", label: "To, inclusive", type: "date" }, query.to)}
${field({ name: "by", label: "Split by", choices: groupings }, query.by)}${field({ name: "timeZone", label: "Time zone" }, query.timeZone)}
<button class="button first">Show</button></form>`;
  const about = {
    title: "Report",
    lead: "From the ledger. A later refund belongs to its own day, so past figures don't move.",
  };
  if (report instanceof PaidonceError)
    return {
      ...about,
      status: 400,
      content: [
        form,
        note(
          report.fields.map(({ field: name, message }) => `${words(name)} ${message}.`).join(" ") || report.message,
          "bad",
        ),
      ],
    };
  const groups = [...Map.groupBy(report.data, (row) => currencyGroupOf(visit, row))].map(([group, rows]) =>
    currencyCard(visit, report, group, rows),
  );
  return {
    ...about,
    buttons: [
      download(visit, "report", query, "Report as CSV"),
      download(visit, "journal", intervalOf(visit), "Journal as CSV"),
      report.tax.length > 0 && [
        download(visit, "tax", query, "Tax as CSV"),
        download(visit, "invoices", intervalOf(visit), "Invoices as CSV"),
      ],
    ],
    content: [
      form,
      groups.length > 0 ? groups : card(null, empty("No money moved in this interval", "Try a longer one.")),
      taxCards(visit, report),
    ],
  };
};

const EVENTS_SHOWN_MAX = 6;

export const reportPaymentsScreen: Show = async (asked) => {
  const query = rowQuery(asked);
  const visit = { ...asked, timeZone: query.timeZone };
  const { data, next } = await visit.library.reports.rowPayments({
    ...filtersOf<z.input<typeof rowPaymentsQuery>>(visit),
    ...query,
  });
  const events = ({ eventIds }: ReportPayment): Content =>
    eventIds
      .slice(0, EVENTS_SHOWN_MAX)
      .map((id, index) => [
        index > 0 && ", ",
        link(visit, `/events/${id}`, html`<span class="unseen">Event </span>#${id}`),
      ]);
  const columns: Column<ReportPayment>[] = [
    [
      "Payment",
      (row) => [
        link(visit, `/payments/${row.paymentId}`, code(row.providerReference)),
        small(userText(row.orderReference)),
      ],
    ],
    ["Posted", ({ postedAt }) => when(visit, postedAt)],
    ...sumColumns<ReportPayment>(data, ({ currency }) => currency),
    ["Events", (row) => [events(row), row.eventIds.length > EVENTS_SHOWN_MAX && ", …"]],
  ];
  if (!query.currency) columns.splice(2, 0, ["Currency", ({ currency, mode }) => `${currency} (${mode})`]);
  const bound = (text: string): Content => (text.includes("T") ? when(visit, new Date(text).toISOString()) : text);
  const none = empty("No payments", "This row holds only failed attempts, or nothing at all.");
  return {
    title: `${query.method ? methodWords(query.method) : "All"} payments${query.currency ? ` in ${query.currency}` : ""}`,
    lead: [query.provider && [userText(words(query.provider)), ", "], bound(query.from), " to ", bound(query.to)],
    section: "/report",
    sectionQuery: { ...daysOf(visit), timeZone: query.timeZone },
    timeZone: query.timeZone,
    buttons: data.length > 0 && download(visit, "payments", query, "These payments as CSV"),
    content: card(null, [data.length > 0 ? table("Payments", data, columns) : none, pager(visit, next)]),
  };
};

const EXPORTS = {
  report: (visit: Visit) => visit.library.reports.paymentsCsv(wholeQuery(visit)),
  payments: (visit: Visit) => visit.library.reports.rowPaymentsCsv(rowQuery(visit)),
  journal: (visit: Visit) => visit.library.reports.journalCsv(intervalOf(visit)),
  tax: (visit: Visit) => visit.library.reports.taxCsv(wholeQuery(visit)),
  invoices: (visit: Visit) => visit.library.reports.invoicesCsv(intervalOf(visit)),
};

export const reportCsv: Show = async (visit) => {
  const read = Object.entries(EXPORTS).find(([name]) => name === visit.id)?.[1];
  if (!read) throw notFound("export", visit.id);
  const stream = await read(visit);
  const { from, to } = daysOf(visit);
  const disposition = `attachment; filename="${visit.id}-${from}-to-${to}.csv"`;
  return new Response(stream, {
    headers: { ...HEADERS, "content-type": "text/csv; charset=utf-8", "content-disposition": disposition },
  });
};
