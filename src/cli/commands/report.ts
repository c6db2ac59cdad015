import { type Command, Option } from "commander";
import { z } from "zod";
import { intervalQuery, wallClock } from "../../backoffice/reports/periods.ts";
import type { Report, ReportRow } from "../../core/shapes/reports.ts";
import { validate } from "../../platform/errors.ts";
import { formatAmount, formatRate } from "../../platform/money/amounts.ts";
import { isoTime, systemClock } from "../../platform/time.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult, printStream, table } from "../output.ts";
import { withPayments } from "../payments.ts";
import { parseDateOrTime } from "../times.ts";

const EXPORTS = {
  report: "paymentsCsv",
  payments: "rowPaymentsCsv",
  journal: "journalCsv",
  tax: "taxCsv",
  invoices: "invoicesCsv",
} as const;

interface ReportOptions extends CommonOptions {
  from?: string;
  to?: string;
  timeZone: string;
  by?: "day" | "month";
  csv?: keyof typeof EXPORTS;
}

const HELP = `
A plain date is a day in the time zone. A time needs its own offset.

Examples:
  paidonce report
  paidonce report --from 2027-01-01 --to 2027-12-31 --by month --time-zone Africa/Johannesburg
  paidonce report --from 2027-01-01 --to 2027-01-31 --csv journal > journal.csv`;

export function define(command: Command): void {
  const csv = new Option("--csv [what]", "write CSV for a spreadsheet").choices(Object.keys(EXPORTS));
  withCommonOptions(command)
    .option("--from <when>", "a date or time (default: the first of the month)", parseDateOrTime)
    .option("--to <when>", "a date, which is included, or a time (default: the end of today)", parseDateOrTime)
    .option("--time-zone <zone>", "where days begin and end, such as Asia/Kuwait", "UTC")
    .addOption(new Option("--by <period>", "give each day or month its own rows").choices(["day", "month"]))
    .addOption(csv.preset("report").conflicts("json"))
    .addHelpText("after", HELP)
    .action(report);
}

async function report(options: ReportOptions): Promise<void> {
  const { timeZone, by, csv } = options;
  const to = options.to ?? today(timeZone);
  const query = { from: options.from ?? `${to.slice(0, 7)}-01`, to, timeZone, ...(by && { by }) };
  await withPayments(options, async ({ reports }) => {
    if (!csv) {
      const result = await reports.payments(query);
      return printResult(options, result, [...describe(result), ...describeTax(result)]);
    }
    await printStream(await reports[EXPORTS[csv]](query));
  });
}

const HEADINGS =
  "Period,Provider,Method,Currency,Payments,Gross,Refunds,Disputes,Fees,Net,Fee rate,Agreed rate,Failed,Notes".split(
    ",",
  );

function describe({ from, to, timeZone, data }: Report): string[] {
  const local = wallClock(timeZone);
  const title = `From ${local(from)} until ${local(to)} (${timeZone})`;
  if (data.length === 0) return [`${title}: nothing was paid, refunded or declined.`];
  const unused = [
    data.every(({ period }) => period === null) && "Period",
    data.every(({ agreedFeeRate }) => agreedFeeRate === null) && "Agreed rate",
  ];
  const rows = [HEADINGS, ...data.map(cellsOf)];
  return [title, "", ...table(rows.map((row) => row.filter((_, column) => !unused.includes(HEADINGS[column] ?? ""))))];
}

function describeTax({ tax }: Report): string[] {
  if (tax.length === 0) return [];
  const rows = tax.map((row) => [
    ...[row.period ?? "", row.currency + (row.mode === "test" ? " (test)" : "")],
    ...[row.taxPercent === null ? "none" : `${row.taxPercent}%`, String(row.invoices), String(row.creditNotes)],
    ...[row.netMinor, row.taxMinor, row.totalMinor].map((minor) => formatAmount(minor, row.currency)),
  ]);
  const all = ["Period,Currency,Rate,Invoices,Credit notes,Before tax,Tax,With tax".split(","), ...rows];
  return ["", "Tax on invoices, less credit notes", "", ...table(all.map((row) => row.slice(tax[0]?.period ? 0 : 1)))];
}

function cellsOf(row: ReportRow): string[] {
  const sum = (minor: number): string => formatAmount(minor, row.currency);
  const notes = [
    row.mode === "test" && "test money",
    row.indicative && "store prices",
    row.feesUnknown > 0 && `${row.feesUnknown} without a fee yet, which Fees and Net leave out`,
    row.feesInOtherCurrency > 0 && `${row.feesInOtherCurrency} with the fee in another currency`,
    row.surchargesMinor !== 0 && `surcharges ${sum(row.surchargesMinor)}`,
    row.suspenseMinor !== 0 && `suspense ${sum(row.suspenseMinor)}`,
    row.writtenOffMinor !== 0 && `written off ${sum(row.writtenOffMinor)}`,
    row.toBalanceMinor !== 0 && `to balances ${sum(row.toBalanceMinor)}`,
    row.fromBalanceMinor !== 0 && `from balances ${sum(row.fromBalanceMinor)}`,
  ];
  return [
    ...[row.period ?? "", row.provider, row.method, row.currency, String(row.payments)],
    ...[row.grossMinor, row.refundsMinor, row.disputesMinor, row.knownFeesMinor, row.knownNetMinor].map(sum),
    ...[row.feeRate, row.agreedFeeRate].map(formatRate),
    String(row.failedAttempts),
    notes.filter(Boolean).join("; "),
  ];
}

function today(zone: string): string {
  const { timeZone } = validate(z.object({ timeZone: intervalQuery.timeZone }), { timeZone: zone });
  return wallClock(timeZone)(isoTime(systemClock.now())).slice(0, 10);
}
