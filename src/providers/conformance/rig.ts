import assert from "node:assert/strict";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import { HOUR, SECOND } from "../../platform/time.ts";
import type { Simulator, SimulatorOptions } from "../../simulators/simulator.ts";
import { testClock } from "../../testing/clock.ts";
import { seededRandom } from "../../testing/random.ts";
import type { Adapter, Checkout, CheckoutRequest, KnownAttempt, ProviderIo, Query } from "../adapter.ts";
import type { Delivery, Message, Refusal } from "../messages.ts";
import { ProviderError, type ProviderErrorKind } from "../provider-error.ts";
import type { SeenPayment, Snapshot } from "../snapshot.ts";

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

/** Above every provider's minimum, and round enough for every scale. */
export const AMOUNT_MINOR = 50_000;
export const PART_MINOR = 20_000;
export const SHOP_URL = "https://shop.example";
export const BUYER = { id: "buyer-1", email: "buyer@example.com" };
export const START = Date.UTC(2027, 0, 4, 10);

export interface Opened {
  attempt: KnownAttempt;
  checkout: Checkout;
}

export interface Paid {
  attempt: KnownAttempt;
  payment: SeenPayment;
}

/** Stands in for the engine: it holds attempts in memory, and joins adapter and simulator with no socket. */
export class Rig {
  readonly clock = testClock({ start: START, frozen: true });
  readonly simulator: Simulator;
  readonly adapter: Adapter;
  readonly settings: Record<string, unknown>;
  readonly webhookUrl = `${SHOP_URL}/webhooks/account`;
  readonly io: ProviderIo = { now: () => this.clock.now(), request: (request) => this.#request(request) };
  /** Answers in the simulator's place for as long as it is set. */
  intercept: ((request: NetworkRequest) => NetworkResponse | undefined) | undefined;
  readonly subject: ConformanceSubject;
  readonly #random = seededRandom(1);

  constructor(subject: ConformanceSubject) {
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

  newId(): string {
    return `conf01-${this.#random(24)}`;
  }

  /** Creates a checkout and, if it is a form, posts it as the buyer's browser would. */
  async open(changes: Partial<CheckoutRequest> = {}): Promise<Opened> {
    const request: CheckoutRequest = {
      attemptId: this.newId(),
      kind: "hosted",
      amountMinor: AMOUNT_MINOR,
      currency: this.simulator.currency,
      description: "Tea & biscuits, 100% café",
      reference: "1001",
      lines: [],
      customer: { ...BUYER, providerId: null },
      returnUrl: `${SHOP_URL}/pay/token/return`,
      cancelUrl: `${SHOP_URL}/pay/token`,
      webhookUrl: this.webhookUrl,
      expiresAt: this.clock.now() + HOUR,
      saveCard: false,
      reserve: this.adapter.reservations?.when === "always",
      ...changes,
    };
    const createdAt = this.clock.now();
    const checkout = await this.adapter.checkouts.create(request, this.io);
    if (checkout.action.kind === "form") await this.simulator.visit(checkout.action);
    this.clock.advance(SECOND);
    const { attemptId: id, kind, amountMinor, currency } = request;
    const { checkoutId, details } = checkout;
    return { checkout, attempt: { id, kind, amountMinor, currency, checkoutId, createdAt, details: { ...details } } };
  }

  /** Pays, and captures it all where paying only reserves. */
  async pay(attempt: KnownAttempt): Promise<Paid> {
    assert.ok(this.simulator.pay(attempt.id), "the simulator would not let the checkout be paid");
    const { reservations } = this.adapter;
    if (reservations?.when === "always") {
      const reservationReference = present((await this.see(attempt)).reservation, "reservation").reference;
      const { amountMinor, currency } = attempt;
      const request = { operationId: this.newId(), attempt, reservationReference, capturedMinor: 0 };
      await reservations.capture({ ...request, amountMinor, currency }, this.io);
    }
    return { attempt, payment: await this.payment(attempt, false) };
  }

  async paid(changes: Partial<CheckoutRequest> = {}): Promise<Paid> {
    return this.pay((await this.open(changes)).attempt);
  }

  /** Asks as the sweeper does, with only what is stored, and stores what comes back. */
  async lookUp(attempt: KnownAttempt, changes: Partial<Query> = {}): Promise<Snapshot | null> {
    const deliveries = async (): Promise<Buffer[]> => this.deliveries(attempt.id).map(({ body }) => body);
    const subject = { attemptId: attempt.id, checkoutId: attempt.checkoutId ?? undefined };
    const snapshot = await this.adapter.lookUp(
      { ...subject, attempt, thorough: false, deliveries, ...changes },
      this.io,
    );
    Object.assign(attempt.details, snapshot?.details);
    return snapshot;
  }

  async see(attempt: KnownAttempt, thorough = false): Promise<Snapshot> {
    return present(await this.lookUp(attempt, { thorough }), "snapshot");
  }

  /** The attempt's one payment. */
  async payment(attempt: KnownAttempt, thorough = true): Promise<SeenPayment> {
    const { payments } = await this.see(attempt, thorough);
    assert.equal(payments.length, 1, "the snapshot must hold exactly one payment");
    return present(payments[0], "payment");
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

  /** The call must fail with a `ProviderError` of one of these kinds, which gives away no secret. */
  async fails(call: Promise<unknown>, ...kinds: ProviderErrorKind[]): Promise<void> {
    await assert.rejects(call, (error) => {
      assert.ok(error instanceof ProviderError, `expected a ProviderError, got ${error}`);
      assert.ok(kinds.includes(error.kind), `expected ${kinds.join(" or ")}, got ${error.kind}: ${error.message}`);
      this.assertNoSecret(`${error.message} ${JSON.stringify(error)}`);
      return true;
    });
  }

  assertNoSecret(text: string): void {
    assert.ok(!this.adapter.secrets.some((secret) => text.includes(secret)), "a secret was given away");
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

export function present<Value>(value: Value | null | undefined, what: string): Value {
  assert.ok(value !== null && value !== undefined, `there is no ${what}`);
  return value;
}

/** Compares only the fields that `expected` names. */
export function assertHas<Value extends object>(actual: Value | null | undefined, expected: Partial<Value>): void {
  const fields = Object.keys(expected).map((name) => [name, actual?.[name as keyof Value]]);
  assert.deepEqual(Object.fromEntries(fields), expected);
}

export async function allPages<Item>(pages: AsyncIterable<Item[]> | undefined): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of present(pages, "list")) items.push(...page);
  return items;
}
