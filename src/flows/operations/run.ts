import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import { changeRecord } from "../../core/records/change.ts";
import { type RecordKey, readRecord, recordOfPayment } from "../../core/records/load.ts";
import { byId } from "../../core/rules/draft.ts";
import { isUnfinished } from "../../core/rules/operation-rows.ts";
import { type Answer, beginSend, postponeOperation, recordAnswer } from "../../core/rules/operations.ts";
import type { Cause, OperationRow, OrderRecord } from "../../core/rules/record.ts";
import { lookAt, type Question } from "../../core/settlement/look-up.ts";
import { matchLostPayments } from "../../core/settlement/lost-checkouts.ts";
import { type CallOptions, callProvider } from "../../core/settlement/provider-calls.ts";
import { settle } from "../../core/settlement/settle.ts";
import { foundAttempt } from "../../core/settlement/subjects.ts";
import { required } from "../../platform/collections.ts";
import { type Leased, nextStamp, Queue } from "../../platform/database/queue.ts";
import { clamp, MINUTE, SECOND } from "../../platform/time.ts";
import type { ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { type Call, prepareCall, type Reply } from "./calls.ts";

interface DueOperation extends Leased, Pick<OperationRow, "kind" | "orderId" | "paymentId"> {
  id: string;
}

const QUEUE = new Queue<DueOperation>(`
  update paidonce.operations t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.operations t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.account_id = $3
      and (select paused_at is null from paidonce.installation where one_row)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, t.kind, t.order_id as "orderId", t.payment_id as "paymentId"`);

const ONE = new Queue<DueOperation>(`
  update paidonce.operations t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.operations t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.id = $3
      and (select paused_at is null from paidonce.installation where one_row)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, t.kind, t.order_id as "orderId", t.payment_id as "paymentId"`);

const RETRY: Retry<DueOperation> = {
  firstMs: 5 * SECOND,
  longestMs: 10 * MINUTE,
  level: "error",
  message: "an operation will be taken up again",
  logged: ({ id, orderId }) => ({ operationId: id, orderId }),
};

const CAUSE: Cause = { cause: "operation" };

export function operationWorker(engine: Engine, account: Account): QueueWorker {
  return queueWorker(engine, {
    name: accountWorkerName("operations", account.id),
    queue: QUEUE,
    values: [account.id],
    sizeMax: clamp(Math.floor(account.adapter.requestsPerSecond / 2), 1, 20),
    batchesMax: 2,
    work: (operations) => workOnEach(engine, QUEUE, operations, RETRY, (due) => run(engine, account, due, "event")),
  });
}

/** For a caller who is waiting. The plan is committed, so nothing that goes wrong here is the caller's problem. */
export async function runOperationNow(engine: Engine, { id, accountId }: OperationRow): Promise<void> {
  const account = engine.accounts.all.find((known) => known.id === accountId);
  const claimed = account ? await ONE.claim(engine.db, engine.clock.now(), 1, id) : [];
  if (account && claimed.length > 0)
    await ONE.holding(engine, claimed, () =>
      workOnEach(engine, ONE, claimed, RETRY, (due) => run(engine, account, due, "buyer")),
    );
}

/** What to ask the provider, to learn whether an operation has happened. */
export function questionAbout(
  record: OrderRecord,
  operation: Pick<OperationRow, "kind" | "paymentId" | "attemptId">,
): Omit<Question, "priority"> {
  const payment = operation.kind === "refund" ? byId(record.payments, operation.paymentId) : undefined;
  const attempt = record.attempts.find(({ id }) => id === (payment?.attemptId ?? operation.attemptId));
  return {
    subject: payment && { paymentReference: payment.reference },
    asked: attempt ? foundAttempt(attempt) : null,
    thorough: true,
  };
}

/** Brings a record's payments up to date, for a decision that depends on all of them. */
export async function lookAtPayments(
  engine: Engine,
  record: OrderRecord,
  asking: Pick<Question, "priority"> & { cause: Cause },
  exceptId: string | null = null,
): Promise<void> {
  for (const { id, accountId, indicative } of record.payments) {
    const account = engine.accounts.all.find((known) => known.id === accountId);
    if (!account || indicative || id === exceptId) continue;
    const question = questionAbout(record, { kind: "refund", paymentId: id, attemptId: null });
    await lookAt(engine, account, { ...question, ...asking }).catch(unlessRefused);
  }
}

/** If the provider refuses a look-up for good, the operation goes ahead without one, or it would never run. */
function unlessRefused(error: unknown): undefined {
  if (!(error instanceof ProviderError && error.kind === "rejected")) throw error;
}

const IN_SUSPENSE = `
  select reference from paidonce.payments where order_id is null and account_id = $1 and details->>'carriedAttemptId' = $2`;

/** A charge that was lost in a restore comes back as a payment in suspense. It is older than the attempt that was made
 * again, so a search by attempt may miss it, and it is looked up by its reference instead. */
async function forgottenCharge(
  { db }: Engine,
  { id, kind, accountId }: OperationRow,
): Promise<Pick<Question, "subject">> {
  const [found] = kind === "charge" ? await db.query<{ reference: string }>(IN_SUSPENSE, [accountId, id]) : [];
  return found ? { subject: { paymentReference: found.reference } } : {};
}

/** One operation, top to bottom. The process may die between any two steps, and another starts again from the first. */
async function run(
  engine: Engine,
  account: Account,
  due: DueOperation,
  priority: CallOptions["priority"],
): Promise<void> {
  const { id } = due;
  const key: RecordKey = due.orderId
    ? { orderId: due.orderId }
    : recordOfPayment({ id: required(due.paymentId, "the payment"), orderId: null });
  const look = async (record: OrderRecord, stamp?: number): Promise<OrderRecord> => {
    const seen = await lookAt(engine, account, {
      ...questionAbout(record, byId(record.operations, id)),
      ...(await forgottenCharge(engine, byId(record.operations, id))),
      priority,
      stamp,
      cause: CAUSE,
    });
    return seen.outcome === "settled" && seen.record.operations.some((operation) => operation.id === id)
      ? seen.record
      : record;
  };

  // 1. Look first. It may have happened already, or a dispute or a dashboard refund may have taken its money.
  let call: Call;
  try {
    // After a restore, the buyer may have paid on a checkout, or by a charge, that we have forgotten.
    if (due.kind === "charge") await matchLostPayments(engine, required(due.orderId, "the order"));
    const stored = await readRecord(engine.db, key);
    const guarded = stored.refunds.find((refund) => refund.id === id && refund.returnedBeforeMinor !== null);
    if (guarded) await lookAtPayments(engine, stored, { priority, cause: CAUSE }, guarded.paymentId);
    const record = (await look(stored, due.lease).catch(unlessRefused)) ?? stored;
    if (!isUnfinished(byId(record.operations, id))) return;
    call = await prepareCall(engine, account, record, byId(record.operations, id), { priority });
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    await changeRecord(engine, key, CAUSE, (draft) =>
      postponeOperation(draft, id, account, error.message, error.retryAt),
    );
    return;
  }

  // 2. Commit that it is being sent. The stamp comes first, as dying between this commit and the call leaves it unknown.
  const stamp = await nextStamp(engine.db);
  const { result: send } = await changeRecord(engine, key, CAUSE, (draft) => beginSend(draft, id, account));
  if (!send) return;

  // 3. Send it, holding no lock.
  const sentAt = engine.clock.now();
  const { deadline, timeoutMs } = send;
  const { answer, reply } = await makeCall(engine, account, call, { priority, deadline, timeoutMs });

  // 4. Commit the answer, and settle any snapshot that came with it.
  const { record } = await changeRecord(engine, key, CAUSE, (draft) => recordAnswer(draft, id, account, send, answer));
  if (reply.snapshot) {
    const { asked } = questionAbout(record, byId(record.operations, id));
    await settle(engine, { account, snapshot: reply.snapshot, asked, stamp, lookedAt: sentAt, cause: CAUSE });
  } else if (answer.outcome === "accepted" && !reply.refund) {
    // The sweeper is due to look as well, so a failure here loses nothing.
    await look(record).catch((error) => {
      if (!(error instanceof ProviderError)) throw error;
    });
  }
}

async function makeCall(
  engine: Engine,
  account: Account,
  call: Call,
  options: CallOptions,
): Promise<{ answer: Answer; reply: Reply }> {
  // An adapter may read before it writes, and a read that fails has moved nothing.
  let wrote = false;
  const watched = (io: ProviderIo): ProviderIo => ({
    now: io.now,
    request(request) {
      wrote ||= request.method !== "GET";
      return io.request(request);
    },
  });
  try {
    const reply = await callProvider(engine, account, options, (io) => call(watched(io)));
    return { answer: { outcome: "accepted", refund: reply.refund }, reply };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const { kind, message: problem, retryAt } = error;
    if (kind === "rejected" || kind === "unusable_card") return { answer: { outcome: kind, problem }, reply: {} };
    if (kind === "unavailable" && wrote) return { answer: { outcome: "unknown", problem }, reply: {} };
    return { answer: { outcome: "not_sent", problem, retryAt }, reply: {} };
  }
}
