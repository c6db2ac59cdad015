import { required } from "../collections.ts";
import { PaidonceError } from "../errors.ts";
import { MIGRATIONS } from "../package-files.ts";
import type { Database, Sql } from "./database.ts";

/** Any number would do, so long as every process uses the same one. */
const MIGRATION_LOCK = 7_061_696_400;

async function appliedMigrations(tx: Sql): Promise<string[]> {
  const found = await tx.query("select from pg_tables where schemaname = 'paidonce' and tablename = 'migrations'");
  if (found.length === 0) return [];
  return (await tx.query<{ name: string }>("select name from paidonce.migrations")).map(({ name }) => name);
}

export async function pendingMigrations(tx: Sql): Promise<string[]> {
  const known = MIGRATIONS.map(({ name }) => name);
  const applied = await appliedMigrations(tx);
  const newer = applied.find((name) => !known.includes(name));
  if (newer) {
    throw new PaidonceError(
      "invalid_config",
      `The database was migrated by a newer paidonce (${newer}). Upgrade this one.`,
    );
  }
  return known.filter((name) => !applied.includes(name));
}

/** For work that must not migrate by itself. */
export async function assertMigrated(db: Database): Promise<void> {
  if ((await db.snapshot(pendingMigrations)).length > 0)
    throw new PaidonceError("invalid_config", "The database's schema is out of date. Run `paidonce migrate`.");
}

const RIGHTS = `
  select current_user::text as role, oid is not null as "exists",
    coalesce(has_schema_privilege(oid, 'create'), has_database_privilege(current_database(), 'create')) as "mayCreate"
  from (select to_regnamespace('paidonce')::oid) as found(oid)`;

/** `create schema if not exists` needs the right to create one even where it exists. */
async function ensureSchema(tx: Sql): Promise<void> {
  const [rights] = await tx.query<{ role: string; exists: boolean; mayCreate: boolean }>(RIGHTS);
  const { role, exists, mayCreate } = required(rights, "the role's rights");
  if (!mayCreate) {
    const grant = exists ? "alter schema paidonce owner to" : "create schema paidonce authorization";
    throw new PaidonceError(
      "invalid_config",
      `The role "${role}" may not create paidonce's tables. Have the database's owner run: ${grant} "${role}"`,
    );
  }
  if (!exists) await tx.query("create schema paidonce");
}

/** Brings the schema up to date, all or nothing, and gives the names applied. Any number may run at once. */
export function migrate(db: Database): Promise<string[]> {
  return db.plainTransaction(async (tx) => {
    // Another process's migration may take long, and so may ours, whatever limits the app's role has.
    await tx.query("set local statement_timeout = 0; set local lock_timeout = 0");
    await tx.query("select pg_advisory_xact_lock($1)", [MIGRATION_LOCK]);
    const pending = await pendingMigrations(tx);
    if (pending.length === 0) return pending;
    // Every other process queues behind a migration that waits for a table, as it would during a backup.
    await tx.query("set local lock_timeout = '20s'");
    await ensureSchema(tx);
    await tx.query(
      "create table if not exists paidonce.migrations (name text primary key, applied_at timestamptz not null default now())",
    );
    for (const { name, sql } of MIGRATIONS.filter(({ name }) => pending.includes(name))) {
      await tx.query(sql);
      await tx.query("insert into paidonce.migrations (name) values ($1)", [name]);
    }
    return pending;
  });
}
