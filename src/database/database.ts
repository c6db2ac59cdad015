import { hash } from "node:crypto";
import pg from "pg";
import { messageOf, PaidonceError } from "../platform/errors.ts";
import type { Logger } from "../platform/log.ts";
import { clamp, SECOND } from "../platform/time.ts";

/** Runs one statement and gives its rows. Its text must be a constant: values go in `values`. */
export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

/** A `pg` client inside a transaction of ours. Don't commit or release it. */
export type Transaction = pg.PoolClient;

type Client = Pick<pg.ClientBase, "query">;

// The default server setting may be `off`, which would acknowledge what a power cut then loses.
const DURABLE = "case current_setting('synchronous_commit') when 'remote_apply' then 'remote_apply' else 'on' end";

// Our short statements all go by index. Left free, the planner caches a scan chosen while a table was still empty.
const PLANNER = {
  enable_seqscan: "off",
  enable_bitmapscan: "off",
  enable_hashjoin: "off",
  enable_mergejoin: "off",
  plan_cache_mode: "force_generic_plan",
  jit: "off",
};

// A frozen process, or a host that lost power, must not keep its orders locked for longer than a lease.
const TIMEOUTS = { idle_in_transaction_session_timeout: "15s", lock_timeout: "20s" };

/** Outlasts a lock wait, and ends the wait on a connection whose other end has vanished. */
const QUERY_TIMEOUT_MS = 30 * SECOND;

const TUNING = Object.entries({ ...PLANNER, ...TIMEOUTS });

function tune(local: boolean): string {
  const settings = TUNING.map(([name, value]) => `set_config('${name}', '${value}', ${local})`);
  return `select set_config('synchronous_commit', ${DURABLE}, ${local}), ${settings.join(", ")}`;
}

const BEGIN = "begin isolation level read committed";
const COMMIT_DURABLY = `select set_config('synchronous_commit', ${DURABLE}, true)`;
const UNTUNE = TUNING.map(([name]) => `set local ${name} to default`).join("; ");

const TYPES: pg.CustomTypesConfig = {
  getTypeParser: (oid: number) => {
    if (oid === pg.types.builtins.INT8 || oid === pg.types.builtins.NUMERIC) return Number;
    return pg.types.getTypeParser(oid);
  },
};

const statementNames = new Map<string, string>();

function statementName(text: string): string {
  let name = statementNames.get(text);
  if (!name) {
    name = `paidonce_${hash("sha1", text)}`;
    statementNames.set(text, name);
  }
  return name;
}

interface Session {
  /** False behind a pooler such as PgBouncer, where nothing outlives a transaction. */
  direct: boolean;
  /** Our settings are on the connection itself. A borrowed or pooled one gets them in each transaction. */
  tuned: boolean;
  /** How much this process had sent when the connection's plans were last dropped. */
  plannedAtBytes: number;
}

// A plan that suits a small table is ruinous once a flood has filled it, and autovacuum takes a minute to notice.
// So plans are made afresh whenever what this process has sent has doubled, within these bounds.
const REPLAN_AFTER_BYTES = { least: 1024 * 1024, most: 64 * 1024 * 1024 };

/** True for what the database said about this one statement, as opposed to the database being out of reach. */
export function isStatementError(error: unknown): error is pg.DatabaseError {
  const { severity, code = "" } = (error ?? {}) as Partial<pg.DatabaseError>;
  // Connection, resource, shutdown and system errors, a lock that timed out, and a server that is now a standby.
  return severity !== undefined && !/^(08|53|57|58|55P03|25006|25P03)/.test(code);
}

export function isDatabaseDown(error: unknown): boolean {
  return error instanceof PaidonceError && error.code === "database_unavailable";
}

/** The connection's settings are wrong: its address, user, password or database name. */
class Misconfigured extends PaidonceError {}

/** True where waiting may help. */
export function isDatabaseAway(error: unknown): boolean {
  return isDatabaseDown(error) && !(error instanceof Misconfigured);
}

function unavailable(error: unknown): PaidonceError {
  const { code = "" } = (error ?? {}) as Partial<pg.DatabaseError>;
  const problem = `The database can't be used (${messageOf(error)}).`;
  return /^(28|3D|ERR_INVALID_URL)/.test(code)
    ? new Misconfigured("database_unavailable", `${problem} Check its connection settings.`)
    : new PaidonceError("database_unavailable", `${problem} Try again shortly.`);
}

/** Runs our statements on a client that someone else holds, changing nothing about it but this commit's durability. */
export async function borrow(client: Client): Promise<Sql> {
  await client.query(COMMIT_DURABLY);
  return plainSql(client);
}

function plainSql(client: Client): Sql {
  return { query: (text, values) => send(client, { text, values }) };
}

async function send<Row>(client: Client, config: pg.QueryConfig & { query_timeout?: number }): Promise<Row[]> {
  try {
    return (await client.query({ ...config, types: TYPES })).rows;
  } catch (error) {
    throw isStatementError(error) ? error : unavailable(error);
  }
}

export class Database implements Sql {
  readonly pool: pg.Pool;
  /** Set when the pool is ours. */
  readonly url: string | undefined;
  #sentBytes = 0;
  readonly #sessions = new WeakMap<pg.PoolClient, Session>();

  constructor(source: string | pg.Pool, log: Logger) {
    this.url = typeof source === "string" ? source : undefined;
    this.pool =
      typeof source === "string"
        ? new pg.Pool({
            connectionString: source,
            application_name: "paidonce",
            connectionTimeoutMillis: 5 * SECOND,
            keepAlive: true,
            allowExitOnIdle: true,
          })
        : source;
    // Without a listener, an idle connection that breaks ends the process.
    this.pool.on("error", (error) => log.warn({ error: error.message }, "an idle database connection broke"));
  }

  /** One short statement, committed by itself. */
  query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    return this.#retryingDeadlocks((client, session) => {
      const sql = this.#preparedSql(client, session);
      return session.tuned
        ? sql.query<Row>(text, values)
        : within(client, beginTuned(session), () => sql.query<Row>(text, values));
    });
  }

  /** A short transaction of ours. `work` runs again after a deadlock, so it must touch nothing but the database. */
  transaction<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result> {
    return this.#retryingDeadlocks((client, session) =>
      within(client, beginTuned(session), () => work(this.#preparedSql(client, session))),
    );
  }

  /** A durable transaction under the server's own planner and timeouts, for migrations and the shop's code. */
  plainTransaction<Result>(work: (tx: Sql, client: Transaction) => Promise<Result>): Promise<Result> {
    return this.#connected((client, { tuned }) =>
      within(client, `${BEGIN}; ${tuned ? UNTUNE : COMMIT_DURABLY}`, () => work(plainSql(client), client)),
    );
  }

  /** Reads of any size, all from one consistent snapshot. */
  snapshot<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result> {
    const begin = "begin isolation level repeatable read read only";
    return this.#connected((client, { tuned }) =>
      within(client, tuned ? `${begin}; ${UNTUNE}` : begin, () => work(plainSql(client))),
    );
  }

  async close(): Promise<void> {
    if (this.url !== undefined && !this.pool.ending) await this.pool.end();
  }

  async #retryingDeadlocks<Result>(
    work: (client: pg.PoolClient, session: Session) => Promise<Result>,
  ): Promise<Result> {
    for (let triesLeft = 2; ; triesLeft--) {
      try {
        return await this.#connected(work);
      } catch (error) {
        if (triesLeft === 0 || !isStatementError(error) || error.code !== "40P01") throw error;
      }
    }
  }

  async #connected<Result>(work: (client: pg.PoolClient, session: Session) => Promise<Result>): Promise<Result> {
    const client = await this.pool.connect().catch((error) => Promise.reject(unavailable(error)));
    let broken = false;
    try {
      const session = this.#sessions.get(client) ?? (await this.#greet(client));
      const { least, most } = REPLAN_AFTER_BYTES;
      if (this.#sentBytes - session.plannedAtBytes >= clamp(session.plannedAtBytes, least, most)) {
        session.plannedAtBytes = this.#sentBytes;
        await control(client, "discard plans");
      }
      return await work(client, session);
    } catch (error) {
      broken = isDatabaseDown(error);
      throw error;
    } finally {
      client.release(broken);
    }
  }

  #preparedSql(client: pg.PoolClient, { direct }: Session): Sql {
    return {
      query: (text, values = []) => {
        for (const value of values) if (typeof value === "string") this.#sentBytes += value.length;
        return send(client, {
          text,
          values,
          name: direct ? statementName(text) : undefined,
          query_timeout: QUERY_TIMEOUT_MS,
        });
      },
    };
  }

  async #greet(client: pg.PoolClient): Promise<Session> {
    // The statement in flight reports the same failure.
    client.on("error", () => {});
    const [row] = await send<{ pid: number }>(client, { text: "select pg_backend_pid() as pid" });
    // A pooler makes up the process id that it greets a client with.
    const direct = row?.pid === (client as { processID?: number }).processID;
    const session = { direct, tuned: direct && this.url !== undefined, plannedAtBytes: this.#sentBytes };
    if (session.tuned)
      await send(client, { text: `${tune(false)}; set default_transaction_isolation = 'read committed'` });
    this.#sessions.set(client, session);
    return session;
  }
}

const BEGIN_AND_TUNE = `${BEGIN}; ${tune(true)}`;

function beginTuned({ tuned }: Session): string {
  return tuned ? BEGIN : BEGIN_AND_TUNE;
}

async function control(client: pg.PoolClient, text: string): Promise<pg.QueryResult> {
  const config = { text, query_timeout: QUERY_TIMEOUT_MS };
  return client.query(config).catch((error) => Promise.reject(isStatementError(error) ? error : unavailable(error)));
}

async function within<Result>(client: pg.PoolClient, begin: string, work: () => Promise<Result>): Promise<Result> {
  await control(client, begin);
  let result: Result;
  try {
    result = await work();
  } catch (error) {
    if (!isDatabaseDown(error)) await control(client, "rollback");
    throw error;
  }
  // PostgreSQL answers COMMIT with ROLLBACK, and no error, if a statement failed and its error was swallowed.
  const { command } = await control(client, "commit");
  if (command !== "COMMIT") throw new Error("The transaction was rolled back because a statement in it failed.");
  return result;
}
