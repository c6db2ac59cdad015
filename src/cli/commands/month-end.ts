import type { Command } from "commander";
import { datesOfMonth } from "../../backoffice/books/month-end.ts";
import { wallClock } from "../../backoffice/reports/periods.ts";
import type { MonthEnd, MonthEndRow } from "../../core/shapes/month-end.ts";
import { formatAmount } from "../../platform/money/amounts.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult, table } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("<month>", "such as 2027-01")
    .option("--time-zone <zone>", "where the month begins and ends (default: console.timeZone)")
    .action(async (month: string, options: CommonOptions & { timeZone?: string }) => {
      const query = { ...datesOfMonth(month), timeZone: options.timeZone };
      const result = await withPayments(options, ({ reports }) => reports.monthEnd(query));
      printResult(options, result, describe(result));
    });
}

const COLUMNS = {
  Opening: "openingMinor",
  Takings: "takingsMinor",
  Refunds: "refundsMinor",
  Disputes: "disputesMinor",
  Fees: "feesMinor",
  Payouts: "payoutsMinor",
  Deposits: "depositsMinor",
  Other: "otherMinor",
  Closing: "closingMinor",
} as const;

function describe({ from, to, timeZone, data }: MonthEnd): string[] {
  const local = wallClock(timeZone);
  const title = `From ${local(from)} until ${local(to)} (${timeZone})`;
  if (data.length === 0) return [`${title}: no money was held or moved.`];
  const cellsOf = (row: MonthEndRow): string[] => {
    const sum = (amountMinor: number): string => formatAmount(amountMinor, row.currency);
    const { providerBalance: theirs } = row;
    const notes = [
      row.mode === "test" && "test money",
      row.indicative && "store prices",
      ...Object.entries(row.other).map(([kind, amountMinor]) => `${kind.replaceAll("_", " ")} ${sum(amountMinor)}`),
      row.feesUnknown > 0 && `${counted(row.feesUnknown, "payment")} without a fee yet`,
      theirs &&
        `at ${local(theirs.readAt)} the provider had ${sum(theirs.amountMinor)} and we had ${sum(theirs.ledgerMinor)}`,
    ];
    return [
      ...[row.ledgerAccount.replaceAll("_", " "), row.name ?? "", row.currency],
      ...Object.values(COLUMNS).map((name) => sum(row[name])),
      notes.filter(Boolean).join("; "),
    ];
  };
  return [title, "", ...table([["Where", "Name", "Currency", ...Object.keys(COLUMNS), "Notes"], ...data.map(cellsOf)])];
}
