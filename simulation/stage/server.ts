import pg from "pg";
import { createPayments } from "../../src/index.ts";
import { openThrowAwayDatabase } from "../../src/private-database/index.ts";

/** Nothing here outlives the run, and real crashes of PostgreSQL have tests of their own. */
const FAST = {
  fsync: "off",
  full_page_writes: "off",
  wal_level: "minimal",
  max_wal_senders: 0,
  autovacuum: "off",
  track_counts: "off",
  track_activities: "off",
  update_process_title: "off",
  log_min_messages: "fatal",
};

// Nothing keeps a second row out of the shop's table but the engine.
const SHOP =
  "create table public.shipments (order_key text not null, shipped_at float8 not null, round_began_at float8 not null)";

const EMPTY = `
  begin;
  set local session_replication_role = replica;
  set local lock_timeout = 0;
  do $$ begin
    execute 'truncate public.shipments, ' || (select string_agg('paidonce.' || tablename, ', ') from pg_tables
      where schemaname = 'paidonce' and tablename <> 'migrations');
    perform setval('paidonce.' || sequencename, 1, false) from pg_sequences where schemaname = 'paidonce';
  end $$;
  commit`;

/** The real connections to one database. They outlive a run, and so do their prepared statements. */
export class Server {
  /** The settings that the engine gives each of its connections. */
  tuning = "";
  readonly #url: string;
  readonly #all: pg.Client[] = [];
  readonly #tuned = new WeakSet<pg.Client>();
  readonly #stop: () => Promise<void>;
  #idle: pg.Client[] = [];

  private constructor(url: string, stop: () => Promise<void>) {
    this.#url = url;
    this.#stop = stop;
  }

  /** Takes over the empty database at `url`, or else starts a PostgreSQL of its own. */
  static async open(url?: string): Promise<Server> {
    const { url: database, stop } = url
      ? { url, stop: async () => {} }
      : await openThrowAwayDatabase({ settings: FAST });
    const migrator = createPayments({ database, publicUrl: "http://127.0.0.1", accounts: {} });
    await migrator.start({ workers: false }).finally(() => migrator.stop());
    const server = new Server(database, stop);
    await server.query(SHOP);
    return server;
  }

  async take(): Promise<pg.Client> {
    const client = this.#idle.pop() ?? (await this.#connect());
    if (this.tuning && !this.#tuned.has(client)) {
      await client.query(`${this.tuning}; reset lock_timeout; reset idle_in_transaction_session_timeout`);
      this.#tuned.add(client);
    }
    return client;
  }

  give(client: pg.Client): void {
    this.#idle.push(client);
  }

  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const client = await this.take();
    return (await client.query(text, values).finally(() => this.give(client))).rows;
  }

  /** Ends whatever the last run left open. */
  async rollBack(): Promise<void> {
    for (const client of this.#all) if (!this.#idle.includes(client)) await client.query("rollback");
    this.#idle = this.#all.toReversed();
  }

  async empty(): Promise<void> {
    await this.rollBack();
    await this.query(EMPTY);
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((client) => client.end()));
    await this.#stop();
  }

  async #connect(): Promise<pg.Client> {
    // Only one statement runs at a time, so one that waits for a lock would wait for ever. It is tried again later.
    const client = new pg.Client({ connectionString: this.#url, options: "-c lock_timeout=1ms" });
    await client.connect();
    this.#all.push(client);
    return client;
  }
}
