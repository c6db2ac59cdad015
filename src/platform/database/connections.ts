import pg from "pg";
import type { Logger } from "../log.ts";
import { SECOND } from "../time.ts";
import { QUERY_TIMEOUT_MS } from "./session.ts";

const CONNECTION_WAIT_MS = 5 * SECOND;

const OURS = { connectionTimeoutMillis: CONNECTION_WAIT_MS, allowExitOnIdle: true };

/** Where connections come from: a pool of our own, or the app's, whose settings are not ours to change. */
export class Connections {
  readonly pool: pg.Pool;
  readonly #borrowed: boolean;
  readonly #log: Logger;
  #spare: pg.Pool | undefined;
  #unqueued = 0;

  constructor(source: string | pg.Pool, log: Logger) {
    this.#borrowed = typeof source !== "string";
    this.#log = log;
    this.pool = this.#watched(
      typeof source === "string"
        ? new pg.Pool({
            ...OURS,
            connectionString: source,
            application_name: "paidonce",
            keepAlive: true,
            // The system's default is two hours, for which a long read would wait on a server that has vanished.
            keepAliveInitialDelayMillis: 10 * SECOND,
          })
        : source,
    );
  }

  take(): Promise<pg.PoolClient> {
    if (!this.#borrowed) return this.pool.connect();
    const { options, totalCount, idleCount, waitingCount } = this.pool;
    const isFull = totalCount - idleCount + waitingCount >= options?.max;
    return isFull && this.#unqueued > 0 ? this.#sparePool().connect() : this.#borrow();
  }

  /**
   * For work that the holders of the app's connections may be waiting for, such as opening the engine. While it runs,
   * a full pool is bypassed, through one extra connection with the pool's settings.
   */
  async unqueued<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#unqueued++;
    try {
      return await work();
    } finally {
      this.#unqueued--;
    }
  }

  async close(): Promise<void> {
    const ours = this.#borrowed ? this.#spare : this.pool;
    this.#spare = undefined;
    if (ours && !ours.ending) await ours.end();
  }

  async #borrow(): Promise<pg.PoolClient> {
    const client = await withinWait(this.pool.connect());
    if (isBetweenTransactions(client)) return client;
    // The app's last COMMIT may still be on its way. This waits behind it.
    const probe = { text: "select", query_timeout: QUERY_TIMEOUT_MS };
    await client.query(probe).catch(() => {});
    if (isBetweenTransactions(client)) return client;
    // Using it would commit what the app abandoned, or fail as its transaction did.
    this.#log.warn({}, "the app gave a connection back to its pool inside a transaction, so it was closed");
    client.release(true);
    return this.#borrow();
  }

  #sparePool(): pg.Pool {
    if (this.#spare) return this.#spare;
    const { options } = this.pool;
    // pg makes the password non-enumerable, so a spread would leave it out.
    const config = { ...options, password: options.password, ...OURS, min: 0, max: 1, idleTimeoutMillis: SECOND };
    const spare = new (this.pool.constructor as typeof pg.Pool)(config);
    spare.on("connect", (client) => this.pool.emit("connect", client));
    this.#spare = this.#watched(spare);
    return spare;
  }

  #watched(pool: pg.Pool): pg.Pool {
    // Without a listener, an idle connection that breaks ends the process.
    pool.on("error", (error) => this.#log.warn({ error: error.message }, "an idle database connection broke"));
    return pool;
  }
}

function isBetweenTransactions(client: pg.PoolClient): boolean {
  // The app's pg may be too old to tell.
  return (client.getTransactionStatus?.() ?? "I") === "I";
}

/** Limits the wait for a connection, which by default a pool does not. */
function withinWait(connecting: Promise<pg.PoolClient>): Promise<pg.PoolClient> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`the app's pool gave no connection within ${CONNECTION_WAIT_MS / SECOND} seconds`));
      connecting.then((late) => late.release()).catch(() => {});
    }, CONNECTION_WAIT_MS);
    connecting.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
