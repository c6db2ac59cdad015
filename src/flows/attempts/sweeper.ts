import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import { changeRecord } from "../../core/records/change.ts";
import { ATTEMPTS } from "../../core/records/tables.ts";
import { dropUnseenAttempt, isBeingCreated } from "../../core/rules/attempts.ts";
import type { AttemptRow, Cause } from "../../core/rules/record.ts";
import { lookAt, readAhead } from "../../core/settlement/look-up.ts";
import { type CallOptions, callProvider } from "../../core/settlement/provider-calls.ts";
import { type Settled, settle } from "../../core/settlement/settle.ts";
import { attemptJson, type FoundAttempt, foundAttempt } from "../../core/settlement/subjects.ts";
import { type Leased, nextStamp, Queue } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import { backOffMs } from "../../platform/retry.ts";
import { clamp, DAY, type Instant, MINUTE, SECOND } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { noteUnanswered } from "./prompt.ts";

const SWEEP: Cause = { cause: "sweep" };

const DUE_ATTEMPTS = new Queue<AttemptRow & Leased>(`
  update paidonce.attempts t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.attempts t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.account_id = $3
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, ${ATTEMPTS.fields}`);

interface DuePayment extends Leased {
  reference: string;
  orderId: string | null;
  asked: FoundAttempt | null;
}

const DUE_PAYMENTS = new Queue<DuePayment>(`
  update paidonce.payments t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.payments t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.account_id = $3
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, t.reference, t.order_id as "orderId", ${attemptJson("t.attempt_id")} as asked`);

const RETRY: Retry<Leased & { orderId: string | null }> = {
  firstMs: 15 * SECOND,
  longestMs: 10 * MINUTE,
  level: "warn",
  message: "a look-up will be tried again",
  logged: ({ id, orderId }) => ({ id, orderId }),
};

function needsClosing(attempt: AttemptRow, now: Instant): boolean {
  return (
    attempt.closeAt <= now && attempt.endedAt === null && (attempt.status === "open" || attempt.status === "failed")
  );
}

/** Closes the checkout if its window has ended, then looks it up. Only the look-up's answer is applied. */
export async function sweepAttempt(
  engine: Engine,
  account: Account,
  attempt: AttemptRow,
  options: CallOptions & { cause: Cause; stamp?: number },
): Promise<void> {
  if (isBeingCreated(attempt)) {
    await changeRecord(engine, attempt, options.cause, (draft) =>
      dropUnseenAttempt(draft, attempt.id, "its checkout was never made."),
    );
    return;
  }
  const asked = foundAttempt(attempt);
  const { checkouts } = account.adapter;
  const afterClosing = needsClosing(attempt, engine.clock.now());
  const closing = afterClosing && attempt.payable && checkouts.close !== undefined;
  if (closing) {
    await callProvider(engine, account, options, async (io) => checkouts.close?.(asked, io)).catch((error) => {
      if (!(error instanceof ProviderError && error.kind === "rejected")) throw error;
    });
  }
  // A look-up after a close needs a stamp from after it, to outrank those that saw the checkout open.
  const stamp = (closing ? undefined : options.stamp) ?? (await nextStamp(engine.db));
  const lookedAt = engine.clock.now();
  if (wasApplied(await lookAt(engine, account, { ...options, asked, afterClosing, stamp }), attempt, stamp)) return;
  // The answer was about something else. It counts as no answer for this attempt, so it backs off and ends like any other.
  await settle(engine, { account, snapshot: null, asked, stamp, lookedAt, cause: options.cause, afterClosing });
}

/** Whether this look-up, or a later one, was applied to the attempt, and so has scheduled its next look-up. */
function wasApplied(settled: Settled, { id }: AttemptRow, stamp: number): boolean {
  return settled.outcome === "settled" && settled.record.attempts.some((seen) => seen.id === id && seen.stamp >= stamp);
}

const BACKGROUND = { priority: "background", waitMs: MINUTE } as const;

/** About half a minute of calls. */
function batchSize({ adapter }: Account): number {
  return clamp(Math.ceil(adapter.requestsPerSecond * 20), 1, 500);
}

/** Asks about unfinished attempts, so that nothing depends on a webhook. */
export function attemptWorker(engine: Engine, account: Account): QueueWorker {
  return queueWorker(engine, {
    name: accountWorkerName("attempts", account.id),
    queue: DUE_ATTEMPTS,
    values: [account.id],
    sizeMax: batchSize(account),
    batchesMax: 2,
    async work(attempts) {
      const lookedAt = engine.clock.now();
      const plain = (attempt: AttemptRow): boolean =>
        attempt.action !== null && !attempt.reserve && !needsClosing(attempt, lookedAt);
      const listed = await readAhead(engine, account, BACKGROUND, attempts.filter(plain).map(foundAttempt));
      await workOnEach(engine, DUE_ATTEMPTS, attempts, RETRY, async (attempt) => {
        const snapshot = plain(attempt) ? listed.get(attempt.id) : undefined;
        const stamp = attempt.lease;
        const fetched = snapshot && { account, snapshot, asked: foundAttempt(attempt), stamp, lookedAt, cause: SWEEP };
        if (fetched && wasApplied(await settle(engine, fetched), attempt, stamp)) return;
        await sweepAttempt(engine, account, attempt, { ...BACKGROUND, cause: SWEEP, stamp }).catch(async (error) => {
          // Being throttled is part of any backlog, and is no sign that the provider is down.
          if (error instanceof ProviderError && error.kind !== "throttled") await noteUnanswered(engine, attempt.id);
          throw error;
        });
      });
    },
  });
}

/** Follows payments whose refunds, disputes or fees may still change. */
export function paymentWorker(engine: Engine, account: Account): QueueWorker {
  return queueWorker(engine, {
    name: accountWorkerName("payments", account.id),
    queue: DUE_PAYMENTS,
    values: [account.id],
    sizeMax: Math.ceil(batchSize(account) / 4),
    batchesMax: 1,
    work: (payments) =>
      workOnEach(engine, DUE_PAYMENTS, payments, RETRY, async ({ reference, asked, lease, tries }) => {
        const subject = { paymentReference: reference };
        const { snapshot, outcome } = await lookAt(engine, account, {
          ...BACKGROUND,
          subject,
          asked,
          thorough: true,
          stamp: lease,
          cause: SWEEP,
        });
        if (outcome === "settled" && snapshot?.payments.some((seen) => seen.reference === reference)) return;
        const retryAt = engine.clock.now() + backOffMs(tries, { firstMs: MINUTE, longestMs: 7 * DAY });
        throw new ProviderError("unavailable", "the provider does not show the payment", retryAt);
      }),
  });
}

/** Brings forward the next look at every attempt that could still take money, and every payment and purchase that is followed. */
export async function makeAllDue({ db, clock }: Engine): Promise<void> {
  const now = timestamp("$1");
  const due = `update paidonce.attempts set due_at = ${now} where due_at > ${now} and (action is not null or kind = 'card')`;
  // Abandoned ones are no longer polled, and only those that the provider would still take money for are worth a call.
  const abandoned = `update paidonce.attempts set due_at = ${now} where due_at is null and payable and ended_at is not null`;
  const followed = ["payments", "purchases"].map(
    (table) => `update paidonce.${table} set due_at = ${now} where due_at > ${now}`,
  );
  for (const sql of [due, abandoned, ...followed]) {
    await db.plainTransaction((tx) => tx.query(sql, [clock.now()]));
  }
}
