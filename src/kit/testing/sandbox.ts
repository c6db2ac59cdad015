import pg from "pg";
import { WATCHERS } from "../../core/engine/duties.ts";
import { NOTICE_TYPES, type NoticeType } from "../../core/rules/draft.ts";
import type { PaymentsOptions } from "../../core/settings/options.ts";
import type { HandledNotice, NoticeHandlers } from "../../core/shapes/notices.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { createPayments, type Payments } from "../../edges/create-payments.ts";
import { invalidFields, messageOf } from "../../platform/errors.ts";
import { openThrowAwayDatabase } from "../../platform/private-database/index.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { ProviderName, StoreName } from "../../providers/list.ts";
import { listenOnLoopback } from "../../providers/simulator-kit/server.ts";
import type { Simulator } from "../../providers/simulator-kit/simulator.ts";
import type { StoreSimulator } from "../../providers/simulator-kit/store.ts";
import { type TestClock, testClock } from "./clock.ts";
import { type Helpers, helpersFor, type Parts } from "./helpers.ts";
import { networkForMovedClock } from "./network.ts";
import { adapterFor, createSimulator, createStoreSimulator } from "./simulators.ts";

/** The options of `createPayments`, with simulators in place of accounts. */
export interface SandboxOptions
  extends Partial<Omit<PaymentsOptions, "accounts" | "database" | "clock" | "databaseClock">> {
  /** Each becomes an account named after it. The first is the default for orders and attempts. */
  providers: ProviderName[];
  /** Each becomes an account named after it too, with its simulator in `stores`. */
  stores?: StoreName[];
  /** The URL of a test database, which is left as the test leaves it. The default is a throw-away PostgreSQL. */
  database?: string;
  /** SQL to run first, such as the tables that your handlers write to. */
  schema?: string;
  /** Laid over each account's settings. */
  account?: Record<string, unknown>;
  /** Webhooks and workers run by themselves, as in production. By default only `settle` and `pass` run them. */
  live?: boolean;
  /** Where your own app has mounted `payments.fetch`. By default the sandbox serves it. */
  publicUrl?: string;
  clock?: TestClock;
}

/** A notice that was handled without an error. */
export interface HeardNotice {
  id: string;
  type: NoticeType;
  sequence: number;
  order: Order | null;
  [field: string]: unknown;
}

/** The real engine on real PostgreSQL, served on loopback, with simulated providers and a clock that the test moves. */
export interface Sandbox extends Parts, Helpers {
  /** The database's URL. */
  database: string;
  /** Where the sandbox serves the API, the webhook door and the buyer's pages. */
  url: string;
  stores: Record<StoreName, StoreSimulator>;
  accounts: Record<string, Adapter>;
  heard: HeardNotice[];
  /** The types of the notices heard about an order, in order. */
  heardOf(order: { id: string }): NoticeType[];
  /** The engine's log, unless `logger` takes it. A handler's error shows here. */
  logged: string[];
  /** Another engine on the same database, as a second process would be. */
  open(more?: Partial<PaymentsOptions>): Payments;
  /** Stops everything, and removes the database if it is a throw-away one. */
  close(): Promise<void>;
}

/**
 * Starts a sandbox, under any test runner.
 * @example
 * const sandbox = await createSandbox({ providers: [name], on: handlers, schema: "create table shipments (order_id text)" });
 * await sandbox.paidOrder({ amountMinor: 4999 });
 * assert.equal((await sandbox.sql("select * from shipments")).length, 1);
 * await sandbox.close();
 */
export async function createSandbox(sandboxOptions: SandboxOptions): Promise<Sandbox> {
  const {
    providers,
    stores: storeNames,
    database: given,
    schema,
    account,
    live = false,
    clock = testClock(),
    ...options
  } = sandboxOptions;
  await using cleanup = new AsyncDisposableStack();
  const [first] = Array.isArray(providers) ? providers : [];
  if (!first) throw invalidFields("invalid_config", [{ field: "providers", message: "must name at least one" }]);
  const { database, sql } = await openDatabase(cleanup, given, schema);
  const simulators = {} as Record<ProviderName, Simulator>;
  const accounts: Record<string, Adapter> = {};
  const instances: Payments[] = [];
  const door = { isDown: false };
  const { url, close } = await listenOnLoopback((request, response) => {
    if (door.isDown) response.writeHead(503).end();
    else instances[0]?.listener(request, response);
  });
  cleanup.defer(close);
  const { publicUrl = url } = options;
  async function connect<Simulated extends Simulator | StoreSimulator>(simulator: Simulated): Promise<Simulated> {
    await simulator.listen({ manualWebhooks: !live });
    cleanup.defer(() => simulator.close());
    simulator.webhookUrl = `${publicUrl.replace(/\/+$/, "")}/webhooks/${simulator.provider}`;
    accounts[simulator.provider] = await adapterFor(simulator, account);
    return simulator;
  }
  for (const name of new Set(providers)) simulators[name] = await connect(await createSimulator(name, { clock }));
  const stores: Record<string, StoreSimulator> = {};
  for (const name of new Set(storeNames)) stores[name] = await connect(await createStoreSimulator(name, { clock }));

  const heard: HeardNotice[] = [];
  const logged: string[] = [];
  const log = (fields: object, message: string): void => void logged.push(`${message} ${JSON.stringify(fields)}`);
  function open(more: Partial<PaymentsOptions> = {}): Payments {
    const instance = createPayments({
      database,
      accounts,
      clock,
      databaseClock: clock,
      logger: { debug() {}, info: log, warn: log, error: log },
      network: networkForMovedClock(more.notify ?? options.notify),
      ...options,
      publicUrl,
      ...more,
      on: recording({ ...options.on, ...more.on }, heard),
    });
    instances.push(instance);
    return instance;
  }
  cleanup.defer(async () => void (await Promise.all(instances.map((instance) => instance.stop()))));
  const payments = open();
  await payments.start({ workers: live });

  const opened = cleanup.move();
  const parts = { payments, clock, simulator: simulators[first], simulators, stores, sql };
  return {
    ...parts,
    ...helpersFor(parts, door),
    database,
    url,
    accounts,
    heard,
    heardOf: ({ id }) => heard.filter(({ order }) => order?.id === id).map(({ type }) => type),
    logged,
    open,
    close: () => opened.disposeAsync(),
  };
}

function recording(handlers: NoticeHandlers, heard: HeardNotice[]): NoticeHandlers {
  const handle = async (notice: HandledNotice): Promise<void> => {
    await (handlers[notice.type] as ((notice: HandledNotice) => unknown) | undefined)?.(notice);
    heard.push({ ...notice });
  };
  const watch = (notice: HandledNotice): void => void heard.push({ ...notice });
  WATCHERS.add(watch);
  // A misspelt type, or a handler that is no function, is left for `createPayments` to refuse.
  const wrapped = NOTICE_TYPES.filter((type) => ["function", "undefined"].includes(typeof handlers[type]));
  return { ...handlers, ...Object.fromEntries(wrapped.map((type) => [type, handlers[type] ? handle : watch])) };
}

async function openDatabase(
  cleanup: AsyncDisposableStack,
  given: string | undefined,
  schema: string | undefined,
): Promise<Pick<Sandbox, "database" | "sql">> {
  let database = given;
  if (database === undefined) {
    const server = await openThrowAwayDatabase();
    cleanup.defer(server.stop);
    database = server.url;
  }
  const pool = new pg.Pool({ connectionString: database, max: 2 });
  pool.on("error", () => {}); // A test may cut connections. The next query makes a new one.
  cleanup.defer(() => pool.end());
  const sql: Sandbox["sql"] = async (text, values) => (await pool.query(text, values)).rows;

  // On a moved clock, a real shop's orders would expire and its notices would go to the test's handlers.
  const used = await sql("select where to_regclass('paidonce.accounts') is not null");
  if (used.length > 0 && (await sql("select from paidonce.accounts where mode = 'live'")).length > 0) {
    const message = "has a live account in it. Give the sandbox a database of its own, or leave `database` out";
    throw invalidFields("invalid_config", [{ field: "database", message }]);
  }
  if (schema) await runSchema(database, schema);
  return { database, sql };
}

/** On a connection of its own, because a dump changes its session's settings. */
export async function runSchema(database: string, schema: string): Promise<void> {
  const client = new pg.Client(database);
  await client.connect();
  try {
    // pg_dump wraps its SQL in two commands that only psql knows.
    await client.query(schema.replace(/^\\(un)?restrict .*$/gm, ""));
  } catch (error) {
    throw invalidFields("invalid_config", [{ field: "schema", message: `its SQL failed: ${messageOf(error)}` }]);
  } finally {
    await client.end();
  }
}
