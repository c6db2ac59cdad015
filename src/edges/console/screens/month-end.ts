import { html } from "hono/html";
import { FORMATS, type Format, formatsFor } from "../../../backoffice/books/account-names.ts";
import { datesOfMonth } from "../../../backoffice/books/month-end.ts";
import type { MonthEndRow } from "../../../core/shapes/month-end.ts";
import { notFound } from "../../../platform/errors.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { amountText, money, when, words } from "../format.ts";
import { HEADERS } from "../frame.ts";
import { badge, type Column, card, empty, small, table, tableCard, userText } from "../parts.ts";
import type { Content, Markup, Show, Visit } from "../visit.ts";
import { amount, currencyGroupOf, missingFees, today } from "./figures.ts";

const PLACES: Record<MonthEndRow["ledgerAccount"], string> = {
  provider: "At the provider",
  reserves: "Held in reserve",
  in_transit: "In transit",
  bank: "Banked",
  cash: "Cash",
  unexplained: "Unexplained",
};

const PROGRAMS: Record<Format, [name: string, ending: string]> = {
  hledger: ["hledger", "journal"],
  beancount: ["Beancount", "beancount"],
  xero: ["Xero", "csv"],
  quickbooks: ["QuickBooks", "csv"],
};

const MONTH_FORMAT = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", month: "long", year: "numeric" });

const monthText = (month: string): string => MONTH_FORMAT.format(new Date(month));

const monthOf = (visit: Visit): string => visit.query.month ?? today(visit).slice(0, 7);

type Figure = keyof MonthEndRow & `${string}Minor`;

function balancesCard(visit: Visit, group: string, rows: [MonthEndRow, ...MonthEndRow[]]): Markup {
  const [{ currency, mode, indicative }] = rows;
  const sum = (name: Figure | "feesUnknown"): number => sumOf(rows, (row) => row[name]);
  const total = { ...rows[0], other: {}, feesUnknown: sum("feesUnknown") };
  const figure = (label: string, name: Figure, detail?: (row: MonthEndRow) => Content): Column<MonthEndRow> => [
    label,
    (row) => [amount(row === total ? sum(name) : row[name], currency), detail?.(row)],
    "end",
  ];
  const columns: Column<MonthEndRow>[] = [
    ["Where", (row) => (row === total ? "Total" : [PLACES[row.ledgerAccount], small(userText(row.name))])],
    figure("Opening", "openingMinor"),
    figure("Takings", "takingsMinor"),
    figure("Refunds", "refundsMinor"),
    figure("Disputes", "disputesMinor"),
    figure("Fees", "feesMinor", missingFees),
    figure("Payouts", "payoutsMinor"),
    figure("Deposits", "depositsMinor"),
    figure("Other", "otherMinor", ({ other }) =>
      Object.entries(other).map(([kind, amountMinor]) => small(`${words(kind)} ${amountText(amountMinor, currency)}`)),
    ),
    figure("Closing", "closingMinor"),
  ];
  const query = { month: monthOf(visit), currency, mode, indicative: String(indicative) };
  const exports = html`<nav class="tabs" aria-label="Export ${group}">${formatsFor(visit.engine).map(
    (format) => html`<a href="${visit.href(`/month-end/export/${format}`, query)}">${PROGRAMS[format][0]} export</a>`,
  )}</nav>`;
  return card(group, table(`Balances in ${group}`, rows, columns, rows.length > 1 ? total : undefined), exports);
}

function providersCard(visit: Visit, rows: MonthEndRow[]): Content {
  const readings = rows.flatMap(({ name, currency, providerBalance }) =>
    providerBalance ? { name, currency, ...providerBalance } : [],
  );
  const why = "Other systems' sales and standalone fees differ until a payout lists them.";
  return tableCard(
    "The providers' own balances",
    readings,
    [
      ["Account", ({ name }) => userText(name)],
      ["Last asked", ({ readAt }) => when(visit, readAt)],
      ["Theirs", (row) => money(row.amountMinor, row.currency), "end"],
      ["Ours then", (row) => money(row.ledgerMinor, row.currency), "end"],
      [
        "Difference",
        (row) => (row.differenceMinor === 0 ? badge("Agrees", "good") : money(row.differenceMinor, row.currency)),
        "end",
      ],
    ],
    readings.some(({ differenceMinor }) => differenceMinor !== 0) && small(why),
  );
}

export const monthEndScreen: Show = async (visit) => {
  const month = monthOf(visit);
  const { data, timeZone } = await visit.library.reports.monthEnd(datesOfMonth(month));
  const step = (months: number): Content => {
    const other = Temporal.PlainYearMonth.from(month).add({ months }).toString();
    const href = visit.href("/month-end", { month: other });
    return other <= today(visit) && html`<a class="button" href="${href}">${monthText(other)}</a>`;
  };
  const groups = [...Map.groupBy(data, (row) => currencyGroupOf(visit, row))];
  return {
    title: `Month end: ${monthText(month)}`,
    lead: `Where the money was and what moved it, in ${timeZone} time. Money that left is negative.`,
    buttons: [step(-1), step(1)],
    content:
      groups.length > 0
        ? [groups.map(([group, rows]) => balancesCard(visit, group, rows)), providersCard(visit, data)]
        : card(null, empty("No money was held or moved", "Try another month.")),
  };
};

export const booksDownload: Show = async (visit) => {
  const format = FORMATS.find((each) => each === visit.id);
  if (!format) throw notFound("export", visit.id);
  const { currency, indicative } = visit.query;
  const month = monthOf(visit);
  // The library checks each of these, and names any that is wrong.
  const mode = visit.query.mode as MonthEndRow["mode"] | undefined;
  const stream = await visit.library.reports.export({ ...datesOfMonth(month), format, currency, mode, indicative });
  const name = [format, month, currency?.trim()].filter(Boolean).join("-");
  const disposition = `attachment; filename="${name}.${PROGRAMS[format][1]}"`;
  return new Response(stream, {
    headers: { ...HEADERS, "content-type": "text/plain; charset=utf-8", "content-disposition": disposition },
  });
};
