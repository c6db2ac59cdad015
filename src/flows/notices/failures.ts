import type { Engine } from "../../core/engine/engine.ts";
import { raiseCase, STUCK_AFTER_MS } from "../../core/records/cases.ts";
import { type ClaimedNotice, SHOP } from "../../core/records/notices.ts";
import { BUYER } from "../../core/settings/destinations.ts";
import { timestamp } from "../../platform/database/table.ts";
import { messageOf } from "../../platform/errors.ts";
import type { NetworkResponse } from "../../platform/network.ts";
import { backOffMs } from "../../platform/retry.ts";
import { retryTime } from "../../platform/retry-after.ts";
import { DAY, HOUR, type Instant, SECOND } from "../../platform/time.ts";

/** The destination will never take this notice, so it is parked at once. */
export class Refused extends Error {}

/** The destination will take it once its quota is back, which can be days if others are waiting too. */
export class OverQuota extends Error {}

class NotTaken extends Error {
  readonly retryAfter: string | undefined;

  constructor(who: string, { status, headers }: NetworkResponse) {
    super(`${who} answered ${status}`);
    this.retryAfter = headers["retry-after"]?.toString();
  }
}

/** Throws unless an endpoint's answer is 2xx. The next try then waits for its Retry-After. */
export function assertTaken(who: string, response: NetworkResponse): void {
  if (response.status < 200 || response.status > 299) throw new NotTaken(who, response);
}

export function errorText(thrown: unknown): string {
  return messageOf(thrown).slice(0, 500);
}

/** A notice is parked only when both have passed, so that neither a bad hour nor our own downtime parks it. */
const PARK_AFTER = { tries: 10, ms: DAY };

/** A destination or a quota that has let nothing through for this long will not mend by itself. */
const OUTAGE_MS_MAX = 30 * DAY;

const STUCK_AFTER_TRIES = 3;

// The latest notices are enough to tell, and keep this cheap however long the backlog is.
const OTHERS_GET_THROUGH = `
  select from (select destination, type, delivered_at from paidonce.notices order by position desc limit 500) latest
  where (destination, type) = ($1, $2) and delivered_at > ${timestamp("$3")} - interval '12 hours' limit 1`;

/** Parking lets later notices overtake, so a notice whose whole destination is down waits with the rest. */
async function isToBeParked(
  { db, clock }: Engine,
  destination: string,
  notice: ClaimedNotice,
  thrown: unknown,
): Promise<boolean> {
  const { tries, type, handled, createdAt } = notice;
  const ageMs = clock.now() - createdAt;
  if (thrown instanceof Refused) return true;
  if (tries < PARK_AFTER.tries || ageMs < PARK_AFTER.ms) return false;
  if (ageMs >= OUTAGE_MS_MAX) return true;
  if (thrown instanceof OverQuota) return false;
  // A fault in the handler of another type must not keep an order from shipping.
  if (destination === SHOP && !handled && type !== "order.confirmed") return true;
  return (await db.query(OTHERS_GET_THROUGH, [destination, type, clock.now()])).length > 0;
}

const WHAT_WAITS: Record<string, string> = {
  [SHOP]: "The shop is failing to take its notices, so paid orders may not be shipping",
  [BUYER]: "Mail to buyers keeps failing",
};

/** Shows a failure that lasts to a person. Gives the time of the next try, or null if the notice is to be parked. */
export async function afterFailure(
  engine: Engine,
  destination: string,
  notice: ClaimedNotice,
  thrown: unknown,
): Promise<Instant | null> {
  const { id, type, stream, tries, createdAt } = notice;
  const now = engine.clock.now();
  if (!(await isToBeParked(engine, destination, notice, thrown))) {
    if (tries >= STUCK_AFTER_TRIES && now - createdAt >= STUCK_AFTER_MS) {
      const summary = `${WHAT_WAITS[destination] ?? "Alerts to operators keep failing"}. What is waiting goes out by itself, in sequence, once that is mended.`;
      await raiseCase(engine, { kind: "notices_failing", about: destination, summary, evidence: { destination } });
    }
    const asked = thrown instanceof NotTaken && thrown.retryAfter ? retryTime(thrown.retryAfter, now) : 0;
    return Math.max(now + backOffMs(tries, { firstMs: SECOND, longestMs: HOUR }), asked);
  }
  const orderId = stream.startsWith("ord_") ? stream : null;
  const evidence = { noticeId: id, error: errorText(thrown) };
  const summary = `The ${type} notice ${thrown instanceof Refused ? "was refused" : "could not be delivered for a day"}, and is parked.`;
  // A new case would send a `case.opened` notice, which would be parked in its turn, without end.
  if (type === "case.opened") engine.log.error({ ...evidence, orderId }, summary);
  else await raiseCase(engine, { kind: "notice_parked", about: id, orderId, summary, evidence });
  return null;
}
