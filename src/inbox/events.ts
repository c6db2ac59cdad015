import { z } from "zod";
import type { Engine } from "../core/engine/engine.ts";
import { accountWorkerName } from "../core/engine/worker.ts";
import type { Acting } from "../core/records/acting.ts";
import { keepAction } from "../core/records/actions.ts";
import { EVENT_STATUSES } from "../core/shapes/enums.ts";
import type { EventWithBody, GatewayEvent, Replayed } from "../core/shapes/support.ts";
import { required } from "../platform/collections.ts";
import { betweenInLog, conditionOf, type Listing, listRows, type Page, pageQuery } from "../platform/database/pages.ts";
import { instant, timestamp } from "../platform/database/table.ts";
import { datesOf, datesQuery } from "../platform/dates.ts";
import { notFound, PaidonceError, validate } from "../platform/errors.ts";
import { id } from "../platform/input.ts";
import { type Instant, isoTime } from "../platform/time.ts";
import { workOnEvent } from "./work.ts";

export interface EventRecord extends Pick<GatewayEvent, "type" | "key" | "status" | "detail" | "orderId" | "tries"> {
  id: number;
  accountId: number;
  receivedAt: Instant;
  lookedUpAt: Instant | null;
  finishedAt: Instant | null;
}

export const EVENT_FIELDS = `id, account_id as "accountId", type, key, status, detail, order_id as "orderId", tries,
  ${instant("received_at")} as "receivedAt", ${instant("looked_up_at")} as "lookedUpAt", ${instant("finished_at")} as "finishedAt"`;

function eventView({ accounts }: Engine, row: EventRecord): GatewayEvent {
  return {
    id: String(row.id),
    account: accounts.nameOf(row.accountId),
    type: row.type,
    key: row.key,
    status: row.status,
    detail: row.detail,
    orderId: row.orderId,
    tries: row.tries,
    receivedAt: isoTime(row.receivedAt),
    lookedUpAt: isoTime(row.lookedUpAt),
    finishedAt: isoTime(row.finishedAt),
  };
}

export const eventFilters = { account: id.optional(), orderId: id.optional(), ...datesQuery };

type EventFilters = z.output<z.ZodObject<typeof eventFilters>>;

function eventConditions({ accounts }: Engine, query: EventFilters): Listing["filters"] {
  return {
    "account_id = ?": query.account && accounts.named(query.account).id,
    "order_id = ?": query.orderId,
    ...betweenInLog("events", "id", "received_at", datesOf(query)),
  };
}

export const eventsQuery = z.strictObject({ ...pageQuery, status: z.enum(EVENT_STATUSES).optional(), ...eventFilters });

export async function listEvents(engine: Engine, query: z.input<typeof eventsQuery> = {}): Promise<Page<GatewayEvent>> {
  const { status, cursor, limit, ...wanted } = validate(eventsQuery, query);
  const filters = {
    "status = ?": status,
    // Implied by the status, and lets the query use the index of due events.
    "(due_at is not null) = ?": status === "received" || undefined,
    ...eventConditions(engine, wanted),
  };
  const { data, next } = await listRows<EventRecord>(engine.db, {
    table: "events",
    fields: EVENT_FIELDS,
    position: "id",
    filters,
    cursor,
    limit,
  });
  return { data: data.map((row) => eventView(engine, row)), next };
}

async function readEvent({ db }: Engine, eventId: string): Promise<EventRecord & { body: Buffer | null }> {
  const [row] = /^\d{1,15}$/.test(eventId)
    ? await db.query<EventRecord & { body: Buffer | null }>(
        `select ${EVENT_FIELDS}, (select body from paidonce.event_bodies where event_id = id) from paidonce.events where id = $1`,
        [eventId],
      )
    : [];
  if (!row) throw notFound("event", String(eventId));
  return row;
}

/** With the body as it was delivered, or null once that has been pruned or erased. */
export async function getEvent(engine: Engine, eventId: string): Promise<EventWithBody> {
  const row = await readEvent(engine, eventId);
  return { ...eventView(engine, row), body: row.body?.toString() ?? null };
}

// Dropping the lease fences out a look-up that began before the replay was asked for.
const REQUEUE = `update paidonce.events set status = 'received', finished_at = null, due_at = ${timestamp("$1")}, lease = null, leased_until = null`;

/** Looks the event's subject up again and settles it. Repeating this changes nothing that was right. */
export async function replayEvent(engine: Engine, eventId: string, by?: Acting): Promise<GatewayEvent> {
  const { id: number, accountId, orderId, status, body } = await readEvent(engine, eventId);
  // Some look-ups read the payload, and without it could judge a finished event differently.
  if (body === null && status !== "failed" && status !== "received") {
    const why = `Event ${number} is finished and its payload is no longer kept, so it can't be replayed.`;
    throw new PaidonceError("payload_removed", `${why} To ask the provider again, reconcile its dates.`);
  }
  const account = engine.accounts.withId(accountId);
  await keepAction(engine, by, `replayed event ${number}`, { subjectId: String(number), orderId });
  await engine.db.query(`${REQUEUE} where id = $2`, [engine.clock.now(), number]);
  await workOnEvent(engine, account, number);
  return eventView(engine, await readEvent(engine, eventId));
}

/** Queues the failed events that match again, and gives their ids. */
export async function requeueFailedEvents(engine: Engine, query: EventFilters, by?: Acting): Promise<string[]> {
  const { sql, values } = conditionOf(eventConditions(engine, query), 2);
  const rows = await engine.db.plainTransaction((tx) =>
    tx.query<{ id: string }>(`${REQUEUE} where status = 'failed' and ${sql} returning id::text`, [
      engine.clock.now(),
      ...values,
    ]),
  );
  const which = values.length === 0 ? "every failed event" : `the failed events that matched a filter (${rows.length})`;
  await keepAction(engine, by, `replayed ${which}`);
  for (const account of engine.accounts.all) engine.wake(accountWorkerName("events", account.id));
  return rows.map((row) => row.id);
}

const OUTCOMES = `
  select count(*) as replayed, count(*) filter (where status = 'failed') as failed,
    count(*) filter (where status = 'received') as waiting
  from paidonce.events where id = any($1)`;

export async function outcomesOf({ db }: Engine, eventIds: string[]): Promise<Replayed> {
  return required((await db.query<Replayed>(OUTCOMES, [eventIds]))[0], "the counts");
}
