import { PaidonceError } from "../platform/errors.ts";
import { MIGRATIONS } from "../platform/package-files.ts";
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

/** Brings the schema up to date, all or nothing, and gives the names applied. Any number may run at once. */
export function migrate(db: Database): Promise<string[]> {
  return db.plainTransaction(async (tx) => {
    await tx.query("select pg_advisory_xact_lock($1)", [MIGRATION_LOCK]);
    const pending = await pendingMigrations(tx);
    if (pending.length === 0) return pending;
    await tx.query(`
      create schema if not exists paidonce;
      create table if not exists paidonce.migrations (name text primary key, applied_at timestamptz not null default now())`);
    for (const { name, sql } of MIGRATIONS.filter(({ name }) => pending.includes(name))) {
      await tx.query(sql);
      await tx.query("insert into paidonce.migrations (name) values ($1)", [name]);
    }
    return pending;
  });
}
