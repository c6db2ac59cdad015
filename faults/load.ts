import { hash, randomInt } from "node:crypto";
import { type NetworkRequest, type NetworkResponse, systemNetwork } from "../src/platform/network.ts";
import { SECOND, systemClock } from "../src/platform/time.ts";
import type { Simulator, Webhook } from "../src/providers/simulator-kit/simulator.ts";
import type { Server } from "./fleet.ts";
import { API_KEY } from "./shop.ts";

/** All that paidonce answered with a 2xx, and so promised to keep. */
export interface Acknowledged {
  /** How many deliveries, by the SHA-256 of the body. */
  webhooks: Map<string, number>;
  /** The order's id, by the attempt's. */
  attempts: Map<string, string>;
  orders: Set<string>;
  refunds: Set<string>;
}

interface Answer {
  id: string;
  payments?: { id: string }[];
  data?: unknown[];
}

/** New buyers wait past this, or on a slow machine the retries alone would use up every process. */
const IN_HAND_MAX = 120;
const RETRY_MS = 500;
const ANSWER_MS = 30 * SECOND;

/** Buyers, staff who refund, and the providers' webhooks. All of them retry, each time at any server that is up. */
export class Load {
  readonly acknowledged: Acknowledged = {
    webhooks: new Map(),
    attempts: new Map(),
    orders: new Set(),
    refunds: new Set(),
  };
  /** Answers that no fault excuses. */
  readonly surprises: string[] = [];
  /** How many requests were retried, by the reason. */
  readonly retries = new Map<string, number>();
  readonly #servers: Server[];
  readonly #simulators: Simulator[];
  readonly #inHand = new Set<Promise<void>>();
  readonly #copies: number;
  #state: "buying" | "finishing" | "stopped" = "buying";
  #purchases = 0;

  /** Each request that changes something is sent `copies` times at once, as by a double click. */
  constructor(servers: Server[], simulators: Simulator[], { copies = 1 } = {}) {
    this.#copies = copies;
    this.#servers = servers;
    this.#simulators = simulators;
    for (const simulator of simulators) {
      simulator.webhookUrl = `http://127.0.0.1/webhooks/${simulator.provider}`;
      // A provider's own retries take hours, so the load delivers in its place. One webhook in three comes twice.
      simulator.faults.webhook = (webhook) => {
        for (let copies = randomInt(3) === 0 ? 2 : 1; copies > 0; copies--) this.#track(this.#deliver(webhook));
        return { copies: 0, delayMs: 0 };
      };
    }
  }

  get unfinished(): number {
    return this.#inHand.size;
  }

  startBuyers(count: number, purchasesMax = Infinity): void {
    const shop = async (): Promise<void> => {
      while (this.#state === "buying" && this.#purchases < purchasesMax) {
        await (this.unfinished < IN_HAND_MAX ? this.#buy(++this.#purchases) : systemClock.sleep(RETRY_MS));
      }
    };
    for (let buyer = 0; buyer < count; buyer++) this.#track(shop());
  }

  /** Starts no more purchases. Those in hand go on. */
  finish(): void {
    this.#state = "finishing";
  }

  async stop(): Promise<void> {
    this.#state = "stopped";
    await Promise.all(this.#inHand);
  }

  #track(work: Promise<void>): void {
    const tracked = work
      .catch((error) => void (this.#state !== "stopped" && this.surprises.push(String(error))))
      .finally(() => this.#inHand.delete(tracked));
    this.#inHand.add(tracked);
  }

  async #buy(number: number): Promise<void> {
    const simulator = this.#simulators[number % this.#simulators.length] as Simulator;
    const amountMinor = 10_000 + ((number * 7919) % 90_000);
    const input = { amountMinor, currency: simulator.currency, customer: { email: "buyer@example.com" } };
    const order = await this.#call("/v1/orders", input, `order-${number}`);
    this.acknowledged.orders.add(order.id);
    const paying = this.#pay(simulator, order.id, number % 3 === 0 ? Math.floor(amountMinor / 4) : 0);
    this.#track(paying);
    // A checkout that a killed process was creating is locked for a while. Other buyers don't wait for that.
    await Promise.race([paying.catch(() => {}), systemClock.sleep(SECOND)]);
  }

  /** A refund is for a quarter, so that the provider would take a repeat of it. */
  async #pay(simulator: Simulator, orderId: string, refundMinor: number): Promise<void> {
    const attempt = await this.#call(`/v1/orders/${orderId}/attempts`, { account: simulator.provider });
    this.acknowledged.attempts.set(attempt.id, orderId);
    if (!simulator.pay(attempt.id)?.paymentReference) throw new Error(`The checkout of ${attempt.id} can't be paid.`);
    if (refundMinor > 0) this.#track(this.#refund(orderId, refundMinor));
  }

  async #refund(orderId: string, amountMinor: number): Promise<void> {
    // A refund that comes before the ship notice is taken would rightly hold that notice back.
    const shipped = `/v1/notices?orderId=${orderId}&type=order.confirmed&status=delivered`;
    do await systemClock.sleep(SECOND);
    while (!(await this.#call(shipped)).data?.length);
    const paymentId = (await this.#call(`/v1/orders/${orderId}`)).payments?.[0]?.id;
    this.acknowledged.refunds.add(
      (await this.#call("/v1/refunds", { paymentId, amountMinor }, `refund-${orderId}`)).id,
    );
  }

  async #deliver(webhook: Webhook): Promise<void> {
    await systemClock.sleep(randomInt(100));
    const { request } = await this.#send(() => webhook.request());
    const body = hash("sha256", request.body ?? "");
    this.acknowledged.webhooks.set(body, (this.acknowledged.webhooks.get(body) ?? 0) + 1);
  }

  async #call(path: string, input?: object, key?: string): Promise<Answer> {
    const headers = {
      authorization: `Bearer ${API_KEY}`,
      "content-type": "application/json",
      ...(key && { "idempotency-key": key }),
    };
    const request = {
      method: input ? "POST" : "GET",
      url: path,
      headers,
      body: input && JSON.stringify(input),
    } as const;
    const sent = await Promise.all(Array.from({ length: input ? this.#copies : 1 }, () => this.#send(() => request)));
    const answers = sent.map(({ response }): Answer => JSON.parse(response.body));
    if (new Set(answers.map(({ id }) => id)).size > 1) throw new Error(`Copies of one request to ${path} got two ids.`);
    return answers[0] as Answer;
  }

  async #send(make: () => NetworkRequest): Promise<{ request: NetworkRequest; response: NetworkResponse }> {
    while (this.#state !== "stopped") {
      const urls = this.#servers.flatMap(({ url }) => url ?? []);
      if (urls.length > 0) {
        const request = make();
        const base = urls[randomInt(urls.length)];
        const { pathname, search } = new URL(request.url, base);
        const url = base + pathname + search;
        const response = await systemNetwork({ ...request, url }, ANSWER_MS).catch(() => null);
        if (response && response.status < 300) return { request, response };
        if (response && response.status !== 503)
          throw new Error(`${url} answered ${response.status}: ${response.body}`);
        const reason = response ? JSON.parse(response.body).code : "no_answer";
        this.retries.set(reason, (this.retries.get(reason) ?? 0) + 1);
      }
      await systemClock.sleep(RETRY_MS);
    }
    throw new Error("The load was stopped.");
  }
}
