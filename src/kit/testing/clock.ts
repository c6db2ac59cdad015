import type { Clock, Instant } from "../../platform/time.ts";

/** How a test clock begins. */
export interface TestClockOptions {
  /** The first reading. Defaults to the real time. */
  start?: Instant;
  /** Time moves only by `advance`. By default it also passes as real time does. */
  frozen?: boolean;
}

/** A clock that a test can move forward. */
export interface TestClock extends Clock {
  /** Jumps ahead by `ms`, and wakes the sleepers that are then due, earliest first. */
  advance(ms: number): void;
  /** When the earliest sleeper is due, or null when nothing sleeps. */
  nextWakeAt(): Instant | null;
}

interface Sleeper {
  dueAt: Instant;
  wake(): void;
}

/** Node fires a longer timer at once. */
const TIMER_MS_MAX = 2 ** 31 - 1;

/**
 * A clock for tests, so that a day's wait takes no time.
 *
 * @example
 * const clock = testClock();
 * clock.advance(24 * 60 * 60 * 1000);
 */
export function testClock({ start = Date.now(), frozen = false }: TestClockOptions = {}): TestClock {
  const createdAtMs = performance.now();
  const sleepers = new Set<Sleeper>();
  let advancedMs = 0;
  let timer: NodeJS.Timeout | undefined;

  function now(): Instant {
    return start + advancedMs + (frozen ? 0 : Math.floor(performance.now() - createdAtMs));
  }

  function nextWakeAt(): Instant | null {
    return sleepers.size === 0 ? null : [...sleepers].reduce((at, { dueAt }) => Math.min(at, dueAt), Infinity);
  }

  function wakeDue(): void {
    const at = now();
    const due = [...sleepers].filter(({ dueAt }) => dueAt <= at).sort((a, b) => a.dueAt - b.dueAt);
    for (const sleeper of due) sleeper.wake();
    clearTimeout(timer);
    const next = frozen ? null : nextWakeAt();
    if (next !== null) timer = setTimeout(wakeDue, Math.min(next - at, TIMER_MS_MAX));
  }

  function sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const sleeper: Sleeper = {
        dueAt: now() + ms,
        wake(): void {
          sleepers.delete(sleeper);
          signal?.removeEventListener("abort", abort);
          resolve();
        },
      };
      function abort(): void {
        sleeper.wake();
        wakeDue();
      }
      // As with a real timer, a loop of empty sleeps must let I/O through.
      if (!(ms > 0)) return void setImmediate(resolve);
      sleepers.add(sleeper);
      signal?.addEventListener("abort", abort);
      wakeDue();
    });
  }

  function advance(ms: number): void {
    if (!(Number.isFinite(ms) && ms >= 0)) throw new RangeError(`A clock can't advance by ${ms} ms. Pass 0 or more.`);
    advancedMs += ms;
    wakeDue();
  }

  return { now, sleep, advance, nextWakeAt };
}
