import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import pg from "pg";
import { onTestFinished } from "vitest";
import { createPayments, type Order, type OrderInput, type Payments, type PaymentsOptions } from "../../src/index.ts";
import { systemNetwork } from "../../src/platform/network.ts";
import { PROVIDERS, type ProviderName } from "../../src/providers/list.ts";
import { NOTICE_TYPES } from "../../src/rules/draft.ts";
import type { PayOptions, Simulator } from "../../src/simulators/simulator.ts";
import { testClock } from "../../src/testing/clock.ts";
import { createDatabase } from "./database.ts";

export const API_KEY = "test-api-key-0123456789";

export interface WorldOptions extends Partial<Omit<PaymentsOptions, "accounts">> {
  /** Each becomes an account named after it. The first is the default for orders and attempts. */
  providers: ProviderName[];
  /** Laid over each simulator's settings. */
  account?: Record<string, unknown>;
}

export async function adapterFor(simulator: Simulator, more: Record<string, unknown> = {}) {
  const { provider, ...settings } = simulator.settings;
  const factory = await PROVIDERS[provider as ProviderName].adapter();
  return factory({ ...settings, requestsPerSecond: 100_000, ...more } as never);
}

/**
 * A shop on a new database, served over HTTP, with simulated providers and a clock that the test moves.
 * No worker runs by itself: `settle` and `pass` do the work that is due.
 */
export async function createWorld({ providers, account, ...options }: WorldOptions) {
  const clock = testClock();
  const database = await createDatabase();
  const pool = new pg.Pool({ connectionString: database, max: 2 });
  pool.on("error", () => {});
  const heard: { id: string; type: string; sequence: number; order: Order | null; [key: string]: unknown }[] = [];
  const logged: string[] = [];
  const log = (fields: object, message: string) => void logged.push(`${message} ${JSON.stringify(fields)}`);
  const instances: Payments[] = [];

  const server = createServer((request, response) => instances.at(0)?.listener(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const simulators = {} as Record<ProviderName, Simulator>;
  const accounts: PaymentsOptions["accounts"] = {};
  for (const name of providers) {
    const simulator = (await PROVIDERS[name].simulator())({ clock });
    await simulator.listen({ manualWebhooks: true });
    simulator.webhookUrl = `${url}/webhooks/${name}`;
    simulators[name] = simulator;
    accounts[name] = await adapterFor(simulator, account);
  }
  const [provider] = providers as [ProviderName];
  const simulator = simulators[provider];

  const on = Object.fromEntries(NOTICE_TYPES.map((type) => [type, (notice) => void heard.push(notice)]));

  /** Another engine on the same database, as a second process would be. */
  function open(more: Partial<PaymentsOptions> = {}) {
    const instance = createPayments({
      database,
      publicUrl: url,
      accounts,
      apiKeys: [API_KEY],
      clock,
      logger: { debug() {}, info: log, warn: log, error: log },
      ...options,
      ...more,
      on: { ...on, ...options.on, ...more.on },
    });
    instances.push(instance);
    return instance;
  }

  onTestFinished(async () => {
    server.closeAllConnections();
    server.close();
    await Promise.all(instances.map((instance) => instance.stop()));
    await Promise.all([pool.end(), ...Object.values(simulators).map((each) => each.close())]);
  });
  const payments = open();
  await payments.start({ workers: false });
  let keys = 0;

  const world = {
    clock,
    database,
    url,
    accounts,
    payments,
    simulator,
    simulators,
    /** Every notice that a default handler took. */
    heard,
    logged,
    open,
    sql: async (text: string, values?: unknown[]) => (await pool.query(text, values)).rows,

    order: (input: Partial<OrderInput> = {}) =>
      payments.orders.create({
        key: `key-${++keys}`,
        amountMinor: 10_000,
        currency: simulator.currency,
        customer: { email: "buyer@example.com" },
        ...input,
      }),

    /** Starts an attempt and takes the buyer to the provider's page. */
    async attempt(order: { id: string }, input: Parameters<Payments["attempts"]["create"]>[1] = {}) {
      const attempt = await payments.attempts.create(order.id, { account: provider, ...input });
      const [{ action }] = await world.sql("select action from paidonce.attempts where id = $1", [attempt.id]);
      if (action?.url) await simulators[attempt.account as ProviderName].visit(action);
      return attempt;
    },

    /** An order whose buyer has acted at the provider. Nothing has been delivered or worked on yet. */
    async checkout(input: Partial<OrderInput> = {}, pay: PayOptions = {}) {
      const order = await world.order(input);
      const attempt = await world.attempt(order);
      return { order, attempt, result: simulator.pay(attempt.id, pay) };
    },

    /** An order that is paid and settled. */
    async paidOrder(input: Partial<OrderInput> = {}) {
      const { order } = await world.checkout(input);
      await world.settle();
      return world.get(order);
    },

    /** Delivers the webhooks and does the work that is due, until there is none. */
    async settle() {
      for (let busy = true; busy; ) {
        let delivered = 0;
        for (const each of Object.values(simulators)) delivered += await each.webhooks.deliverDue();
        busy = (await payments.runOnce()).worked + delivered > 0;
      }
    },

    /** Lets time pass in steps, with the work of each step done. Use `clock.advance` for downtime. */
    async pass(ms: number, stepMs = ms) {
      for (let leftMs = ms; leftMs > 0; leftMs -= stepMs) {
        clock.advance(Math.min(stepMs, leftMs));
        await world.settle();
      }
    },

    dropWebhooks() {
      for (const each of Object.values(simulators)) each.faults.webhook = () => ({ copies: 0, delayMs: 0 });
    },

    send: (request: Parameters<typeof systemNetwork>[0]) => systemNetwork(request, 30_000),
    get: (order: { id: string }) => payments.orders.get(order.id),
    /** The types of the notices heard about an order, in order. */
    heardOf: (order: { id: string }) => heard.filter((notice) => notice.order?.id === order.id).map(({ type }) => type),
    openCases: async () => (await payments.cases.list({ status: "open", limit: 200 })).data,
  };
  return world;
}

export type World = Awaited<ReturnType<typeof createWorld>>;
