import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openPrivateDatabase, type PrivateDatabaseOptions } from "../../../src/platform/private-database/index.ts";
import { distDirectory, spawnNode } from "../../support/cli.ts";

export async function openForTest(options: PrivateDatabaseOptions) {
  const database = await openPrivateDatabase(options);
  onTestFinished(database.stop);
  return database;
}

const USER_SCRIPT = `
  const [module, opener, directory] = process.argv.slice(1);
  const opening = (await import(module))[opener]({ directory });
  const alive = setInterval(() => {}, 1000);
  process.on("SIGTERM", async () => (await (await opening).stop(), clearInterval(alive)));
  const { url, dataDirectory } = await opening;
  console.log(JSON.stringify({ url, dataDirectory }));
`;

/** Another process that opens the database, and lets go on SIGTERM. With no directory it is a throw-away one. */
export function spawnUser(directory?: string, env?: Record<string, string>) {
  const module = join(distDirectory, "platform", "private-database", "index.js");
  const call = directory ? ["openPrivateDatabase", directory] : ["openThrowAwayDatabase"];
  const user = spawnNode(["--input-type=module", "-e", USER_SCRIPT, module, ...call], { env });
  return { ...user, opened: async () => JSON.parse((await user.waitFor(/^\{.*\}$/m))[0]) };
}

export function serverPid(dataDirectory: string) {
  const file = join(dataDirectory, "postmaster.pid");
  return existsSync(file) ? Number.parseInt(readFileSync(file, "utf8"), 10) : undefined;
}
