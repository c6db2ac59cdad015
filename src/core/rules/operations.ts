import { PaidonceError } from "../../platform/errors.ts";
import { clamp, HOUR, type Instant, MINUTE, SECOND } from "../../platform/time.ts";
import type { RefundSnapshot } from "../../providers/contract/snapshot.ts";
import { abandonCharge, chargeObstacle, declineCharge } from "./charges.ts";
import { followAllPayments, reasonToWithdraw, withdrawRefund } from "./crossed-refunds.ts";
import { type AccountFacts, byId, type Draft, note } from "./draft.ts";
import { describeOperation, finishOperation, isUnfinished } from "./operation-rows.ts";
import type { OperationKind, OperationRow } from "./record.ts";
import { applyRefund, isAtProvider, refundObstacle, setRefundStatus } from "./refunds.ts";
import { captureObstacle } from "./reservations.ts";
import { leftMinor } from "./sums.ts";

/** Added to a call's timeout to give its deadline, to allow for the commit and for waiting under the rate limit. */
const SEND_MARGIN_MS = 8 * SECOND;

/** Allows for clocks that differ and requests in transit, at the end of a key's life. */
const KEY_MARGIN = 0.9;

/** An unknown outcome often explains itself, by a resend or a look-up, before a person is needed. */
const ESCALATE_MS = { resending: HOUR, lookingOnly: 5 * MINUTE };

/** One send of an operation, which is committed as `sent` and must leave before its deadline. */
export interface Send {
  number: number;
  /** No earlier send can have reached the provider. */
  first: boolean;
  deadline: Instant;
  timeoutMs: number;
}

export type Answer =
  | { outcome: "accepted"; refund?: RefundSnapshot | null }
  | { outcome: "rejected" | "unusable_card" | "unknown"; problem: string }
  | { outcome: "not_sent"; problem: string; retryAt?: Instant | undefined };

function isInFlight({ now }: Draft, { status, deadline }: OperationRow): boolean {
  return status === "sent" && now < (deadline ?? 0);
}

function deadlineOf({ now }: Draft, kind: OperationKind, account: AccountFacts): Instant {
  return now + account.timeoutMs[kind] + SEND_MARGIN_MS;
}

/** Decides whether the call may go out now and, if so, marks it `sent`. That commits before the call is made. */
export function beginSend(draft: Draft, operationId: string, account: AccountFacts): Send | null {
  const operation = byId(draft.operations, operationId);
  if (!isUnfinished(operation) || isInFlight(draft, operation)) return null;
  const first = operation.status === "planned";
  const refund = draft.refunds.find(({ id }) => id === operationId);
  const unwanted = refund && reasonToWithdraw(draft, refund);
  // If the first send never arrived, a resend would move money that may no longer move.
  if (!first && (unwanted || obstacleTo(draft, operation))) operation.mayResend = false;
  if (first) {
    if (refund && unwanted) {
      withdrawRefund(draft, refund);
      return refuse(draft, operation, unwanted);
    }
    const obstacle = repeatsLostRefund(draft, operation, account) ?? obstacleTo(draft, operation);
    if (obstacle) return refuse(draft, operation, obstacle);
    if (mustWaitItsTurn(draft, operation, account)) return postpone(draft, operation, account, operation.problem);
  } else if (!keyProtects(draft, operation, account)) {
    return postpone(draft, operation, account, operation.problem ?? "No answer was recorded.");
  }
  const deadline = deadlineOf(draft, operation.kind, account);
  Object.assign(operation, {
    status: "sent",
    sentAt: draft.now,
    deadline,
    dueAt: deadline,
  } satisfies Partial<OperationRow>);
  operation.firstSentAt ??= draft.now;
  if (refund && refund.returnedBeforeMinor !== null) followAllPayments(draft);
  // A provider's lag counts from the call. Counted from an old plan, a stale read would free the order for a second charge.
  const charge = draft.attempts.find(({ id, status }) => id === operation.id && status === "processing");
  if (charge) charge.statusAt = draft.now;
  if (first) note(draft, "operation", `The ${describeOperation(operation)} was sent.`);
  return { number: ++operation.sends, first, deadline, timeoutMs: account.timeoutMs[operation.kind] };
}

/** What was allowed when it was planned may not be now: the order was cancelled, say, or a dispute came. */
function obstacleTo(draft: Draft, operation: OperationRow): string | null {
  switch (operation.kind) {
    case "refund": {
      const payment = byId(draft.payments, operation.paymentId);
      const { amountMinor } = operation;
      return refundObstacle(draft, payment, amountMinor, leftMinor(draft, payment) + amountMinor)?.message ?? null;
    }
    case "charge":
      return chargeObstacle(draft, operation);
    case "capture":
      return captureObstacle(draft, operation);
    case "release":
      return null;
  }
}

/** A refund that carries no id of ours can't be tied to its key after a restore. So one request for its sum goes to a person. */
function repeatsLostRefund(draft: Draft, operation: OperationRow, account: AccountFacts): string | null {
  if (operation.kind !== "refund" || account.refundsCarryOurId) return null;
  const lost = draft.refunds.find(
    ({ maybeOurs, paymentId, amountMinor }) =>
      maybeOurs && paymentId === operation.paymentId && amountMinor === operation.amountMinor,
  );
  if (!lost) return null;
  lost.maybeOurs = false;
  return `It may repeat refund ${lost.id}, which was found after a restore. Send it again only if a second one is meant.`;
}

/** Where calls can be told apart only by their amount, one has to show at the provider before the next leaves. */
function mustWaitItsTurn(draft: Draft, operation: OperationRow, account: AccountFacts): boolean {
  if (operation.kind !== "refund" || account.refundsCarryOurId) return false;
  return draft.refunds.some(
    (other) =>
      other.paymentId === operation.paymentId &&
      other.reference === null &&
      other.status === "pending" &&
      isAtProvider(draft, other),
  );
}

function keyProtects(draft: Draft, { kind, firstSentAt, mayResend }: OperationRow, account: AccountFacts): boolean {
  return mayResend && deadlineOf(draft, kind, account) < (firstSentAt ?? 0) + account.keyLifetimeMs[kind] * KEY_MARGIN;
}

/** Schedules the next try. One that was sent is `unknown` meanwhile, since a look-up that misses it may only be lagging. */
function postpone(
  draft: Draft,
  operation: OperationRow,
  account: AccountFacts,
  problem: string | null,
  retryAt = 0,
): null {
  operation.problem = problem;
  if (operation.status !== "planned") {
    if (operation.escalateAt === null)
      note(draft, "operation", `The outcome of the ${describeOperation(operation)} is unknown: ${problem}`);
    operation.status = "unknown";
    const waitMs = keyProtects(draft, operation, account) ? ESCALATE_MS.resending : ESCALATE_MS.lookingOnly;
    operation.escalateAt = Math.min(operation.escalateAt ?? Infinity, (operation.firstSentAt ?? draft.now) + waitMs);
  }
  const ageMs = draft.now - (operation.firstSentAt ?? operation.createdAt);
  operation.dueAt = Math.max(
    draft.now + clamp(Math.round(ageMs / 2), 2 * SECOND, operation.status === "planned" ? 10 * MINUTE : 6 * HOUR),
    retryAt,
  );
  return null;
}

/** The provider could not be asked about it, so nothing was sent this time. */
export function postponeOperation(
  draft: Draft,
  operationId: string,
  account: AccountFacts,
  problem: string,
  retryAt?: Instant,
): void {
  const operation = byId(draft.operations, operationId);
  if (isUnfinished(operation) && !isInFlight(draft, operation)) postpone(draft, operation, account, problem, retryAt);
}

export function recordAnswer(
  draft: Draft,
  operationId: string,
  account: AccountFacts,
  send: Send,
  answer: Answer,
): void {
  const operation = byId(draft.operations, operationId);
  if (answer.outcome === "accepted") {
    accept(draft, operation, account, answer.refund);
    return;
  }
  // A stalled worker's answer is out of date once another has sent again, or the outcome is known.
  if (!isUnfinished(operation) || operation.sends !== send.number) return;
  const rejected = answer.outcome === "rejected" || answer.outcome === "unusable_card";
  if (rejected && send.first) {
    if (operation.kind !== "charge") refuse(draft, operation, answer.problem);
    else if (answer.outcome === "rejected") abandonCharge(draft, operation, answer.problem);
    else {
      finishOperation(draft, operation, "refused", answer.problem);
      declineCharge(draft, operation, "This saved card can no longer be used.", "never");
    }
    return;
  }
  // A resend may be rejected for the very reason that the first send worked.
  if (rejected) operation.mayResend = false;
  if (answer.outcome === "not_sent" && send.first) {
    Object.assign(operation, {
      status: "planned",
      firstSentAt: null,
      escalateAt: null,
    } satisfies Partial<OperationRow>);
  }
  postpone(draft, operation, account, answer.problem, answer.outcome === "not_sent" ? answer.retryAt : undefined);
}

function accept(
  draft: Draft,
  operation: OperationRow,
  account: AccountFacts,
  seen: RefundSnapshot | null | undefined,
): void {
  const wasWrittenOff = operation.status === "refused";
  if (operation.kind !== "charge" || !wasWrittenOff) finishOperation(draft, operation, "succeeded");
  if (operation.kind !== "refund") {
    const attempt = byId(draft.attempts, operation.attemptId);
    if (attempt.endedAt === null || attempt.reservation?.status === "held") attempt.dueAt = draft.now;
    return;
  }
  const payment = byId(draft.payments, operation.paymentId);
  const refund = byId(draft.refunds, operation.id);
  // The answer may be a replay of an old one, so it never outranks a look-up.
  if (seen && refund.reference === null)
    applyRefund(draft, payment, { account, stamp: 0 }, { ...seen, operationId: operation.id });
  else if (wasWrittenOff && refund.reference === null) setRefundStatus(draft, refund, "pending");
  payment.dueAt = Math.min(payment.dueAt ?? Infinity, draft.now + (seen ? MINUTE : 0));
}

function refuse(draft: Draft, operation: OperationRow, problem: string): null {
  finishOperation(draft, operation, "refused", problem);
  if (operation.kind === "refund") setRefundStatus(draft, byId(draft.refunds, operation.id), "failed", problem);
  if (operation.kind === "charge") declineCharge(draft, operation, problem);
  return null;
}

/**
 * Records the outcome that a person found, for a call that the provider's API can't settle. A later look-up overrides it.
 * Only the provider can confirm incoming money, so a charge or capture that "succeeded" is just looked up again.
 */
export function recordOutcome(draft: Draft, operationId: string, succeeded: boolean, why: string): void {
  const operation = draft.operations.find(({ id }) => id === operationId);
  // What the person saw is about to be out of date, and freeing the sum would let a second call follow this one.
  if (operation && !succeeded && isInFlight(draft, operation)) {
    throw new PaidonceError(
      "remedy_not_offered",
      `The ${describeOperation(operation)} is being sent just now. Wait a minute, then check the dashboard again.`,
    );
  }
  if (operation && !succeeded) refuse(draft, operation, why);
  else if (operation) finishOperation(draft, operation, "succeeded");
  const refund = draft.refunds.find(({ id }) => id === operationId);
  if (refund) setRefundStatus(draft, refund, succeeded ? "succeeded" : "failed", why);
  else if (succeeded) byId(draft.attempts, operation?.attemptId ?? null).dueAt = draft.now;
}

/** After a restore, a call that the backup shows as planned may have been sent at any time since it was planned. */
export function doubtPlannedOperations(draft: Draft): void {
  for (const operation of draft.operations) {
    if (operation.status !== "planned") continue;
    const problem = "It may have been sent after the backup was taken.";
    Object.assign(operation, {
      status: "unknown",
      firstSentAt: operation.createdAt,
      problem,
    } satisfies Partial<OperationRow>);
    operation.sends++;
  }
}
