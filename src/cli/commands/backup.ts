import { existsSync } from "node:fs";
import { open, rename, rm, stat } from "node:fs/promises";
import type { Command } from "commander";
import { loadDatabaseSetting } from "../../edges/config/load.ts";
import { fileError } from "../../edges/config/text-file.ts";
import { messageOf } from "../../platform/errors.ts";
import { systemRandom } from "../../platform/random.ts";
import { isoTime, systemClock } from "../../platform/time.ts";
import { usePrivateDatabase } from "../database.ts";
import { refuseOwnDatabase, runDumpTool } from "../dumps.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";
import { atExit } from "../shutdown.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("[file]", "a new file (default: paidonce-<time>.dump)")
    .addHelpText(
      "after",
      "\nIt is safe while `serve` runs. The file holds customers' details, so only you can read it.",
    )
    .action(backup);
}

async function backup(named: string | undefined, options: CommonOptions): Promise<void> {
  refuseOwnDatabase(await loadDatabaseSetting(options.config), "pg_dump");
  const file = named ?? `paidonce-${isoTime(systemClock.now()).replace(/[-:]|\.\d+/g, "")}.dump`;
  if (existsSync(file)) throw fileError(file, "it exists already. Name a new file.");
  const database = await usePrivateDatabase();
  // It gets its name only when whole, so that a dump that was cut short is never taken for a backup.
  const draft = `${file}.${systemRandom(8)}.partial`;
  const output = await open(draft, "wx", 0o600).catch((error) => {
    throw fileError(file, `it can't be written (${messageOf(error)}). Name a file in a folder of yours.`);
  });
  atExit(() => rm(draft, { force: true }));
  await runDumpTool(database, ["pg_dump", "--format=custom"], ["ignore", output.fd]);
  await output.sync().finally(() => output.close());
  await rename(draft, file);
  const { size: bytes } = await stat(file);
  printResult(options, { file, bytes }, [`Wrote ${file} (${bytes} bytes). Copy it off this machine.`]);
}
