import type { Command } from "commander";
import type { Import } from "../../core/shapes/accounts.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printError, printNote, printResult, table } from "../output.ts";
import { withPayments } from "../payments.ts";
import { parseFrom, parseTo } from "../times.ts";

interface ImportOptions extends CommonOptions {
  account: string;
  from: Date;
  to?: Date;
  dryRun?: boolean;
}

const HELP = `
Each payment that another system took on the account gets an order, with its fee, refunds and disputes. Nothing
ships and nobody is mailed. It is harmless to repeat or interrupt. A plain date is a day in UTC. It exits with 1
if the provider failed, or a payment could not be read.

Examples:
  paidonce import --account cards --from 2026-01-01 --dry-run
  paidonce import --account cards --from 2026-01-01 --to 2026-12-31`;

export function define(command: Command): void {
  withCommonOptions(command)
    .requiredOption("--account <name>", "the account to import from")
    .requiredOption("--from <when>", "a date or time", parseFrom)
    .option("--to <when>", "a date, which is included, or a time (default: now)", parseTo)
    .option("--dry-run", "count what would be imported, and book nothing")
    .addHelpText("after", HELP)
    .action(importPayments);
}

async function importPayments(options: ImportOptions): Promise<void> {
  const { account, from, to, dryRun = false } = options;
  let shown = "";
  const result = await withPayments(options, (payments) =>
    payments.importPayments({
      ...{ account, from, to, dryRun },
      onProgress(progress) {
        const days = `${progress.from.slice(0, 10)} to ${progress.to.slice(0, 10)}`;
        const line = `reading ${days}: so far ${describeCounts(progress.counts, dryRun)}`;
        if (line !== shown) printNote(line);
        shown = line;
      },
    }),
  );
  printResult(options, result, describeImport(result));
  if (result.error !== null) printError(`The import stopped early (${result.error}). Run it again to go on.`);
  if (result.error !== null || result.counts.unreadable > 0) process.exitCode = 1;
}

function describeCounts({ imported, alreadyImported, ours, unreadable }: Import["counts"], dryRun: boolean): string {
  const done = `${imported} ${dryRun ? "to import" : "imported"}`;
  return `${done}, ${alreadyImported} imported before, ${ours} taken by paidonce, ${unreadable} unreadable`;
}

function describeImport({ account, from, to, dryRun, counts, grossMinor, unreadable }: Import): string[] {
  const unlisted = counts.unreadable - unreadable.length;
  return [
    `${account}, ${from} to ${to}${dryRun ? " (dry run)" : ""}: ${describeCounts(counts, dryRun)}`,
    ...Object.entries(grossMinor).map(([currency, minor]) => `  ${describeAmount(minor, currency)} before refunds`),
    ...table(unreadable.map(({ reference, why }) => ["", reference, why])),
    ...(unlisted > 0 ? [`  and ${unlisted} more`] : []),
    ...(counts.cases > 0 ? [`  It opened ${counted(counts.cases, "case")}: see \`paidonce cases\`.`] : []),
  ];
}
