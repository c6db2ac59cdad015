import { clamp, HOUR, type Instant, SECOND } from "./time.ts";

/** Retry-After is seconds, a date, or a time in epoch milliseconds. It is capped, so that an absurd value can't stop the work for long. */
export function retryTime(header: string, now: Instant): Instant {
  const at = /^\d{13}$/.test(header) ? Number(header) : undefined;
  const waitMs = !at && /^[\d.]+$/.test(header) ? Number(header) * SECOND : (at ?? Date.parse(header)) - now;
  return now + clamp(Math.ceil(waitMs || SECOND), SECOND, HOUR);
}
