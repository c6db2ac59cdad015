import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { messageOf } from "../../platform/errors.ts";
import type { Network, NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import { type Instant, MINUTE, SECOND } from "../../platform/time.ts";
import type {
  Adapter,
  CheckoutRequest,
  KnownAttempt,
  ProviderIo,
  Query,
  RefundRequest,
  StoredCard,
} from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import { type Opened, type Paid, StandIn } from "../conformance/stand-in.ts";

export type Outcome = "succeeded" | "declined";

/** One request to the provider. `response` is null, and `error` says why, where no answer came. */
export interface Exchange {
  at: Instant;
  request: NetworkRequest;
  response: NetworkResponse | null;
  error?: string;
}

/** All that reached the adapter from outside during one check. */
export interface CheckRecording {
  exchanges: Exchange[];
  /** The webhook bodies that each look-up was given, where it asked for them. */
  bodies: string[][];
}

/** A run's settings, which a replay needs in order to make the same calls. */
export interface Terms {
  /** Every id of the run is derived from it, and starts with it. */
  runId: string;
  account: string;
  currency: string;
  /** Where the provider sends buyers and webhooks. */
  url: string;
  /** Whether the provider can reach `url`. */
  isPublic: boolean;
  /** Whether checkouts are paid with the provider's test tokens. */
  byToken: boolean;
}

/** What a run talks to: the real provider, or a recording of it. */
export interface Environment {
  now(): Instant;
  pause(ms: number): Promise<void>;
  network: Network;
  bodies(attemptId: string): Buffer[];
  /** Has the checkout's page visited, and gives how long the outcome may take. May throw `NotTried`. */
  visit(opened: Opened, outcome: Outcome, purpose: string): Promise<number>;
}

/** Ends a check that can't be played, with the reason. */
export class NotTried extends Error {}

/** `applies` reads what the adapter declares. `run` throws if the provider disagrees, and otherwise says what it saw. */
export interface Check {
  name: string;
  applies?(adapter: Adapter): unknown;
  run(session: VerifySession): Promise<string>;
}

/** How long a provider's reads may trail its writes. */
export const LAG_MS = MINUTE;
/** Outlasts the slowest charge of a saved card. */
const ANSWER_MS = MINUTE;
const POLL_MS = { first: 250, most: 3 * SECOND };
const THROTTLED_TRIES = 3;

/** One run against one account: it calls the adapter as the engine would, and can see only the provider's replies. */
export class VerifySession extends StandIn {
  readonly adapter: Adapter;
  readonly terms: Terms;
  readonly around: Environment;
  readonly currency: string;
  readonly returnUrl: string;
  readonly cancelUrl: string;
  readonly webhookUrl: string;
  readonly io: ProviderIo = { now: () => this.around.now(), request: (request) => this.#request(request) };
  /** What earlier checks left for later ones, so that a person pays as seldom as can be. */
  readonly left: {
    unpaid?: Opened;
    paid?: Paid;
    refund?: RefundRequest;
    card?: StoredCard;
    charge?: Awaited<ReturnType<StandIn["prepareCharge"]>>;
    held?: { attempt: KnownAttempt; reservationReference: string; capturedMinor: number };
    capture?: () => Promise<void>;
  } = {};
  tape: CheckRecording = { exchanges: [], bodies: [] };
  /** Set once nothing more may be tried, to the reason. */
  halted: string | undefined;
  #ids = { check: "", count: 0 };
  #nextTurnAt = 0;

  constructor(adapter: Adapter, terms: Terms, around: Environment) {
    super();
    this.adapter = adapter;
    this.terms = terms;
    this.around = around;
    this.currency = terms.currency;
    // The engine's own, for a provider that sends buyers back only to an address that is listed with it.
    this.returnUrl = this.cancelUrl = `${terms.url}/pay/return`;
    this.webhookUrl = `${terms.url}/webhooks/${terms.account}`;
  }

  /** A check's ids don't depend on the checks before it, so a recording outlives a change to the list. */
  begin(check: string): void {
    this.#ids = { check, count: 0 };
    this.tape = { exchanges: [], bodies: [] };
  }

  newId(): string {
    const { runId } = this.terms;
    return `${runId}-${hash("sha256", `${runId} ${this.#ids.check} ${this.#ids.count++}`).slice(0, 24)}`;
  }

  bodies(attemptId: string): Buffer[] {
    const bodies = this.around.bodies(attemptId);
    this.tape.bodies.push(bodies.map(String));
    return bodies;
  }

  override async lookUp(attempt: KnownAttempt, changes?: Partial<Query>): Promise<Snapshot | null> {
    const snapshot = await super.lookUp(attempt, changes);
    if (snapshot?.mode === "live") this.halted = "The provider says that this account is live.";
    assert.notEqual(snapshot?.mode, "live", "the provider says that this account is live");
    return snapshot;
  }

  /** The kind of checkout that this run can have paid. */
  get kind(): CheckoutRequest["kind"] {
    return this.terms.byToken ? "widget" : "hosted";
  }

  /** Has a buyer try to pay, and gives how long the outcome may take. */
  async play(opened: Opened, outcome: Outcome, purpose: string): Promise<number> {
    if (!this.terms.byToken) return this.around.visit(opened, outcome, purpose);
    await this.adapter.testMode?.payByToken?.(opened.checkout, outcome, this.io);
    return LAG_MS;
  }

  /** Opens a checkout, has it paid, and waits until the look-up shows money, a reservation or a card. */
  async buy(purpose: string, changes: Partial<CheckoutRequest> = {}): Promise<Opened & { snapshot: Snapshot }> {
    const opened = await this.create({ ...changes, kind: this.kind });
    const waitMs = await this.play(opened, "succeeded", purpose);
    const isPaid = (seen: Snapshot): boolean => seen.state === "succeeded" || seen.reservation?.status === "held";
    const snapshot = await this.lookUpUntil(opened.attempt, "the checkout as paid", isPaid, waitMs);
    assert.equal(snapshot.attemptId, opened.attempt.id, "the payment does not carry our attempt id");
    assert.deepEqual(snapshot.oddities ?? [], [], "the adapter could not interpret the answer");
    return { ...opened, snapshot };
  }

  /** Looks until the snapshot shows `what`. */
  async lookUpUntil(
    attempt: KnownAttempt,
    what: string,
    shows: (seen: Snapshot) => unknown,
    waitMs = LAG_MS,
  ): Promise<Snapshot> {
    let last: Snapshot | null = null;
    const snapshot = await this.until(waitMs, async () => {
      last = await this.lookUp(attempt, { thorough: true });
      return last && shows(last) ? last : undefined;
    });
    const gave = (seen: Snapshot | null): string =>
      seen ? [`"${seen.state}"`, ...(seen.oddities ?? [])].join(". ") : "nothing";
    return snapshot ?? assert.fail(`in ${waitMs / SECOND} s no look-up showed ${what}. The last gave ${gave(last)}`);
  }

  /** Asks until there is an answer. Undefined means that time ran out. */
  async until<Value>(waitMs: number, ask: () => Promise<Value | undefined>): Promise<Value | undefined> {
    const deadline = this.around.now() + waitMs;
    for (let stepMs = POLL_MS.first; ; stepMs = Math.min(2 * stepMs, POLL_MS.most)) {
      const value = await ask();
      if (value !== undefined || this.around.now() >= deadline) return value;
      await this.around.pause(stepMs);
    }
  }

  /** The network, with each exchange recorded. */
  readonly network: Network = async (request, timeoutMs) => {
    const exchange: Exchange = { at: this.around.now(), request, response: null };
    this.tape.exchanges.push(exchange);
    try {
      exchange.response = await this.around.network(request, timeoutMs);
      return exchange.response;
    } catch (error) {
      exchange.error = messageOf(error);
      throw error;
    }
  };

  async #request(request: NetworkRequest): Promise<NetworkResponse> {
    for (let tries = 1; tries <= THROTTLED_TRIES; tries++) {
      const turnAt = Math.max(this.#nextTurnAt, this.around.now());
      this.#nextTurnAt = turnAt + Math.floor(SECOND / this.adapter.requestsPerSecond);
      await this.around.pause(Math.max(turnAt - this.around.now(), 0));
      const response = await this.network(request, ANSWER_MS).catch((error) => {
        throw new ProviderError("unavailable", `the provider could not be reached: ${messageOf(error)}`);
      });
      if (response.status !== 429) return response;
      this.#nextTurnAt = this.around.now() + 2 * tries * SECOND;
    }
    throw new ProviderError("throttled", "the provider keeps asking us to slow down");
  }
}

/** What an earlier check should have left. */
export function needs<Value>(value: Value | undefined, check: string): Value {
  if (value === undefined) throw new NotTried(`It builds on "${check}", which did not pass.`);
  return value;
}
