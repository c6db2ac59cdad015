import { registerAccounts } from "../../backoffice/accounts/register.ts";
import { registerInvoices } from "../../billing/invoices/series.ts";
import { registerDestinations, registerDuties } from "../../core/engine/duties.ts";
import type { Engine, Platform } from "../../core/engine/engine.ts";
import { Links } from "../../core/engine/links.ts";
import { Ids } from "../../core/rules/ids.ts";
import type { Settings } from "../../core/settings/options.ts";
import { required } from "../../platform/collections.ts";
import type { Database } from "../../platform/database/database.ts";
import { assertMigrated, migrate } from "../../platform/database/migrate.ts";
import { timestamp } from "../../platform/database/table.ts";
import { PaidonceError } from "../../platform/errors.ts";

/** Checks the database, brings it up to date, and finds this installation and its accounts in it. */
export async function openEngine(platform: Platform): Promise<Engine> {
  const { db, settings, clock, random } = platform;
  await checkServer(db, settings);
  if (settings.migrate) await migrate(db);
  else await assertMigrated(db);
  await db.query(
    `insert into paidonce.installation (prefix, secret, created_at) values ($1, $2, ${timestamp("$3")}) on conflict do nothing`,
    [`po${random(8)}`, random(64), clock.now()],
  );
  const [row] = await db.query<{ prefix: string; secret: string; linkSecret: string | null }>(
    `select prefix, secret, link_secret as "linkSecret" from paidonce.installation`,
  );
  const { prefix, secret, linkSecret } = required(row, "the installation");
  await registerDestinations(platform);
  await registerInvoices(platform);
  const links = new Links(platform, settings.publicUrl, { secret, linkSecret });
  return withAccounts({ ...platform, ids: new Ids(prefix, secret), links });
}

/** Gives a new engine, with every account of the config whose key can be proven now. */
export async function withAccounts(base: Omit<Engine, "accounts">): Promise<Engine> {
  const engine = { ...base, accounts: await registerAccounts(base, base.ids) };
  await registerDuties(engine);
  for (const { name, why } of engine.accounts.setAside) engine.log.error({ account: name }, why);
  return engine;
}

const SERVER_VERSION_MIN = 150000;

/** Refuses a server that is too old, can't hold every text, or could lose live money. */
export async function checkServer(db: Database, { accounts }: Pick<Settings, "accounts">): Promise<void> {
  const [row] = await db.query<{ version: number; fsync: string; encoding: string }>(
    `select current_setting('server_version_num')::int as version, current_setting('fsync') as fsync,
       current_setting('server_encoding') as encoding`,
  );
  const { version, fsync, encoding } = required(row, "the server's settings");
  const live = Object.keys(accounts).find((name) => accounts[name]?.mode === "live");
  let problem: string | undefined;
  if (version < SERVER_VERSION_MIN) problem = "paidonce needs PostgreSQL 15 or later. Upgrade the server.";
  else if (encoding !== "UTF8")
    problem = `The database's encoding is ${encoding}, which can't hold every name. Create it as UTF8.`;
  else if (live && fsync !== "on") {
    problem = `The account "${live}" is live, but the database has fsync off, so a power cut could lose payments. Turn fsync on.`;
  }
  if (problem) throw new PaidonceError("invalid_config", problem);
}
