import { required } from "../../platform/collections.ts";
import { HOUR, type Instant, SECOND } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import type { Engine } from "../engine/engine.ts";

/** Most urgent first. `started` is for a job's later calls, so that its first is not wasted. */
const PRIORITIES = ["buyer", "started", "event", "background"] as const;

export type Priority = (typeof PRIORITIES)[number];

/** A waiting buyer may book a turn this far ahead. Background work in every process then finds it taken. */
const BOOK_AHEAD_MS = 3 * SECOND;

/** Turns are never booked this far ahead, by any process. A later booking means that the clock was put back. */
const BOOKED_MS_MAX = 10 * SECOND;

/** Requests bunch up a little on their way, so a second's worth is spread over a little more than a second. */
const SPREAD_MS = 1050;

// The generic cell rate algorithm: `free_at_ms` is when the calls granted so far would end at the steady rate.
const GRANTED = "least($5, greatest(0, floor(($4::float8 - greatest(r.free_at_ms - $2, 0)) / $3 + 1e-6) + 1))";
const FIRST_GRANT = "least($5::int, floor($4::float8 / $3::float8 + 1e-6) + 1)";
const TAKE = `
  insert into paidonce.rate_limits as r values ($1, $2::float8 + ${FIRST_GRANT} * $3, ${FIRST_GRANT})
  on conflict (account_id) do update set granted = ${GRANTED}, free_at_ms = greatest(r.free_at_ms, $2) + ${GRANTED} * $3
  returning granted, free_at_ms as "freeAt", quiet_until_ms as "quietUntil"`;

const FORGET = "delete from paidonce.rate_limits where account_id = $1 and free_at_ms = $2";

const HOLD_OFF = `
  insert into paidonce.rate_limits as r values ($1, $2, 0, $3)
  on conflict (account_id) do update set free_at_ms = greatest(r.free_at_ms, $2), quiet_until_ms = greatest(r.quiet_until_ms, $3)`;

const IS_QUIET = "select from paidonce.rate_limits where account_id = $1 and quiet_until_ms > $2";

interface Waiter {
  deadline: Instant;
  grant(at: Instant): void;
  refuse(error: unknown): void;
}

/** Keeps one account's calls under its limit, summed over all processes. Calls that wait share one statement. */
export class RateLimit {
  readonly #engine: Pick<Engine, "db" | "clock">;
  readonly #accountId: number;
  readonly #intervalMs: number;
  readonly #burstMs: number;
  readonly #waiting: Waiter[][] = PRIORITIES.map(() => []);
  #serving = false;
  #nap: AbortController | undefined;

  constructor(engine: Pick<Engine, "db" | "clock">, accountId: number, requestsPerSecond: number) {
    this.#engine = engine;
    this.#accountId = accountId;
    // The burst comes out of the steady rate, so that no one second holds more than the limit.
    const extra = Math.max(Math.floor(requestsPerSecond / 10) - 1, 0);
    this.#intervalMs = SPREAD_MS / (requestsPerSecond - extra);
    this.#burstMs = extra * this.#intervalMs;
  }

  /** Resolves when the call may go. Throws `throttled` as soon as it is clear that its turn comes after `deadline`. */
  async turn(priority: Priority, deadline: Instant): Promise<void> {
    const { db, clock } = this.#engine;
    const at = await new Promise<Instant>((grant, refuse) => {
      this.#waiting[PRIORITIES.indexOf(priority)]?.push({ deadline, grant, refuse });
      if (priority === "buyer") this.#nap?.abort();
      if (this.#serving) return;
      this.#serving = true;
      queueMicrotask(() => void this.#serve());
    });
    if (at <= clock.now()) return;
    await clock.sleep(Math.ceil(at - clock.now()));
    // The provider may have told another process to back off since this turn was booked.
    if ((await db.query(IS_QUIET, [this.#accountId, clock.now()])).length > 0) await this.turn(priority, deadline);
  }

  /** Stops every process from calling until then, as the provider has asked. */
  async holdOff(until: Instant): Promise<void> {
    await this.#engine.db.query(HOLD_OFF, [this.#accountId, until + this.#burstMs, until]);
  }

  async #serve(): Promise<void> {
    try {
      while (this.#waiting.some((waiters) => waiters.length > 0)) await this.#serveOnce();
    } catch (error) {
      for (const waiters of this.#waiting) for (const { refuse } of waiters.splice(0)) refuse(error);
    }
    this.#serving = false;
  }

  async #serveOnce(): Promise<void> {
    const { db, clock } = this.#engine;
    const [buyers = []] = this.#waiting;
    const forBuyers = buyers.length > 0;
    const lines = forBuyers ? [buyers] : this.#waiting;
    const wanted = lines.reduce((count, waiters) => count + waiters.length, 0);
    const aheadMs = this.#burstMs + (forBuyers ? BOOK_AHEAD_MS : 0);
    this.#nap = new AbortController();
    const [row] = await db.query<{ granted: number; freeAt: number; quietUntil: number }>(TAKE, [
      this.#accountId,
      clock.now(),
      this.#intervalMs,
      aheadMs,
      wanted,
    ]);
    const { granted, freeAt, quietUntil } = required(row, "the rate limit");
    // Nothing books so far ahead, so the database's clock has been put back since.
    const furthest = Math.max(clock.now(), Math.min(quietUntil, clock.now() + HOUR)) + BOOKED_MS_MAX + this.#intervalMs;
    if (freeAt > furthest) return void (await db.query(FORGET, [this.#accountId, freeAt]));

    let left = granted;
    for (const waiters of lines) {
      for (const { grant } of waiters.splice(0, left))
        grant(Math.floor(freeAt - left-- * this.#intervalMs - this.#burstMs));
    }
    if (granted === wanted) return;
    let turnAt = freeAt - this.#burstMs;
    for (const waiters of this.#waiting) {
      for (const waiter of waiters.splice(0)) {
        if (turnAt > waiter.deadline)
          waiter.refuse(new ProviderError("throttled", "the account's rate limit is used up", Math.ceil(turnAt)));
        else {
          waiters.push(waiter);
          turnAt += this.#intervalMs;
        }
      }
    }
    if (this.#waiting.some((waiters) => waiters.length > 0)) {
      await clock.sleep(Math.max(Math.ceil(freeAt - aheadMs - clock.now()), 1), this.#nap.signal);
    }
  }
}
