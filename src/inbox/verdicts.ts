import { nextTryAt } from "../core/engine/worker.ts";
import type { FoundAttempt } from "../core/settlement/subjects.ts";
import type { EventStatus } from "../core/shapes/enums.ts";
import type { Sql } from "../platform/database/database.ts";
import type { Leased } from "../platform/database/queue.ts";
import { timestamp, toJson } from "../platform/database/table.ts";
import { DAY, HOUR, type Instant, MINUTE, SECOND } from "../platform/time.ts";
import type { ProviderError } from "../providers/contract/provider-error.ts";
import type { StoredMessage } from "./receive.ts";

export interface ClaimedEvent extends Leased {
  id: number;
  type: string;
  message: StoredMessage;
  repeat: boolean;
  /** Its signed id is that of an event which has been dealt with. */
  provenRepeat: boolean;
  /** The event that it repeats, if that one failed. */
  failedOriginalId: number | null;
  receivedAt: Instant;
  /** When the provider's API first failed to confirm it. Only such an event can have a case to close. */
  doubtedAt: Instant | null;
  asked: FoundAttempt | null;
}

/** What becomes of a claimed event. */
export interface Verdict {
  id: number;
  lease: number;
  status: EventStatus;
  detail?: string | undefined;
  orderId?: string | undefined;
  lookedUpAt?: Instant | undefined;
  doubtedAt?: Instant;
  /** When it finished or, while it is `received`, when it is due again. */
  at: Instant;
}

/** How long an unconfirmed event is retried, which outlasts any lag between a provider's webhooks and its API. */
const DOUBT_MS = HOUR;

/** When to give up on a provider that doesn't answer. Both limits must be passed, so that our own downtime fails no event. */
const UNANSWERED = { ms: 7 * DAY, tries: 500 };

export function finished(
  event: ClaimedEvent,
  status: Exclude<EventStatus, "received">,
  now: Instant,
  more?: Partial<Verdict>,
): Verdict {
  const { id, lease, repeat, asked } = event;
  return {
    id,
    lease,
    status: repeat && status !== "failed" ? "duplicated" : status,
    orderId: asked?.orderId,
    at: now,
    ...more,
  };
}

/** The provider answered, but not with what the event said. It is tried again, and in the end becomes a case. */
export function doubted(event: ClaimedEvent, detail: string, now: Instant): Verdict {
  const { id, lease, asked } = event;
  const doubtedAt = event.doubtedAt ?? now;
  if (now - doubtedAt >= DOUBT_MS) return finished(event, "failed", now, { detail, lookedUpAt: now });
  const at = now + Math.min(Math.max(Math.round((now - doubtedAt) / 2), SECOND), 10 * MINUTE);
  return { id, lease, status: "received", detail, orderId: asked?.orderId, lookedUpAt: now, doubtedAt, at };
}

/** The provider could not be asked, which says nothing against the event. */
export function unanswered(event: ClaimedEvent, error: ProviderError, now: Instant): Verdict {
  const { id, lease, tries, asked } = event;
  const detail = error.message;
  if (tries >= UNANSWERED.tries && now - event.receivedAt >= UNANSWERED.ms)
    return finished(event, "failed", now, { detail, doubtedAt: event.doubtedAt ?? now });
  return {
    id,
    lease,
    status: "received",
    detail,
    orderId: asked?.orderId,
    at: nextTryAt(error, tries, { firstMs: SECOND, longestMs: 5 * MINUTE }, now),
  };
}

const RECORD = `
  update paidonce.events t set status = x.status, detail = x.detail, order_id = coalesce(x."orderId", t.order_id),
    looked_up_at = coalesce(${timestamp('x."lookedUpAt"')}, t.looked_up_at), doubted_at = coalesce(${timestamp('x."doubtedAt"')}, t.doubted_at),
    finished_at = case when x.status <> 'received' then ${timestamp("x.at")} end,
    due_at = case when x.status = 'received' then ${timestamp("x.at")} end, lease = null, leased_until = null
  from json_to_recordset($1)
    as x(id bigint, lease bigint, status text, detail text, "orderId" text, "lookedUpAt" float8, "doubtedAt" float8, at float8)
  where t.id = x.id and t.lease = x.lease`;

export async function recordVerdicts(sql: Sql, verdicts: unknown[]): Promise<void> {
  if (verdicts.length > 0) await sql.query(RECORD, [toJson(verdicts)]);
}
