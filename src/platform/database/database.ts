import { hash } from "node:crypto";
import type pg from "pg";
import { messageOf, PaidonceError } from "../errors.ts";
import type { Logger } from "../log.ts";
import { retry } from "../retry.ts";
import { type Clock, clamp, within } from "../time.ts";
import { COLUMN_TYPES } from "./column-types.ts";
import { Connections } from "./connections.ts";
import { BEGIN, LENT_MS_MAX, QUERY_TIMEOUT_MS, restoreRole, TUNE_CONNECTION } from "./session.ts";

/** Runs one statement and gives its rows. Its text must be a constant: values go in `values`. */
export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

/** A `pg` client inside a transaction of ours. Don't commit or release it. */
export type Transaction = pg.PoolClient;

type Client = Pick<pg.ClientBase, "query">;

const statementNames = new Map<string, string>();

function statementName(text: string): string {
  return statementNames.getOrInsertComputed(text, () => `paidonce_${hash("sha1", text)}`);
}

interface Session {
  /** False behind a pooler such as PgBouncer, where nothing outlives a transaction, and where the app drops what we prepare. */
  prepares: boolean;
  /** Our settings are on the connection itself. A borrowed or pooled one gets them in each transaction. */
  tuned: boolean;
  /** How much this process had sent when the connection's plans were last dropped. */
  plannedAtBytes: number;
  /** It must not go back to the pool. */
  mustClose?: boolean;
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

/** True for an outage that may pass, as opposed to wrong connection settings. */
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

export function plainSql(client: Client): Sql {
  return { query: (text, values) => send(client, { text, values }) };
}

async function send<Row>(client: Client, config: pg.QueryConfig & { query_timeout?: number }): Promise<Row[]> {
  try {
    return (await client.query({ ...config, types: COLUMN_TYPES })).rows;
  } catch (error) {
    throw isStatementError(error) ? error : unavailable(error);
  }
}

export class Database implements Sql {
  readonly pool: pg.Pool;
  /** Set when the pool is ours. */
  readonly url: string | undefined;
  #sentBytes = 0;
  readonly #connections: Connections;
  readonly #sessions = new WeakMap<pg.PoolClient, Session>();

  constructor(source: string | pg.Pool, log: Logger) {
    this.url = typeof source === "string" ? source : undefined;
    this.#connections = new Connections(source, log);
    this.pool = this.#connections.pool;
  }

  /** One short statement, committed by itself. */
  query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    return this.#retrying((client, session) => {
      const sql = this.#preparedSql(client, session);
      return session.tuned
        ? sql.query<Row>(text, values)
        : transact(client, begin("short", session), () => sql.query<Row>(text, values));
    });
  }

  /** A short transaction of ours. `work` may run again, as after a deadlock, so it must touch nothing but the database. */
  transaction<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result> {
    return this.#retrying((client, session) =>
      transact(client, begin("short", session), () => work(this.#preparedSql(client, session))),
    );
  }

  /** A durable transaction under the server's own planner, for statements that may take long. */
  plainTransaction<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result> {
    return this.#connected((client, session) =>
      transact(client, begin("plain", session), () => work(plainSql(client))),
    );
  }

  /** Reads of any size, all from one consistent snapshot. */
  snapshot<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result> {
    return this.#connected((client, session) =>
      transact(client, begin("snapshot", session), () => work(plainSql(client))),
    );
  }

  /** A durable transaction for the shop's code, which may hang in it or change the connection's role. */
  lend(clock: Clock, work: (tx: Sql, client: Transaction) => Promise<void>): Promise<void> {
    return this.#connected(async (client, session) => {
      const lent = async (begun: pg.QueryResult[]): Promise<void> => {
        const run = (): Promise<void> => work(plainSql(client), client);
        // The shop's code may call the library, and this may be the pool's only connection.
        await (this.pool.options?.max === 1 ? this.unqueued(run) : run());
        if (!session.tuned) await control(client, restoreRole(client.escapeLiteral(begun[1]?.rows[0].role)));
      };
      // Code that has hung can't be stopped. Closing its connection rolls it back, and fails whatever it sends later.
      session.mustClose = true;
      await within(clock, LENT_MS_MAX, "the handler's transaction", async () => {
        try {
          await transact(client, begin("lent", session), lent);
        } finally {
          const restoring = session.tuned ? control(client, TUNE_CONNECTION) : Promise.resolve();
          session.mustClose = await restoring.then(
            () => false,
            () => true,
          );
        }
      });
    });
  }

  /** Runs `work` without waiting on the app's pool, whose connections may all be held by callers who wait for it. */
  unqueued<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#connections.unqueued(work);
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  #retrying<Result>(work: (client: pg.PoolClient, session: Session) => Promise<Result>): Promise<Result> {
    let deadlocksLeft = 2;
    let used: Session | undefined;
    const noting: typeof work = (client, session) => {
      used = session;
      return work(client, session);
    };
    return retry(
      () => this.#connected(noting),
      (error) => {
        if (!isStatementError(error)) return false;
        if (error.code !== "26000" || !used?.prepares) return error.code === "40P01" && deadlocksLeft-- > 0;
        // The app ran DISCARD ALL or DEALLOCATE on this connection, and may well again.
        used.prepares = false;
        return true;
      },
    );
  }

  async #connected<Result>(work: (client: pg.PoolClient, session: Session) => Promise<Result>): Promise<Result> {
    const client = await this.#connections.take().catch((error) => Promise.reject(unavailable(error)));
    let session = this.#sessions.get(client);
    let broken = false;
    try {
      session ??= await this.#openSession(client);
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
      client.release(broken || session?.mustClose);
    }
  }

  #preparedSql(client: pg.PoolClient, { prepares }: Session): Sql {
    return {
      query: (text, values = []) => {
        for (const value of values) if (typeof value === "string") this.#sentBytes += value.length;
        return send(client, {
          text,
          values,
          name: prepares ? statementName(text) : undefined,
          query_timeout: QUERY_TIMEOUT_MS,
        });
      },
    };
  }

  async #openSession(client: pg.PoolClient): Promise<Session> {
    // The statement in flight reports the same failure.
    client.on("error", () => {});
    const direct = await isDirect(client);
    const session = { prepares: direct, tuned: direct && this.url !== undefined, plannedAtBytes: this.#sentBytes };
    if (session.tuned) await control(client, TUNE_CONNECTION);
    this.#sessions.set(client, session);
    return session;
  }
}

/** False behind a pooler, which makes up the process id that it greets a client with. */
export async function isDirect(client: Client, timeoutMs = QUERY_TIMEOUT_MS): Promise<boolean> {
  const [row] = await send<{ pid: number }>(client, {
    text: "select pg_backend_pid() as pid",
    query_timeout: timeoutMs,
  });
  return row?.pid === (client as { processID?: number }).processID;
}

function begin(kind: keyof typeof BEGIN, { tuned }: Session): string {
  return BEGIN[kind][tuned ? "tuned" : "shared"];
}

/** Gives a result for each statement in `text`. */
async function control(client: pg.PoolClient, text: string): Promise<pg.QueryResult[]> {
  const config = { text, types: COLUMN_TYPES, query_timeout: QUERY_TIMEOUT_MS };
  try {
    return [await client.query(config)].flat();
  } catch (error) {
    if (!isStatementError(error)) throw unavailable(error);
    throw error.code === "25P02" ? new Error(ROLLED_BACK) : error;
  }
}

const ROLLED_BACK = "The transaction was rolled back because a statement in it failed.";

async function transact<Result>(
  client: pg.PoolClient,
  beginning: string,
  work: (begun: pg.QueryResult[]) => Promise<Result>,
): Promise<Result> {
  let result: Result;
  try {
    result = await work(await control(client, beginning));
  } catch (error) {
    if (!isDatabaseDown(error)) await control(client, "rollback");
    throw error;
  }
  // PostgreSQL answers COMMIT with ROLLBACK, and no error, if a statement failed and its error was swallowed.
  const [ended] = await control(client, "commit");
  if (ended?.command !== "COMMIT") throw new Error(ROLLED_BACK);
  return result;
}
