import { bookRenewal } from "../billing/purchases/foreign-renewals.ts";
import type { Account } from "../core/engine/accounts.ts";
import { cachedPer, type Engine } from "../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker } from "../core/engine/worker.ts";
import { clearCase, raiseCase } from "../core/records/cases.ts";
import { isAboutAnother } from "../core/rules/imports.ts";
import type { OrderRecord } from "../core/rules/record.ts";
import { confirmsClaim } from "../core/rules/snapshots.ts";
import { lookUp, readAhead } from "../core/settlement/look-up.ts";
import { settle } from "../core/settlement/settle.ts";
import { batcher } from "../platform/batcher.ts";
import { allFinished } from "../platform/collections.ts";
import { isDatabaseDown } from "../platform/database/database.ts";
import { timestamp } from "../platform/database/table.ts";
import { messageOf } from "../platform/errors.ts";
import { type Instant, MINUTE, SECOND } from "../platform/time.ts";
import { ProviderError } from "../providers/contract/provider-error.ts";
import type { Snapshot } from "../providers/contract/snapshot.ts";
import { ONE, QUEUE } from "./claims.ts";
import { judgePurchaseEvents } from "./purchases.ts";
import { giveWayToFlood } from "./receive.ts";
import { type ClaimedEvent, doubted, finished, recordVerdicts, unanswered, type Verdict } from "./verdicts.ts";

/** How long money waits for its attempt to turn up before it goes to suspense. */
const ATTEMPT_AWAITED_MS = 10 * MINUTE;

const NOT_IMPORTED = "It is about a payment that was not imported.";

const RETRY_FAILED = `
  update paidonce.events set status = 'received', finished_at = null, due_at = ${timestamp("$2")} where id = $1 and status = 'failed'`;

type Group = [ClaimedEvent, ...ClaimedEvent[]];

const recorderOf = cachedPer((engine: Engine) =>
  batcher<Verdict[], void>({
    sizeMax: 1000,
    run: (verdicts) => recordVerdicts(engine.db, verdicts.flat()).then(() => []),
  }),
);

export function eventWorker(engine: Engine, account: Account): QueueWorker {
  let notedAt = 0;
  return queueWorker(engine, {
    name: accountWorkerName("events", account.id),
    queue: QUEUE,
    values: [account.id],
    sizeMax: 1000,
    batchesMax: 3,
    giveWay: () => giveWayToFlood(engine),
    async work(events) {
      await workOn(engine, account, events);
      const latest = Math.max(...events.map(({ receivedAt }) => receivedAt));
      if (latest - notedAt < SECOND) return;
      notedAt = latest;
      await engine.db.query(
        `update paidonce.accounts set last_webhook_at = greatest(last_webhook_at, ${timestamp("$2")}) where id = $1`,
        [account.id, latest],
      );
    },
  });
}

/** Works on one event now, unless a worker has it. */
export async function workOnEvent(engine: Engine, account: Account, eventId: number): Promise<void> {
  const events = await ONE.claim(engine.db, engine.clock.now(), 1, eventId);
  if (events.length > 0) await ONE.holding(engine, events, () => workOn(engine, account, events));
}

async function workOn(engine: Engine, account: Account, events: ClaimedEvent[]): Promise<void> {
  const lookedAt = engine.clock.now();
  const plain: Promise<void>[] = [];
  const toLookUp = events
    .sort((a, b) => a.id - b.id)
    .filter((event) => {
      const verdict = verdictWithoutLookUp(account, event, lookedAt);
      if (verdict) plain.push(conclude(engine, account, [event], [verdict]));
      return !verdict;
    });
  // Events about one payment share a look-up. It starts after all of them arrived, because they are claimed already.
  const groups = [...Map.groupBy(toLookUp, subjectKey).values()];
  const listable = groups.flatMap((group) => (needsThorough(group) ? [] : (group[0].asked ?? [])));
  const lookingUp = readAhead(engine, account, { priority: "event" }, listable).then((listed) =>
    allFinished(groups.map((group) => workOnGroup(engine, account, group, lookedAt, listed))),
  );
  await allFinished<unknown>([...plain, lookingUp]);
}

function verdictWithoutLookUp(account: Account, event: ClaimedEvent, now: Instant): Verdict | null {
  const { subject, mode, problem } = event.message;
  if (problem) return finished(event, event.repeat ? "duplicated" : "failed", now, { detail: problem });
  if (!subject) return finished(event, "not_applicable", now, { detail: "It is about nothing that we follow." });
  if (mode && mode !== account.mode) {
    return finished(event, "not_applicable", now, {
      detail: `It is a ${mode} event, and the account is ${account.mode}.`,
      orderId: undefined,
    });
  }
  return event.provenRepeat ? finished(event, "duplicated", now) : null;
}

function subjectKey({ asked, message: { subject } }: ClaimedEvent): string {
  if (subject?.purchase) return JSON.stringify(subject.purchase);
  const otherCheckout = subject?.checkoutId === asked?.checkoutId ? undefined : subject?.checkoutId;
  return `${subject?.attemptId ?? asked?.id} ${otherCheckout} ${subject?.paymentReference}`;
}

function needsThorough(events: Group): boolean {
  return events.some(({ message: { claim } }) => claim !== undefined && claim.kind !== "payment");
}

/** A listed snapshot serves only if it shows the money that every one of the events is about. */
function fromList(events: Group, listed: Map<string, Snapshot>): Snapshot | undefined {
  const [{ asked, message }] = events;
  const snapshot = asked && !needsThorough(events) ? listed.get(asked.id) : undefined;
  const wanted = message.subject?.paymentReference;
  return snapshot?.payments.some(({ reference }) => reference === (wanted ?? reference)) ? snapshot : undefined;
}

async function workOnGroup(
  engine: Engine,
  account: Account,
  events: Group,
  lookedAt: Instant,
  listed: Map<string, Snapshot>,
): Promise<void> {
  const { clock } = engine;
  const [{ id: eventId, lease: stamp, asked, message }] = events;
  const subject = message.subject ?? {};
  let verdicts: Verdict[];
  let written = false;
  try {
    const deliveries = (): Promise<Buffer[]> => bodiesOf(engine, events);
    if (subject.purchase) {
      const judged = await judgePurchaseEvents(engine, account, events, { subject: subject.purchase, deliveries });
      return await conclude(engine, account, events, judged);
    }
    const snapshot =
      fromList(events, listed) ??
      (await lookUp(engine, account, {
        subject,
        asked,
        deliveries,
        thorough: needsThorough(events),
        priority: "event",
      }));
    const judge = (record: OrderRecord): Verdict[] =>
      events.map((event) =>
        confirmsClaim(record, snapshot, event.message.claim)
          ? finished(event, "ok", clock.now(), { orderId: record.order?.id, lookedUpAt: lookedAt })
          : isAboutAnother(record, snapshot, event.message)
            ? finished(event, "not_applicable", clock.now(), { detail: NOT_IMPORTED, lookedUpAt: lookedAt })
            : doubted(event, "The provider's API does not show what the event says.", clock.now()),
      );
    // A failure is written after its case, so that no failed event is ever without one.
    const rows = (record: OrderRecord): Verdict[] => {
      written = true;
      return judge(record).filter(({ status }) => status !== "failed");
    };
    const waitsForAttempt = events.every(
      ({ doubtedAt }) => doubtedAt === null || lookedAt - doubtedAt < ATTEMPT_AWAITED_MS,
    );
    const cause = { cause: "event", eventId } as const;
    if (snapshot?.renewal && !asked && events.some(({ message }) => (message.claim?.kind ?? "payment") === "payment"))
      await bookRenewal(engine, { account, snapshot, stamp, lookedAt, cause }, subject);
    const settled = await settle(engine, {
      account,
      snapshot,
      asked,
      stamp,
      lookedAt,
      cause,
      waitsForAttempt,
      alsoWrite: { rows, write: recordVerdicts },
    });
    const now = clock.now();
    const someoneElses =
      snapshot !== null || (subject.attemptId !== undefined && !engine.ids.isOurs(subject.attemptId));
    if (settled.outcome === "settled") verdicts = judge(settled.record);
    else if (settled.outcome === "attempt_unknown")
      verdicts = events.map((event) => doubted(event, "Its attempt is not in the database yet.", now));
    else {
      // An event that claims no money, about something that the provider doesn't know, is not worth a person's time.
      const dismissed = (event: ClaimedEvent): boolean =>
        someoneElses || (!event.message.claim && subject.attemptId === undefined);
      const more = { detail: settled.why, lookedUpAt: lookedAt, orderId: undefined };
      verdicts = events.map((event) =>
        dismissed(event) ? finished(event, "not_applicable", now, more) : doubted(event, settled.why, now),
      );
    }
  } catch (error) {
    if (isDatabaseDown(error)) throw error;
    written = false;
    const asking = error instanceof ProviderError && error.kind !== "rejected";
    if (!(asking && error.kind === "throttled")) {
      engine.log.warn(
        { eventId, orderId: asked?.orderId, account: account.name, error: messageOf(error) },
        "an event will be tried again",
      );
    }
    verdicts = events.map((event) =>
      asking ? unanswered(event, error, clock.now()) : doubted(event, messageOf(error), clock.now()),
    );
  }
  await conclude(engine, account, events, verdicts, written);
}

/** Opens and closes the events' cases, and records whichever verdicts the settling transaction has not. */
async function conclude(
  engine: Engine,
  account: Account,
  events: ClaimedEvent[],
  verdicts: Verdict[],
  written = false,
): Promise<void> {
  for (const [index, { id, type, doubtedAt, repeat, failedOriginalId, asked }] of events.entries()) {
    const { status, detail = null, lookedUpAt, orderId } = verdicts[index] ?? {};
    engine.log.debug({ eventId: id, orderId, type, status }, "an event was worked on");
    // The provider confirmed this repeat, so the original, which had failed, is tried again and its case can close.
    if (failedOriginalId !== null && status === "duplicated" && lookedUpAt !== undefined)
      await engine.db.query(RETRY_FAILED, [failedOriginalId, engine.clock.now()]);
    const problem = { kind: "event_failed", about: String(id) } as const;
    // A repeat opens no case, because the event that it repeats has one.
    if (status === "failed" && !repeat) {
      const summary = `A ${type} event could not be applied: ${detail}`;
      await raiseCase(engine, {
        ...problem,
        summary,
        orderId: asked?.orderId,
        accountId: account.id,
        evidence: { eventId: String(id), type, detail },
      });
    } else if (status !== "received" && status !== "failed" && doubtedAt !== null) await clearCase(engine, problem);
  }
  const unwritten = verdicts.flatMap((verdict, index): Verdict[] => {
    if (verdict.status !== "failed") return written ? [] : [verdict];
    return [events[index]?.repeat ? { ...verdict, status: "duplicated" } : verdict];
  });
  if (unwritten.length > 0) await recorderOf(engine)(unwritten);
}

async function bodiesOf({ db }: Engine, events: ClaimedEvent[]): Promise<Buffer[]> {
  const rows = await db.query<{ body: Buffer }>(
    "select body from paidonce.event_bodies where event_id = any($1) order by event_id",
    [events.map(({ id }) => id)],
  );
  return rows.map(({ body }) => body);
}
