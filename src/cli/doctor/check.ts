import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { type Instant, MINUTE, SECOND, systemClock } from "../../platform/time.ts";

/** One line of the doctor's report. Only `fail` makes it exit with an error. */
export interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  message: string;
}

/** Whatever the checks throw is a finding too. */
export function attempt(name: string, checks: () => Promise<Check[]>): Promise<Check[]> {
  return checks().catch((error) => {
    const fields = error instanceof PaidonceError ? error.fields : [];
    const messages =
      fields.length > 0 ? fields.map(({ field, message }) => `${field}: ${message}`) : [messageOf(error)];
    return messages.map((message) => ({ name, status: "fail", message }));
  });
}

/** Leases last 20 seconds, and providers' signatures five minutes. */
const SKEW_MS = { warn: 5 * SECOND, fail: 4 * MINUTE };

/** `theirTime` was read at some moment between `askedAt` and now. */
export function checkClock(whose: string, theirTime: Instant, askedAt: Instant): Check {
  const skewMs = Math.max(askedAt - theirTime, theirTime - systemClock.now());
  if (skewMs < SKEW_MS.warn) return { name: "clock", status: "ok", message: `It agrees with ${whose}.` };
  const message = `It is ${Math.round(skewMs / SECOND)} seconds off ${whose}, which upsets leases and signed webhooks. Turn on NTP.`;
  return { name: "clock", status: skewMs < SKEW_MS.fail ? "warn" : "fail", message };
}
