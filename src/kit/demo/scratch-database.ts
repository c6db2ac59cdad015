import pg from "pg";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { systemRandom } from "../../platform/random.ts";

const PREFIX = "paidonce_demo_";

/** A running demo keeps a connection named after each of its databases, so one with none was left by a kill. */
const LEFT_BEHIND = `
  select datname as name from pg_database
  where datname ~ '^${PREFIX}[0-9a-f]{16}$' and pg_has_role(datdba, 'usage')
    and not exists (select from pg_stat_activity where application_name = pg_database.datname)`;

/**
 * A new database beside the one in `serverUrl`, dropped at the end. So the demo never mixes with a shop's data,
 * and starts as empty as its simulators do.
 */
export async function scratchDatabase(serverUrl: string, cleanup: AsyncDisposableStack): Promise<string> {
  const name = `${PREFIX}${systemRandom(16)}`;
  const owner = new pg.Client({ connectionString: serverUrl, connectionTimeoutMillis: 10_000 });
  owner.on("error", () => {}); // The engine's own connections report an outage.
  const drop = (database: string): Promise<unknown> => owner.query(`drop database if exists ${database} with (force)`);
  try {
    await owner.connect();
    cleanup.defer(async () => void (await owner.end()));
    await owner.query(`set application_name = '${name}'`);
    for (const left of (await owner.query<{ name: string }>(LEFT_BEHIND)).rows) await drop(left.name);
    await owner.query(`create database ${name} template template0 encoding 'UTF8'`);
  } catch (error) {
    throw new PaidonceError(
      "invalid_config",
      `The demo can't make a database of its own (${messageOf(error)}). Set DATABASE_URL to a user who may create databases, or unset it to use the private PostgreSQL.`,
    );
  }
  cleanup.defer(async () => void (await drop(name)));
  const url = new URL(serverUrl);
  url.pathname = name;
  return url.href;
}
