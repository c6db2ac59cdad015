import assert from "node:assert/strict";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import { SECOND } from "../../platform/time.ts";
import { allRows } from "../../providers/adapter-kit/paging.ts";
import type { Adapter, CheckoutRequest, KnownAttempt, ProviderIo } from "../../providers/contract/adapter.ts";
import type { Delivery, Message, Refusal } from "../../providers/contract/messages.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import type { Simulator, SimulatorOptions } from "../../providers/simulator-kit/simulator.ts";
import { testClock } from "../testing/clock.ts";
import { seededRandom } from "../testing/random.ts";
import { type Opened, type Paid, present, StandIn } from "./stand-in.ts";

export { AMOUNT_MINOR, BUYER, PART_MINOR, type Paid, present } from "./stand-in.ts";

/** An adapter and the simulator of its provider. */
export interface ConformanceSubject {
  /** Is given the simulator's `settings`, less `provider`. */
  adapter(settings: never): Adapter;
  simulator(options: SimulatorOptions): Simulator;
}

/** One rule. `applies` reads what the adapter declares; left out, the rule binds every adapter. */
export interface Rule {
  name: string;
  applies?(adapter: Adapter): unknown;
  run(rig: Rig): Promise<void>;
}

const SHOP_URL = "https://shop.example";
export const START = Date.UTC(2027, 0, 4, 10);

/** Joins adapter and simulator with no socket. */
export class Rig extends StandIn {
  readonly clock = testClock({ start: START, frozen: true });
  readonly simulator: Simulator;
  readonly adapter: Adapter;
  readonly settings: Record<string, unknown>;
  readonly returnUrl = `${SHOP_URL}/pay/token/return`;
  readonly cancelUrl = `${SHOP_URL}/pay/token`;
  readonly webhookUrl = `${SHOP_URL}/webhooks/account`;
  readonly io: ProviderIo = { now: () => this.clock.now(), request: (request) => this.#request(request) };
  /** Answers in the simulator's place for as long as it is set. */
  intercept: ((request: NetworkRequest) => NetworkResponse | undefined) | undefined;
  readonly subject: ConformanceSubject;
  readonly #random = seededRandom(1);

  constructor(subject: ConformanceSubject) {
    super();
    this.subject = subject;
    this.simulator = subject.simulator({
      clock: this.clock,
      random: seededRandom(2),
      network: async () => ({ status: 200, headers: {}, body: "" }),
    });
    this.simulator.webhookUrl = this.webhookUrl;
    const { provider: _provider, ...settings } = this.simulator.settings;
    this.settings = settings;
    this.adapter = subject.adapter(settings as never);
  }

  get currency(): string {
    return this.simulator.currency;
  }

  newId(): string {
    return `conf01-${this.#random(24)}`;
  }

  /** Creates a checkout and, if it is a form, posts it as the buyer's browser would. */
  async open(changes: Partial<CheckoutRequest> = {}): Promise<Opened> {
    const opened = await this.create(changes);
    if (opened.checkout.action.kind === "form") await this.simulator.visit(opened.checkout.action);
    this.clock.advance(SECOND);
    return opened;
  }

  /** Pays, and captures it all where paying only reserves. */
  async pay(attempt: KnownAttempt): Promise<Paid> {
    assert.ok(this.simulator.pay(attempt.id), "the simulator would not let the checkout be paid");
    const { reservations } = this.adapter;
    if (reservations?.when === "always") {
      const reservationReference = present((await this.snapshotOf(attempt)).reservation, "reservation").reference;
      const { amountMinor, currency } = attempt;
      const request = { operationId: this.newId(), attempt, reservationReference, capturedMinor: 0 };
      await reservations.capture({ ...request, amountMinor, currency }, this.io);
    }
    return { attempt, payment: await this.payment(attempt, false) };
  }

  async paid(changes: Partial<CheckoutRequest> = {}): Promise<Paid> {
    return this.pay((await this.open(changes)).attempt);
  }

  bodies(attemptId: string): Buffer[] {
    return this.deliveries(attemptId).map(({ body }) => body);
  }

  /** The webhooks raised so far about an attempt, freshly signed. */
  deliveries(attemptId: string): Delivery[] {
    return this.simulator.webhooks.raised
      .filter((webhook) => webhook.attemptId === attemptId)
      .map((webhook) => this.delivery(webhook.request()));
  }

  delivery({ body = "", headers = {} }: Pick<NetworkRequest, "body" | "headers">): Delivery {
    const named = new Headers(headers);
    const header = (name: string): string | undefined => named.get(name) ?? undefined;
    return { body: Buffer.from(body), header, url: this.webhookUrl, peerAddress: "127.0.0.1", now: this.clock.now() };
  }

  async verify(delivery: Delivery, adapter = this.adapter): Promise<Message | Refusal> {
    return present(await adapter.verify?.(delivery, this.io), "answer from verify");
  }

  /** The message in a delivery that must verify. */
  async message(delivery: Delivery): Promise<Message> {
    const result = await this.verify(delivery);
    assert.ok(!("refused" in result), `a true webhook was refused: ${JSON.stringify(result)}`);
    return result;
  }

  async #request(request: NetworkRequest): Promise<NetworkResponse> {
    assert.ok(request.url.startsWith(this.simulator.url), `${new URL(request.url).origin} is not the apiUrl`);
    const response =
      this.intercept?.(request) ??
      (await this.simulator.handle(request).catch((error: unknown) => {
        throw new ProviderError("unavailable", `no answer: ${error}`);
      }));
    if (response.status === 429) throw new ProviderError("throttled", "the provider answered 429");
    return response;
  }
}

/** Compares only the fields that `expected` names. */
export function assertHas<Value extends object>(actual: Value | null | undefined, expected: Partial<Value>): void {
  const fields = Object.keys(expected).map((name) => [name, actual?.[name as keyof Value]]);
  assert.deepEqual(Object.fromEntries(fields), expected);
}

export async function allPages<Item>(pages: AsyncIterable<Item[]> | undefined): Promise<Item[]> {
  return allRows(present(pages, "list"));
}
