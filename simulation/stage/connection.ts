import pg from "pg";

/** Where one connection at most has statements that it has not sent yet. */
export interface Outbox {
  holder?: Connection | undefined;
}

/**
 * A real connection. A round trip costs more than most statements, so one whose answer nobody
 * reads is sent along with the next. PostgreSQL still gets all of them, in the same order.
 */
export class Connection {
  tuned = false;
  readonly #client: pg.Client;
  readonly #outbox: Outbox;
  #unsent: (string | pg.QueryConfig)[] = [];

  constructor(url: string, outbox: Outbox) {
    // Only one statement runs at a time, so one that waits for a lock would wait for ever. It is tried again later.
    this.#client = new pg.Client({ connectionString: url, options: "-c lock_timeout=1ms", pipeline: true });
    this.#outbox = outbox;
  }

  async connect(): Promise<void> {
    await this.#client.connect();
  }

  end(): Promise<void> {
    return this.#client.end();
  }

  async defer(statement: string | pg.QueryConfig): Promise<void> {
    await this.#flushOther();
    this.#outbox.holder = this;
    const last = this.#unsent.at(-1);
    if (typeof last === "string" && typeof statement === "string") this.#unsent.splice(-1, 1, `${last}; ${statement}`);
    else this.#unsent.push(statement);
  }

  async query(statement: string | pg.QueryConfig): Promise<pg.QueryResult> {
    await this.#flushOther();
    this.#unsent.push(statement);
    return this.#flush();
  }

  async #flushOther(): Promise<void> {
    const { holder } = this.#outbox;
    if (holder && holder !== this) await holder.#flush();
  }

  async #flush(): Promise<pg.QueryResult> {
    this.#outbox.holder = undefined;
    const { stream } = this.#client.connection;
    stream.cork();
    const answers = this.#unsent.splice(0).map((statement) => this.#client.query(statement));
    stream.uncork();
    return (await Promise.all(answers)).at(-1) as pg.QueryResult;
  }
}
