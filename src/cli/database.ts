import { existsSync } from "node:fs";
import type { PaymentsOptions } from "../core/settings/options.ts";
import { loadDatabaseSetting } from "../edges/config/load.ts";
import { Database } from "../platform/database/database.ts";
import { messageOf, PaidonceError } from "../platform/errors.ts";
import { createLogger } from "../platform/log.ts";
import { layoutIn } from "../platform/private-database/cluster.ts";
import { openPrivateDatabase, type PrivateDatabase } from "../platform/private-database/index.ts";
import { SECOND, systemClock } from "../platform/time.ts";
import { atExit } from "./shutdown.ts";

export const PRIVATE_DIRECTORY = ".paidonce";

const WATCH_MS = 3 * SECOND;

export interface Opening {
  /** Whether a private PostgreSQL may be made. Most commands would give misleading results on an empty one. */
  create?: boolean;
  /** Starts the private PostgreSQL again if it dies, since nobody else will. */
  keepRunning?: boolean;
}

function hasPrivateDatabase(): boolean {
  return existsSync(layoutIn(PRIVATE_DIRECTORY).data);
}

/** Starts or joins this folder's private PostgreSQL, and lets go of it when the command ends. */
export async function usePrivateDatabase({ create, keepRunning }: Opening = {}): Promise<PrivateDatabase> {
  if (!create && !hasPrivateDatabase()) {
    throw new PaidonceError(
      "invalid_config",
      `DATABASE_URL is not set, and this folder has no ${PRIVATE_DIRECTORY}/ database. ` +
        "Set it, run this where `paidonce serve` runs, or start a new database with `paidonce migrate`.",
    );
  }
  const opening = openPrivateDatabase({ directory: PRIVATE_DIRECTORY });
  // A signal may come while it is still starting.
  atExit(async () => (await opening.catch(() => undefined))?.stop());
  if (keepRunning) restartIfItDies(await opening);
  return opening;
}

function restartIfItDies(database: PrivateDatabase): void {
  const stopping = new AbortController();
  const log = createLogger();
  async function watch(): Promise<void> {
    for (;;) {
      await systemClock.sleep(WATCH_MS, stopping.signal);
      if (stopping.signal.aborted) return;
      await database.start().catch((error) => log.error({ error: messageOf(error) }, "the database did not restart"));
    }
  }
  const watching = watch();
  atExit(() => {
    stopping.abort();
    return watching;
  });
}

/** The database that the config or DATABASE_URL names, or else the private one. */
export async function orPrivateDatabase(
  named: PaymentsOptions["database"],
  opening?: Opening,
): Promise<NonNullable<PaymentsOptions["database"]>> {
  return named ?? (await usePrivateDatabase(opening)).url;
}

/** For commands that need no accounts. */
export async function withDatabase<Result>(
  config: string | undefined,
  work: (db: Database) => Promise<Result>,
  opening?: Opening,
): Promise<Result> {
  const db = new Database(await orPrivateDatabase(await loadDatabaseSetting(config), opening), createLogger());
  try {
    return await work(db);
  } finally {
    await db.close();
  }
}
