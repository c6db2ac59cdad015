import { randomUUID } from "node:crypto";
import pg from "pg";
import { inject } from "vitest";

/** Runs one statement on a connection of its own. */
export async function queryOnce<Row extends pg.QueryResultRow>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<Row>(sql).finally(() => client.end())).rows;
}

/**
 * Gives the URL of a new empty database on the run's PostgreSQL. It goes with that server when the run ends,
 * because each DROP DATABASE would wait for a checkpoint. With `migrated` it has our empty schema, copied from a template.
 */
export async function createDatabase({ migrated = false } = {}): Promise<string> {
  const url = new URL(inject("postgresUrl"));
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await queryOnce(url.href, `CREATE DATABASE ${name}${migrated ? " TEMPLATE migrated" : ""}`);
  url.pathname = name;
  return url.href;
}

/** A template's text, with `$1` and so on where its values go. */
export const numbered = (strings: readonly string[]) => strings.reduce((text, part, n) => `${text}$${n}${part}`);
