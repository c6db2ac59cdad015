import { type AccountRow, proveKeys, readAccounts } from "../../backoffice/accounts/register.ts";
import { isPaused } from "../../backoffice/restore/pause.ts";
import { STAGE, type Stage, stageWith } from "../../core/engine/live.ts";
import { Ids } from "../../core/rules/ids.ts";
import type { PaymentsOptions } from "../../core/settings/options.ts";
import { checkServer } from "../../edges/library/open.ts";
import { required } from "../../platform/collections.ts";
import { Database } from "../../platform/database/database.ts";
import { pendingMigrations } from "../../platform/database/migrate.ts";
import { instant } from "../../platform/database/table.ts";
import { createLogger } from "../../platform/log.ts";
import { systemNetwork } from "../../platform/network.ts";
import { type Instant, systemClock } from "../../platform/time.ts";
import { orPrivateDatabase, PRIVATE_DIRECTORY } from "../database.ts";
import { counted } from "../output.ts";
import { attempt, type Check, checkClock } from "./check.ts";

interface Server {
  version: string;
  readOnly: boolean;
  /** Lists the durability settings that are off, each of which could lose data in a power cut. */
  unsafe: string[];
  now: Instant;
}

const SERVER = `
  select current_setting('server_version') as version, current_setting('transaction_read_only')::bool as "readOnly",
    array(select name from pg_settings where name in ('fsync', 'full_page_writes') and setting = 'off') as unsafe,
    ${instant("clock_timestamp()")} as now`;

export function checkDatabase(config: PaymentsOptions): Promise<Check[]> {
  return attempt("database", async () => {
    const db = new Database(await orPrivateDatabase(config.database, { create: true }), createLogger());
    try {
      await checkServer(db, config);
      const askedAt = systemClock.now();
      const server = required((await db.query<Server>(SERVER))[0], "the server's settings");
      const clock = checkClock("the database", server.now, askedAt);
      const schema = await attempt("migrations", () => checkSchema(db, config));
      return [describeServer(server, config), checkDurability(server), ...schema, clock];
    } finally {
      await db.close();
    }
  });
}

function describeServer({ version, readOnly }: Server, { database }: PaymentsOptions): Check {
  if (readOnly) return { name: "database", status: "fail", message: "It is read-only. Connect to the primary." };
  const where = database ? "" : `, private, in ${PRIVATE_DIRECTORY}/. Back it up with \`paidonce backup\``;
  return { name: "database", status: "ok", message: `PostgreSQL ${version}${where}.` };
}

function checkDurability({ unsafe }: Server): Check {
  const name = "durability";
  if (unsafe.length === 0) return { name, status: "ok", message: "fsync is on, and paidonce commits synchronously." };
  return { name, status: "warn", message: `A power cut could lose payments. Turn on ${unsafe.join(" and ")}.` };
}

async function checkStage(db: Database, accounts: PaymentsOptions["accounts"]): Promise<Check[]> {
  const [row] = await db.query<{ stage: Stage }>(STAGE);
  const known = await readAccounts(db);
  const stage = stageWith(row?.stage ?? "test", accounts, known);
  const checks = await checkNewKeys(db, accounts, known);
  if (stage === "staging") checks.push({ name: "accounts", status: "ok", message: "The database is a staging copy." });
  return checks;
}

async function checkNewKeys(
  db: Database,
  accounts: PaymentsOptions["accounts"],
  known: AccountRow[],
): Promise<Check[]> {
  const [row] = await db.query<{ prefix: string; secret: string }>("select prefix, secret from paidonce.installation");
  if (!row) return [];
  const asker = { db, network: systemNetwork, clock: systemClock, settings: { accounts } };
  const { setAside } = await proveKeys(asker, new Ids(row.prefix, row.secret), known);
  return setAside.map(({ name, why }) => ({ name: `key ${name}`, status: "fail", message: why }));
}

async function checkSchema(db: Database, { migrate = true, accounts }: PaymentsOptions): Promise<Check[]> {
  const name = "migrations";
  const { length } = await db.snapshot(pendingMigrations);
  if (length > 0) {
    const message = `${counted(length, "migration")} to apply. Run \`paidonce migrate\`${migrate ? ", or just `serve`" : ""}.`;
    return [{ name, status: migrate ? "warn" : "fail", message }];
  }
  const upToDate: Check = { name, status: "ok", message: "The schema is up to date." };
  const checks = [upToDate, ...(await attempt("accounts", () => checkStage(db, accounts)))];
  if (!(await isPaused({ db }))) return checks;
  return [
    ...checks,
    { name: "pause", status: "warn", message: "Refunds and notices are held until `paidonce resume`." },
  ];
}
