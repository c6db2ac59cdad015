import { existsSync } from "node:fs";
import { join } from "node:path";
import { PaidonceError } from "../platform/errors.ts";
import type { PrivateDatabase } from "../platform/private-database/index.ts";

export function refuseOwnDatabase(database: unknown, instead: string): void {
  if (database === undefined) return;
  const message = `This is for the private database, but DATABASE_URL or the config names another. For that, use ${instead}.`;
  throw new PaidonceError("not_supported", message);
}

/** Runs pg_dump or pg_restore on an open file, with the password kept off the command line. */
export async function runDumpTool(
  database: PrivateDatabase,
  [name = "", ...args]: string[],
  [stdin, stdout]: (number | "ignore")[],
): Promise<void> {
  if (!existsSync(join(database.binDirectory, name))) {
    const remedy = "Install the same version of PostgreSQL in full, or stop paidonce and copy .paidonce/ as it is.";
    throw new PaidonceError("not_supported", `The PostgreSQL in ${database.binDirectory} has no ${name}. ${remedy}`);
  }
  const { code, stderr } = await database.run(name, args, [stdin, stdout, "pipe"]);
  if (code !== 0) throw new Error(`${name} failed, and nothing was changed: ${stderr.trim()}`);
}
