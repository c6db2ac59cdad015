import { open } from "node:fs/promises";
import type { Command } from "commander";
import { loadConfig } from "../../edges/config/load.ts";
import { fileError } from "../../edges/config/text-file.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { PRIVATE_DIRECTORY, usePrivateDatabase, withDatabase } from "../database.ts";
import { refuseOwnDatabase, runDumpTool } from "../dumps.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("<file>", "what `paidonce backup` wrote")
    .addHelpText("after", `\nIt overwrites nothing: stop \`serve\` and move the old ${PRIVATE_DIRECTORY}/ away first.`)
    .action(restore);
}

async function restore(file: string, options: CommonOptions): Promise<void> {
  refuseOwnDatabase((await loadConfig(options.config)).database, "pg_restore, and then `paidonce pause`");
  const input = await open(file).catch((error) => {
    throw fileError(file, `it can't be read (${messageOf(error)}). Check the path.`);
  });
  const database = await usePrivateDatabase({ create: true });
  const hasSchema = async (): Promise<boolean> =>
    (await withDatabase(options.config, (db) => db.query("select from pg_namespace where nspname = 'paidonce'")))
      .length > 0;
  if (await hasSchema()) {
    const message = `The private database is not empty. Stop paidonce, move ${PRIVATE_DIRECTORY}/ away, and run this again.`;
    throw new PaidonceError("invalid_request", message);
  }
  const restoring = ["pg_restore", "--dbname=postgres", "--single-transaction", "--no-owner", "--no-privileges"];
  await runDumpTool(database, restoring, [input.fd, "ignore"]).finally(() => input.close());
  if (!(await hasSchema())) throw fileError(file, "it holds no paidonce data. Name a file from `paidonce backup`.");
  await withPayments(options, (payments) => payments.pause()).catch((error) => {
    throw new Error(`It is restored but not paused: ${messageOf(error)} Run \`paidonce pause\` before anything else.`);
  });
  printResult(options, { file, paused: true }, [
    `Restored ${file}, with refunds, charges and notices paused.`,
    "Next, run `paidonce reconcile` and then `paidonce resume`.",
  ]);
}
