import type { Command } from "commander";
import { markStaging } from "../../core/engine/live.ts";
import type { Sql } from "../../platform/database/database.ts";
import { migrate } from "../../platform/database/migrate.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { withDatabase } from "../database.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("<database>", "the name of the database in use, to show that it is the one you mean")
    .option("--undo", "make it a live shop's database again")
    .addHelpText("after", "\nIt migrates the database first, and needs no provider's keys.")
    .action(async (name: string, options: CommonOptions & { undo?: boolean }) => {
      const stage = await withDatabase(options.config, async (db) => {
        await checkName(db, name);
        await migrate(db);
        return markStaging(db, options);
      });
      printResult(options, { stage }, [
        stage === "staging"
          ? `"${name}" is now a staging copy. It takes test keys only, and mails no live order's buyer.`
          : `"${name}" is a live shop's database again.`,
      ]);
    });
}

async function checkName(db: Sql, name: string): Promise<void> {
  const [here] = await db.query<{ name: string }>("select current_database() as name");
  if (here?.name === name) return;
  const message = `The database in use is "${here?.name}", not "${name}". Check DATABASE_URL and the config.`;
  throw new PaidonceError("invalid_request", message);
}
