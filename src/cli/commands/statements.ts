import type { Command } from "commander";
import { readStatementFile } from "../../backoffice/statement-files/read.ts";
import type { Layout } from "../../backoffice/statement-files/statement-file.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { jsonOption } from "../options.ts";
import { counted, printNote, printResult, table } from "../output.ts";
import { withLayoutOptions, withStatement } from "../statement-options.ts";

export function define(statements: Command): void {
  withLayoutOptions(statements.command("read"))
    .description("Print a bank file's booked lines. It needs no config or database")
    .argument("<file>", "CAMT.053, CAMT.054, MT940, OFX, CSV or .xlsx")
    .option("--currency <code>", "where the file names none")
    .addOption(jsonOption())
    .action(read);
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
