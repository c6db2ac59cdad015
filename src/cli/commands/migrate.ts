import type { Command } from "commander";
import { migrate } from "../../platform/database/migrate.ts";
import { withDatabase } from "../database.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .addHelpText("after", "\nIt needs no config, and any number may run at once.")
    .action(async (options: CommonOptions) => {
      const applied = await withDatabase(options.config, migrate, { create: true });
      printResult(options, { applied }, [...applied.map((name) => `Applied ${name}.`), "The schema is up to date."]);
    });
}
