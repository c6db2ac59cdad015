import type { Case, Order, StartedAttempt } from "../../core/shapes/orders.ts";
import type { Payments } from "../../edges/create-payments.ts";
import type { AttemptInput } from "../../flows/attempts/start.ts";
import type { OrderInput } from "../../flows/orders/create.ts";
import { required } from "../../platform/collections.ts";
import { type NetworkRequest, type NetworkResponse, systemNetwork } from "../../platform/network.ts";
import { systemRandom } from "../../platform/random.ts";
import { SECOND } from "../../platform/time.ts";
import type { CheckoutAction } from "../../providers/contract/adapter.ts";
import type { ProviderName, StoreName } from "../../providers/list.ts";
import type { PayOptions, PayResult, Simulator } from "../../providers/simulator-kit/simulator.ts";
import type { StoreSimulator } from "../../providers/simulator-kit/store.ts";
import type { TestClock } from "./clock.ts";

/** What a buyer did at the provider. `result` is null if the checkout could not be paid. */
export interface Purchase {
  order: Order;
  attempt: StartedAttempt;
  result: PayResult | null;
}

/** What buyers, providers and time do to a sandbox. */
export interface Helpers {
  /** Creates an order. By default it has a new key, and is for 10,000 minor units of the first provider's currency. */
  order(input?: Partial<OrderInput>): Promise<Order>;
  /** Starts an attempt and takes the buyer to the provider's page. */
  attempt(order: { id: string }, input?: AttemptInput): Promise<StartedAttempt>;
  /** The buyer pays, or is declined, on the provider's page. Nothing is delivered or worked on until `settle`. */
  pay(order: { id: string }, options?: PayOptions, input?: AttemptInput): Promise<Purchase>;
  /** `order`, then `pay`. */
  checkout(input?: Partial<OrderInput>, options?: PayOptions): Promise<Purchase>;
  /** The buyer's browser comes back from the provider. */
  comeBack(purchase: Pick<Purchase, "result">): Promise<NetworkResponse>;
  /** `checkout`, then `settle`. Gives the order as it then is. */
  paidOrder(input?: Partial<OrderInput>): Promise<Order>;
  /** Delivers the webhooks and does the work that is due, until there is none. */
  settle(): Promise<void>;
  /** Lets time pass in steps, with the work of each step done. */
  pass(ms: number, stepMs?: number): Promise<void>;
  /** Lets time pass with no work done, while the sandbox's server refuses every webhook. Gives how many it refused. */
  outage(ms: number): Promise<number>;
  /** No provider sends a webhook from now on. */
  dropWebhooks(): void;
  /** Sends one HTTP request, such as `simulator.webhooks.raised[0].request()`. */
  send(request: NetworkRequest): Promise<NetworkResponse>;
  /** The order as it is now. */
  get(order: { id: string }): Promise<Order>;
  openCases(): Promise<Case[]>;
}

export interface Parts {
  payments: Payments;
  clock: TestClock;
  /** The first provider's. */
  simulator: Simulator;
  simulators: Record<ProviderName, Simulator>;
  stores?: Record<StoreName, StoreSimulator>;
  /** Runs one statement on the sandbox's database, and gives its rows. */
  sql<Row = Record<string, unknown>>(text: string, values?: unknown[]): Promise<Row[]>;
}

const ANSWER_WAIT_MS = 30 * SECOND;

export function helpersFor(parts: Parts, door: { isDown: boolean }): Helpers {
  const { payments, clock, simulator, simulators, stores = {}, sql } = parts;
  const senders = (): Pick<Simulator, "webhooks" | "faults">[] => Object.values({ ...simulators, ...stores });
  const helpers: Helpers = {
    order: (input = {}) =>
      payments.orders.create({
        key: `key-${systemRandom(16)}`,
        amountMinor: 10_000,
        currency: simulator.currency,
        customer: { email: "buyer@example.com" },
        ...input,
      }),
    async attempt(order, input = {}) {
      const attempt = await payments.attempts.create(order.id, { account: simulator.provider, ...input });
      // As text, because the app under test may have its own parser for JSON.
      const [row] = await sql<{ json: string | null }>(
        "select action::text as json from paidonce.attempts where id = $1",
        [attempt.id],
      );
      const action: CheckoutAction | null = JSON.parse(row?.json ?? "null");
      if (action && "url" in action) await simulators[attempt.account as ProviderName].visit(action);
      return attempt;
    },
    async pay({ id }, options, input) {
      const order = await payments.orders.get(id);
      const attempt = await helpers.attempt(order, input);
      return { order, attempt, result: simulators[attempt.account as ProviderName].pay(attempt.id, options) };
    },
    checkout: async (input, options) => helpers.pay(await helpers.order(input), options),
    comeBack: async ({ result }) =>
      helpers.send(required(result?.browserReturn, "The provider kept the buyer on its page, so the return")),
    async paidOrder(input) {
      const { order } = await helpers.checkout(input);
      await helpers.settle();
      return helpers.get(order);
    },
    async settle() {
      for (let busy = true; busy; ) {
        let delivered = 0;
        for (const each of senders()) delivered += await each.webhooks.deliverDue();
        busy = (await payments.runOnce()).worked + delivered > 0;
      }
    },
    async pass(ms, stepMs = ms) {
      if (!(Number.isFinite(ms) && (ms === 0 || (ms > 0 && stepMs > 0)))) {
        throw new RangeError(`Time can't pass by ${ms} ms in steps of ${stepMs} ms. Give numbers above zero.`);
      }
      for (let leftMs = ms; leftMs > 0; leftMs -= stepMs) {
        clock.advance(Math.min(stepMs, leftMs));
        await helpers.settle();
      }
    },
    async outage(ms) {
      const endAt = clock.now() + ms;
      const queues = senders().map(({ webhooks }) => webhooks);
      let refused = 0;
      door.isDown = true;
      try {
        do {
          const nextAt = Math.min(endAt, ...queues.map((queue) => queue.nextDueAt() ?? endAt));
          clock.advance(Math.max(nextAt - clock.now(), 0));
          for (const queue of queues) refused += await queue.deliverDue();
        } while (clock.now() < endAt);
      } finally {
        door.isDown = false;
      }
      return refused;
    },
    dropWebhooks() {
      for (const each of senders()) each.faults.webhook = () => ({ copies: 0, delayMs: 0 });
    },
    send: (request) => systemNetwork(request, ANSWER_WAIT_MS),
    get: (order) => payments.orders.get(order.id),
    openCases: async () => (await payments.cases.list({ status: "open", limit: 200 })).data,
  };
  return helpers;
}
