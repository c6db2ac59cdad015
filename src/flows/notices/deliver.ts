import pLimit from "p-limit";
import { dutiesOf } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import { changeRecord } from "../../core/records/change.ts";
import { type ClaimedNotice, SHOP } from "../../core/records/notices.ts";
import { holdShipmentIfUncovered } from "../../core/rules/order-status.ts";
import { batcher } from "../../platform/batcher.ts";
import { allFinished } from "../../platform/collections.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { instant, timestamp, toJson } from "../../platform/database/table.ts";
import { HOUR, type Instant } from "../../platform/time.ts";
import { readBody, SMALL_BODY } from "./bodies.ts";
import { afterFailure, errorText } from "./failures.ts";

/** A large body is left out of the claim, and read when its turn comes. */
type QueuedNotice = Omit<ClaimedNotice, "body"> & { body: string | null };

/**
 * Somewhere that notices go. `send` throws to have one tried again, and withholds one that is no longer true.
 * One that this process can't finish is left for the duty that it needs.
 */
export interface Destination {
  name: string;
  concurrency: number;
  send(notice: ClaimedNotice): Promise<"withheld" | { leftFor: string } | undefined>;
}

/** Takes all that is waiting as one message, and then nothing for `gapMs`. */
export interface GroupDestination {
  name: string;
  gapMs: number;
  sendGroup(notices: ClaimedNotice[]): Promise<void>;
}

// Mail and alerts have no use for the order as it stood.
const BODY = `case when $3 = '${SHOP}' then ${SMALL_BODY} else t.body end`;

const FIELDS = `(select json_object_agg(id, missing) from paidonce.duties
    where $3 = '${SHOP}' and id ~ '^(on|notify):' and id <> all($4)) as elsewhere,
  t.stream, t.sequence, t.type, ${BODY} as body, ${instant("t.created_at")} as "createdAt", t.handled_at is not null as handled`;

const KEEP_QUIET = `update paidonce.destinations set quiet_until = ${timestamp("$2")} where name = $1`;

/**
 * Claims the first pending notice of each stream for the destination `$3`, and up to three behind it under the same
 * lease. `$4` is this process's duties. A notice that needs another process's duty is left to that process, unless
 * the duty is missing: then it is claimed, to be set aside.
 */
const QUEUE = new Queue<QueuedNotice>(`
  with first as (
    update paidonce.notices t
    set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
    where t.id = any(array(
      select t.id from paidonce.notices t
      where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.destination = $3
        and (select paused_at is null from paidonce.installation where one_row)
        and not exists (select from paidonce.destinations where name = $3 and quiet_until > $1)
        and case when t.handled_at is null then 'on:' else 'notify:' end || t.type <> all(array(
          select id from paidonce.duties where $3 = '${SHOP}' and id ~ '^(on|notify):' and id <> all($4) and not missing))
        and (t.sequence = 1 or not exists (
          select from paidonce.notices earlier
          where earlier.stream = t.stream and earlier.destination = t.destination and earlier.sequence < t.sequence
            and earlier.status = 'pending' and earlier.waits_for is null))
      order by t.due_at limit $2 for no key update skip locked))
    returning t.id, t.lease, t.tries, ${FIELDS}
  ), behind as (
    update paidonce.notices t set lease = (select lease from first limit 1), leased_until = $1::timestamptz + interval '20 s'
    where t.status = 'pending' and t.id = any(array(select unnest(array(
      select id from paidonce.notices
      where stream = first.stream and destination = $3 and sequence > first.sequence and status = 'pending'
      order by sequence limit 3)) from first))
    returning t.id, t.lease, t.tries + 1 as tries, ${FIELDS})
  select * from first union all select * from behind`);

interface Result extends Leased {
  status: "delivered" | "pending" | "parked" | "withheld";
  handled: boolean;
  error?: string;
  retryAt?: Instant;
  /** The missing duty that it is set aside for. */
  waitsFor?: string;
}

const RECORD = `
  update paidonce.notices t set status = x.status, tries = x.tries, waits_for = x."waitsFor", lease = null, leased_until = null,
    last_error = coalesce(x.error, t.last_error), due_at = ${timestamp('x."retryAt"')},
    handled_at = case when x.handled then coalesce(t.handled_at, ${timestamp("$2")}) end,
    delivered_at = case when x.status = 'delivered' then ${timestamp("$2")} end
  from json_to_recordset($1) as x(id text, lease bigint, tries integer, status text, handled boolean, error text, "retryAt" float8, "waitsFor" text)
  where t.id = x.id and t.lease = x.lease`;

const IS_COMMITTED = "select from paidonce.notices where id = $1 and committed_at is not null";

/** The handler's transaction has committed, whatever became of the handler afterwards. There is nothing left to hold. */
class AlreadyShipped extends Error {}

export function noticeWorker(engine: Engine, destination: Destination | GroupDestination): QueueWorker {
  const { db, clock, log } = engine;
  const record = batcher<Result[], void>({
    sizeMax: 1000,
    run: (results) => db.query(RECORD, [toJson(results.flat()), clock.now()]),
  });
  const isShippable = batcher<string, boolean>({
    sizeMax: 1000,
    async run(orderIds) {
      const rows = await db.query<{ id: string }>("select id from paidonce.orders where id = any($1) and shippable", [
        orderIds,
      ]);
      const shippable = new Set(rows.map(({ id }) => id));
      return orderIds.map((id) => shippable.has(id));
    },
  });

  /** Money can leave between the decision to ship and the shop hearing of it. */
  async function isHeldBack({ id, type, stream }: QueuedNotice): Promise<boolean> {
    if (type !== "order.confirmed" || (await isShippable(stream))) return false;
    const holding = changeRecord(engine, { orderId: stream }, { cause: "engine" }, holdShipmentIfUncovered, {
      // Asked after the write, which waits for a handler's transaction that is still open.
      async alsoWrite(tx) {
        if ((await tx.query(IS_COMMITTED, [id])).length > 0) throw new AlreadyShipped();
      },
    });
    return holding.then(
      ({ result }) => result,
      (error) => (error instanceof AlreadyShipped ? false : Promise.reject(error)),
    );
  }

  /** Leaves a notice to the process that has `duty`, which counts as no try. If none has, it is set aside until one does. */
  function left({ id, lease, tries, handled, elsewhere }: ClaimedNotice, duty: string): Result {
    const result = { id, lease, tries: tries - 1, status: "pending", handled, retryAt: clock.now() } as const;
    return elsewhere?.[duty] ? { ...result, waitsFor: duty, retryAt: clock.now() + HOUR } : result;
  }

  async function withBody(notice: QueuedNotice): Promise<ClaimedNotice> {
    return { ...notice, body: engine.links.renewedIn(notice.body ?? (await readBody(db, notice.id))) };
  }

  async function sendOne(notice: ClaimedNotice, send: Destination["send"]): Promise<Result> {
    const { id, lease, tries, type, stream } = notice;
    const orderId = stream.startsWith("ord_") ? stream : null;
    try {
      const status = (await send(notice)) ?? "delivered";
      if (typeof status === "object") return left(notice, status.leftFor);
      log.debug({ noticeId: id, type, orderId, status }, "a notice was finished");
      return { id, lease, tries, status, handled: notice.handled };
    } catch (thrown) {
      const failure = { id, lease, tries, handled: notice.handled, error: errorText(thrown) };
      log.warn({ noticeId: id, type, orderId, tries, error: failure.error }, "a notice could not be delivered");
      const retryAt = await afterFailure(engine, destination.name, notice, thrown);
      return retryAt === null ? { ...failure, status: "parked" } : { ...failure, status: "pending", retryAt };
    }
  }

  async function sendInSequence(notices: QueuedNotice[], send: Destination["send"]): Promise<Result[]> {
    const results: Result[] = [];
    let retryAt: Instant | undefined;
    for (const notice of notices.sort((a, b) => a.sequence - b.sequence)) {
      const { id, lease, tries, handled } = notice;
      if (retryAt !== undefined) results.push({ id, lease, tries: tries - 1, status: "pending", handled, retryAt });
      else if (!(await isHeldBack(notice))) {
        const result = await sendOne(await withBody(notice), send);
        results.push(result);
        if (!result.waitsFor) retryAt = result.retryAt;
      }
    }
    return results;
  }

  async function sendAsOne({ name, gapMs, sendGroup }: GroupDestination, queued: QueuedNotice[]): Promise<void> {
    const notices = await allFinished(queued.map(withBody));
    await db.query(KEEP_QUIET, [name, clock.now() + gapMs]);
    const sending = sendGroup(notices).then(() => undefined);
    await record(await allFinished(notices.map((notice) => sendOne(notice, () => sending))));
  }

  const plan = { name: `notices:${destination.name}`, queue: QUEUE, values: [destination.name, dutiesOf(engine)] };
  if ("sendGroup" in destination)
    return queueWorker(engine, { ...plan, sizeMax: 2000, batchesMax: 1, work: (all) => sendAsOne(destination, all) });
  const limit = pLimit(destination.concurrency);
  return queueWorker(engine, {
    ...plan,
    sizeMax: 250,
    async work(notices) {
      await engine.links.keepFresh();
      const streams = [...Map.groupBy(notices, ({ stream }) => stream).values()];
      await allFinished(streams.map(async (stream) => record(await limit(sendInSequence, stream, destination.send))));
    },
  });
}
