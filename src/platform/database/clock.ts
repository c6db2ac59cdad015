import { required } from "../collections.ts";
import { PaidonceError } from "../errors.ts";
import { type Clock, clamp, type Instant, MINUTE, SECOND } from "../time.ts";
import type { Database } from "./database.ts";
import { instant } from "./table.ts";

/** A host this far from the database's clock does no background work, as either may be wrong. Providers' signatures last five minutes. */
export const FAR_OFF_MS = 4 * MINUTE;

/** A host's clock drifts by a few milliseconds in this time. */
const READ_EVERY_MS = MINUTE;

/** More than this between the host's two clocks means that one was set, or that the host was suspended. */
const JUMP_MS = SECOND;

const READ = `select ${instant("clock_timestamp()")} as at`;

/**
 * The database's time, which every process judges by. It is read now and then, and carried forward by the host's
 * monotonic clock. So telling the time costs no query, and setting the host's clock doesn't move it.
 */
export class DatabaseClock implements Clock {
  readonly #db: Database;
  readonly #host: Clock;
  readonly #standIn: Pick<Clock, "now"> | undefined;
  /** What the database's clock is ahead of the monotonic one by. */
  #offsetMs: number;
  /** What the host's clock was ahead of the monotonic one by, at the last reading. */
  #hostOffsetMs: number;
  #nextReadAtMs = -Infinity;
  #reading: Promise<void> | undefined;

  /** Tests can't move PostgreSQL's clock, so they give a stand-in for it. */
  constructor(db: Database, host: Clock, standIn?: Pick<Clock, "now">) {
    this.#db = db;
    this.#host = host;
    this.#standIn = standIn;
    this.#offsetMs = this.#hostOffsetMs = host.now() - performance.now();
  }

  now(): Instant {
    return this.#standIn ? this.#standIn.now() : Math.round(performance.now() + this.#offsetMs);
  }

  /** The latest that it may be, for deadlines. The monotonic clock stands still while a host is suspended. */
  latest(): Instant {
    return this.now() + (this.#standIn ? 0 : Math.max(Math.round(this.#jumpMs()), 0));
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return this.#host.sleep(ms, signal);
  }

  /** Reads the database's clock if it is time to. Await it before work that tells the time. */
  keepInStep(): Promise<void> | undefined {
    if (this.#standIn) return undefined;
    const inDoubt = Math.abs(this.#jumpMs()) > JUMP_MS;
    // A routine reading holds up only the caller that began it.
    if (this.#reading) return inDoubt ? this.#reading : undefined;
    if (!inDoubt && performance.now() < this.#nextReadAtMs) return undefined;
    this.#reading = this.#read().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  /** Why this process must do no background work, if its host's clock is far from the database's. */
  fault(): PaidonceError | undefined {
    const aheadMs = this.#host.now() - this.now();
    if (Math.abs(aheadMs) < FAR_OFF_MS) return undefined;
    const how = `${Math.round(Math.abs(aheadMs) / MINUTE)} minutes ${aheadMs > 0 ? "ahead of" : "behind"}`;
    return new PaidonceError(
      "clock_wrong",
      `A process's clock is ${how} the database's, so it does no background work. Turn on NTP on both hosts.`,
    );
  }

  #jumpMs(): number {
    return this.#host.now() - performance.now() - this.#hostOffsetMs;
  }

  async #read(): Promise<void> {
    await this.#db.unqueued(() =>
      // Inside a transaction, so that the wait for a connection is no part of what is timed.
      this.#db.transaction(async (tx) => {
        const askedAtMs = performance.now();
        const { at } = required((await tx.query<{ at: Instant }>(READ))[0], "the database's time");
        const answeredAtMs = performance.now();
        // It was read at some moment between the two, so a slow answer never spoils a good estimate.
        this.#offsetMs = clamp(this.#offsetMs, at - answeredAtMs, at - askedAtMs);
        this.#hostOffsetMs = this.#host.now() - answeredAtMs;
        this.#nextReadAtMs = answeredAtMs + (answeredAtMs - askedAtMs > JUMP_MS ? 0 : READ_EVERY_MS);
      }),
    );
  }
}
