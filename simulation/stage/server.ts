import { createPayments } from "../../src/index.ts";
import { openThrowAwayDatabase } from "../../src/platform/private-database/index.ts";
import { Connection, type Outbox } from "./connection.ts";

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
  insert into paidonce.report_progress default values;
  insert into paidonce.invoicing default values;
  commit`;

const TABLES = `select schemaname, tablename from pg_tables where schemaname = 'paidonce' or (schemaname, tablename) = ('public', 'shipments')`;

const BACK_UP = `
  drop schema if exists backup cascade;
  create schema backup;
  create table backup.sequence_values as select sequencename, last_value from pg_sequences where schemaname = 'paidonce';
  do $$ declare t record; begin
    for t in ${TABLES} loop
      execute format('create table backup.%2$I as table %1$I.%2$I', t.schemaname, t.tablename);
    end loop;
  end $$`;

const RESTORE = `
  begin;
  set local session_replication_role = replica;
  do $$ declare t record; begin
    execute 'truncate ' || (select string_agg(format('%I.%I', schemaname, tablename), ', ') from (${TABLES}) known);
    for t in ${TABLES} loop
      execute format('insert into %1$I.%2$I overriding system value table backup.%2$I', t.schemaname, t.tablename);
    end loop;
    perform setval('paidonce.' || sequencename, coalesce(last_value, 1), last_value is not null) from backup.sequence_values;
  end $$;
  commit`;

/** The real connections to one database. They outlive a run, and so do their prepared statements. */
export class Server {
  /** The settings that the engine gives each of its connections. */
  tuning = "";
  readonly #url: string;
  readonly #all: Connection[] = [];
  readonly #outbox: Outbox = {};
  readonly #stop: () => Promise<void>;
  #idle: Connection[] = [];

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

  async take(): Promise<Connection> {
    const connection = this.#idle.pop() ?? (await this.#connect());
    if (this.tuning && !connection.tuned) {
      await connection.query(`${this.tuning}; reset lock_timeout; reset idle_in_transaction_session_timeout`);
      connection.tuned = true;
    }
    return connection;
  }

  give(connection: Connection): void {
    this.#idle.push(connection);
  }

  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const connection = await this.take();
    return (await connection.query({ text, values }).finally(() => this.give(connection))).rows;
  }

  /** Ends whatever the last run left open. */
  async rollBack(): Promise<void> {
    for (const connection of this.#all) if (!this.#idle.includes(connection)) await connection.query("rollback");
    this.#idle = this.#all.toReversed();
  }

  async empty(): Promise<void> {
    await this.rollBack();
    await this.query(EMPTY);
  }

  /** Copies every committed row and sequence, as `pg_dump` would, but within the database. */
  async backUp(): Promise<void> {
    await this.query(BACK_UP);
  }

  async restore(): Promise<void> {
    await this.query(RESTORE);
  }

  async close(): Promise<void> {
    await Promise.all(this.#all.map((connection) => connection.end()));
    await this.#stop();
  }

  async #connect(): Promise<Connection> {
    const connection = new Connection(this.#url, this.#outbox);
    await connection.connect();
    this.#all.push(connection);
    return connection;
  }
}
