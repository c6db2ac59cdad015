import type { Command } from "commander";
import { LINKS_STALE_MS, rotateLinks } from "../../core/engine/links.ts";
import { DatabaseClock } from "../../platform/database/clock.ts";
import { assertMigrated } from "../../platform/database/migrate.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { systemRandom } from "../../platform/random.ts";
import { systemClock } from "../../platform/time.ts";
import { withDatabase } from "../database.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .addHelpText("after", "\nIt can't be undone. No id changes, and no process needs a restart.")
    .action(async (options: CommonOptions) => {
      await withDatabase(options.config, async (db) => {
        await assertMigrated(db);
        const clock = new DatabaseClock(db, systemClock);
        await clock.keepInStep();
        if (!(await rotateLinks(db, systemRandom, clock.now())))
          throw new PaidonceError("invalid_config", "No shop has used this database. Check DATABASE_URL.");
      });
      // Waits for other processes to read the new secret, so that they give out only new links afterwards.
      await systemClock.sleep(LINKS_STALE_MS);
      printResult(options, { rotated: true }, [
        "Every earlier pay link has stopped working. Checkouts that are open at a provider can still be paid.",
        "Read each unpaid order again, and send its buyer the new payUrl.",
      ]);
    });
}
