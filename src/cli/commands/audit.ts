import type { Command } from "commander";
import { audit } from "../../backoffice/audit/audit.ts";
import type { Violation } from "../../core/shapes/accounts.ts";
import { pendingMigrations } from "../../platform/database/migrate.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { withDatabase } from "../database.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult } from "../output.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .addHelpText("after", "\nIt only reads, needs no provider's keys, and exits with 1 naming the rows that are wrong.")
    .action(async (options: CommonOptions) => {
      const result = await withDatabase(options.config, async (db) => {
        if ((await db.snapshot(pendingMigrations)).length === 0) return audit({ db });
        throw new PaidonceError("invalid_config", "The schema is missing or out of date. Run `paidonce migrate`.");
      });
      const { ok, checked, violations } = result;
      const verdict = ok ? `All ${checked} invariants hold.` : `Broken: ${violations.length} of ${checked} invariants.`;
      printResult(options, result, [...violations.flatMap(describeViolation), verdict]);
      if (!ok) process.exitCode = 1;
    });
}

function describeViolation({ invariant, description, count, rows }: Violation): string[] {
  return [
    `${invariant} is broken by ${counted(count, "row")}: ${description}`,
    ...rows.map(({ id, ...values }) => `  ${id}  ${JSON.stringify(values)}`),
    ...(count > rows.length ? [`  and ${count - rows.length} more`] : []),
  ];
}
