import { FAR_OFF_MS } from "../../platform/database/clock.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { type Instant, SECOND, systemClock } from "../../platform/time.ts";

/** One line of the doctor's report. Only `fail` makes it exit with an error. */
export interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  message: string;
}

/** Runs the checks, and reports an error that they throw as a failed check. */
export function attempt(name: string, checks: () => Promise<Check[]>): Promise<Check[]> {
  return checks().catch((error) => {
    const fields = error instanceof PaidonceError ? error.fields : [];
    const messages =
      fields.length > 0 ? fields.map(({ field, message }) => `${field}: ${message}`) : [messageOf(error)];
    return messages.map((message) => ({ name, status: "fail", message }));
  });
}

const SKEW_MS = { warn: 5 * SECOND, fail: FAR_OFF_MS };

/** `theirTime` was read at some moment between `askedAt` and now. */
export function checkClock(whose: string, theirTime: Instant, askedAt: Instant): Check {
  const skewMs = Math.max(askedAt - theirTime, theirTime - systemClock.now());
  if (skewMs < SKEW_MS.warn) return { name: "clock", status: "ok", message: `It agrees with ${whose}.` };
  const message = `It is ${Math.round(skewMs / SECOND)} seconds off ${whose}. Turn on NTP.`;
  return { name: "clock", status: skewMs < SKEW_MS.fail ? "warn" : "fail", message };
}
