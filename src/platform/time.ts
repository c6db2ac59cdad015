import { setTimeout } from "node:timers/promises";

/** Milliseconds since 1970, UTC. */
export type Instant = number;

/** A second, in milliseconds. */
export const SECOND = 1000;
/** A minute, in milliseconds. */
export const MINUTE = 60 * SECOND;
/** An hour, in milliseconds. */
export const HOUR = 60 * MINUTE;
/** 24 hours, in milliseconds. A calendar day can be longer or shorter. */
export const DAY = 24 * HOUR;

/** The only source of time, so that tests can move it. */
export interface Clock {
  now(): Instant;
  /** Resolves after `ms`, or at once when `signal` aborts. Never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => setTimeout(ms, undefined, { signal }).catch(() => {}),
};

// One view shows the same instant many times over, and writing one out is slow.
let lastWritten = { at: Number.NaN, text: "" };

export function isoTime(at: Instant): string;
export function isoTime(at: Instant | null): string | null;
export function isoTime(at: Instant | null): string | null {
  if (at === null) return null;
  if (at !== lastWritten.at) lastWritten = { at, text: new Date(at).toISOString() };
  return lastWritten.text;
}

/** A time for a person to read, with the month in words and the zone named. */
export function describeTime(at: Instant, timeZone: string, locale = "en-GB"): string {
  const date = { day: "numeric", month: "long", year: "numeric" } as const;
  return new Date(at).toLocaleString(locale, {
    ...date,
    hour: "2-digit",
    minute: "2-digit",
    timeZone,
    timeZoneName: "short",
  });
}

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/** Gives up on the shop's code if it hangs. The work itself can't be stopped, and may still finish. */
export async function within<Result>(
  clock: Clock,
  ms: number,
  what: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const finished = new AbortController();
  try {
    const outcome = await Promise.race([work().then((result) => ({ result })), clock.sleep(ms, finished.signal)]);
    if (!outcome) throw new Error(`${what} did not finish within ${ms / SECOND} seconds`);
    return outcome.result;
  } finally {
    finished.abort(null);
  }
}
