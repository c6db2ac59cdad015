import { readFile, stat } from "node:fs/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { assertWithinLimit, COLUMN_ROLES, type Layout } from "../backoffice/statement-files/statement-file.ts";
import { messageOf, PaidonceError } from "../platform/errors.ts";

function addColumn(text: string, columns: Layout["columns"] = {}): Layout["columns"] {
  const [, role, name] = /^(\w+)=(.+)$/.exec(text) ?? [];
  if (!name || !COLUMN_ROLES.some((known) => known === role))
    throw new InvalidArgumentError(`Give ROLE=HEADING or ROLE=NUMBER. The roles are ${COLUMN_ROLES.join(", ")}.`);
  return { ...columns, [role as string]: /^\d+$/.test(name) ? Number(name) : name };
}

/** Adds the answers to what a bank's file may leave open. */
export function withLayoutOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--date-order <order>", "where dates could have the day or the month first").choices([
        "dmy",
        "mdy",
        "ymd",
      ]),
    )
    .addOption(
      new Option("--decimal-mark <mark>", "where a mark could be for thousands or decimals").choices([".", ","]),
    )
    .addOption(new Option("--unsigned <way>", "which way a sum with no sign went").choices(["in", "out"]))
    .addOption(
      new Option("--fees <how>", "whether a fee column is part of the amount").choices(["separate", "included"]),
    )
    .option("--columns <role=column...>", "such as date=1 amount=Betrag", addColumn)
    .option("--encoding <name>", "for a file that is not UTF-8, such as windows-1252");
}

const FLAGS: Record<string, string> = {
  account: "--account with its number",
  currency: "--currency, such as --currency EUR",
  dateOrder: "--date-order dmy or --date-order mdy",
  decimalMark: "--decimal-mark . or --decimal-mark ,",
  unsigned: "--unsigned in or --unsigned out",
  fees: "--fees separate or --fees included",
  columns: "--columns, such as --columns date=1 amount=3",
};

/** Runs `work` on a file's bytes. An error names the file and, for a question, the flag that answers it. */
export async function withStatement<Result>(path: string, work: (bytes: Buffer) => Promise<Result>): Promise<Result> {
  try {
    assertWithinLimit((await stat(path)).size);
    return await work(await readFile(path));
  } catch (error) {
    if (
      (error as NodeJS.ErrnoException).syscall &&
      (error as NodeJS.ErrnoException).code?.match(/^E(NOENT|ACCES|ISDIR)$/)
    )
      throw new PaidonceError("invalid_request", `${path} can't be read (${messageOf(error)}). Check the path.`);
    if (!(error instanceof PaidonceError) || !error.code.startsWith("statement_")) throw error;
    const flag = FLAGS[error.fields[0]?.field ?? ""];
    throw new PaidonceError(error.code, `${path}: ${error.message}${flag ? ` Use ${flag}.` : ""}`, error.fields);
  }
}
