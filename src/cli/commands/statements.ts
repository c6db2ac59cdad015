import type { Command } from "commander";
import { readStatementFile } from "../../backoffice/statement-files/read.ts";
import type { Layout } from "../../backoffice/statement-files/statement-file.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { type CommonOptions, jsonOption, withCommonOptions } from "../options.ts";
import { counted, printNote, printResult, table } from "../output.ts";
import { withPayments } from "../payments.ts";
import { withLayoutOptions, withStatement } from "../statement-options.ts";

export function define(statements: Command): void {
  withLayoutOptions(statements.command("read"))
    .description("Print a bank file's booked lines. It needs no config or database")
    .argument("<file>", "CAMT.053, CAMT.054, MT940, OFX, CSV or .xlsx")
    .option("--currency <code>", "where the file names none")
    .addOption(jsonOption())
    .action(read);
  withLayoutOptions(withCommonOptions(statements.command("import")))
    .description("Store a bank file's new lines, and match them. Answers are remembered for the bank")
    .argument("<file>", "CAMT.053, CAMT.054, MT940, OFX, CSV or .xlsx")
    .requiredOption("--bank <name>", "a name in the config's `banks`")
    .option("--account <number>", "which account in the file is that bank's")
    .option("--dry-run", "say what would happen, and store nothing")
    .option("--by <name>", "who imports, for the record", `${process.env.USER ?? "an operator"} (command line)`)
    .action(importFile);
}

interface ImportOptions extends CommonOptions, Layout {
  bank: string;
  account?: string;
  dryRun?: boolean;
  by: string;
}

async function importFile(path: string, { config, json, by: actor, ...input }: ImportOptions): Promise<void> {
  const result = await withStatement(path, (file) =>
    withPayments({ config }, ({ statements }) => statements.import({ ...input, file }, { actor })),
  );
  const { dryRun, added, known, matched, unmatched, pending, warnings } = result;
  const lines = [
    `${dryRun ? "Would add" : "Added"} ${counted(added, "line")}: ${matched} matched and ${unmatched} unmatched.`,
  ];
  if (known > 0) lines.push(`Earlier files had brought ${counted(known, "line")}.`);
  if (pending > 0) lines.push(`Left out ${counted(pending, "line")} that the bank has not booked.`);
  printResult({ json }, result, lines);
  for (const warning of warnings) printNote(`warning: ${warning}`);
}

async function read(path: string, { json, ...layout }: Layout & { json?: boolean }): Promise<void> {
  const file = await withStatement(path, (bytes) => readStatementFile(bytes, layout));
  const rows = file.lines.map(({ bookedOn, amountMinor, currency, text }) => [
    bookedOn,
    describeAmount(amountMinor, currency),
    text,
  ]);
  const pending = file.pending > 0 ? `, and ${file.pending} that the bank has not booked` : "";
  printResult({ json }, file, [...table(rows), `${counted(rows.length, "booked line")}${pending}.`]);
  for (const warning of file.warnings) printNote(`warning: ${warning}`);
}
