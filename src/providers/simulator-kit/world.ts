import { systemNetwork } from "../../platform/network.ts";
import { type Random, systemRandom } from "../../platform/random.ts";
import { type Clock, DAY, type Instant, systemClock } from "../../platform/time.ts";
import type { World } from "./definition.ts";
import { PAY_PAGE_PATH } from "./pay-page.ts";
import { Balance } from "./payouts.ts";
import type { CardOutcome, Faults, Simulator, SimulatorOptions } from "./simulator.ts";
import { type Indexes, Table } from "./table.ts";
import { Timeline } from "./timeline.ts";
import { type NewWebhook, type WebhookPolicy, WebhookQueue } from "./webhook-queue.ts";

/** Every switch at rest. `Object.assign(simulator.faults, noFaults())` ends all trouble. */
export function noFaults(): Faults {
  return {
    webhook: () => ({ copies: 1, delayMs: 0 }),
    reorder: false,
    api: () => undefined,
    lagMs: 0,
    feeDelayMs: 0,
    requestsPerSecond: Number.POSITIVE_INFINITY,
    slowRefunds: false,
  };
}

/** One simulator's time, and all that happens as it passes. */
export class RunningWorld implements World {
  readonly random: Random;
  readonly mode: "test" | "live";
  readonly faults = noFaults();
  readonly queue: WebhookQueue;
  readonly balance: Balance = new Balance(this);
  readonly payouts = this.balance.payouts;
  url: string;
  cardOutcomes: Simulator["cardOutcome"] = "succeeded";
  readonly #clock: Clock;
  readonly #tasks = new Timeline<{ at: Instant; task(): void }>();
  #standingAt: Instant | undefined;
  #sleeping: AbortController | undefined;

  constructor(options: SimulatorOptions) {
    this.#clock = options.clock ?? systemClock;
    this.random = options.random ?? systemRandom;
    this.mode = options.mode ?? "test";
    // Loopback, and a port that nothing serves: a call that misses the simulator goes nowhere.
    this.url = options.url ?? "http://127.0.0.1:0";
    this.queue = new WebhookQueue({
      now: () => this.now(),
      network: options.network ?? systemNetwork,
      faults: this.faults,
      wake: () => this.wake(),
    });
  }

  now(): Instant {
    return this.#standingAt ?? this.#clock.now();
  }

  laggedAt(): Instant {
    return this.faults.lagMs > 0 ? this.now() - this.faults.lagMs : Number.POSITIVE_INFINITY;
  }

  table<Row extends { id: string }, Index extends string = never>(indexes?: Indexes<Row, Index>): Table<Row, Index> {
    return new Table(this, indexes);
  }

  raise(webhook: NewWebhook): void {
    this.queue.raise(webhook);
  }

  schedule(at: Instant, task: () => void): () => void {
    const entry = { at: Math.max(at, this.now()), task };
    this.#tasks.add(entry);
    this.wake();
    return () => this.#tasks.remove(entry);
  }

  cardOutcome(attemptId: string): CardOutcome {
    return typeof this.cardOutcomes === "function" ? this.cardOutcomes(attemptId) : this.cardOutcomes;
  }

  payPageUrl(token: string): string {
    return `${this.url}${PAY_PAGE_PATH}/${encodeURIComponent(token)}`;
  }

  /** Runs the tasks that fell due, then `action`, during which time stands still. */
  act<Result>(action: () => Result): Result {
    if (this.#standingAt !== undefined) return action();
    const now = this.#clock.now();
    try {
      for (let next = this.#tasks.first; next && next.at <= now; next = this.#tasks.first) {
        this.#tasks.remove(next);
        this.#standingAt = next.at;
        next.task();
      }
      this.#standingAt = now;
      return action();
    } finally {
      this.#standingAt = undefined;
    }
  }

  catchUp(): void {
    this.act(() => undefined);
  }

  /** Tasks count too, since they may raise a webhook. */
  nextDueAt(): Instant | null {
    this.catchUp();
    const times = [this.queue.nextDueAt() ?? [], this.#tasks.first?.at ?? []].flat();
    return times.length > 0 ? Math.min(...times) : null;
  }

  deliverDue(policy: WebhookPolicy, stop?: AbortSignal): Promise<number> {
    this.catchUp();
    return this.queue.deliverDue(policy, stop);
  }

  /** Sends webhooks as they fall due, until `stop`. */
  async keepDelivering(policy: WebhookPolicy, stop: AbortSignal): Promise<void> {
    stop.addEventListener("abort", () => this.wake());
    while (!stop.aborted) {
      const waitMs = Math.min((this.nextDueAt() ?? Number.POSITIVE_INFINITY) - this.now(), DAY);
      if (waitMs > 0) {
        this.#sleeping = new AbortController();
        await this.#clock.sleep(waitMs, this.#sleeping.signal);
      } else await this.deliverDue(policy, stop);
    }
  }

  wake(): void {
    this.#sleeping?.abort();
    this.#sleeping = undefined;
  }
}
