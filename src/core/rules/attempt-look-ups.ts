import { clamp, DAY, HOUR, type Instant, MINUTE, SECOND } from "../../platform/time.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import { closeSoon, endAttempt, isBeingCreated, keepDeclines, setAttemptStatus } from "./attempts.ts";
import { keepCard } from "./charges.ts";
import { type AccountFacts, type Draft, merged } from "./draft.ts";
import { isUnfinished } from "./operation-rows.ts";
import type { AttemptRow } from "./record.ts";
import { nextReservationLookAt } from "./reservations.ts";
import { type FetchedSnapshot, PROVIDER_LAG_MS } from "./snapshots.ts";

/** How long we keep closing a checkout that still reads as payable, before we settle for watching it. */
const CLOSING_MS = 15 * MINUTE;

/** Look-ups this close together may have overlapped. */
const OVERLAP_MS = 15 * SECOND;

/** Moves an attempt by what a look-up showed, and sets the time of the next one. */
export function applyAttempt(draft: Draft, attempt: AttemptRow, fetched: FetchedSnapshot): void {
  const { snapshot, stamp, account } = fetched;
  const declined = keepDeclines(draft, attempt, snapshot?.declines ?? []);
  // Somebody else's checkout may carry our id. Its money counts, but its state is not this attempt's.
  const sameCheckout = !snapshot?.checkoutId || !attempt.checkoutId || snapshot.checkoutId === attempt.checkoutId;
  const latest = stamp > attempt.stamp && sameCheckout;
  if (snapshot?.card) keepCard(draft, attempt, snapshot.card);
  if (latest) {
    attempt.stamp = stamp;
    attempt.lookedAt = fetched.lookedAt;
    attempt.details = merged(attempt.details, snapshot?.details);
    if (snapshot && (snapshot.oddities?.length || attempt.oddities.length)) attempt.oddities = snapshot.oddities ?? [];
  }

  const captured = draft.payments.some(({ attemptId }) => attemptId === attempt.id);
  // A charge whose outcome is unknown stays `processing`, however little the provider has to show.
  const charging = draft.operations.some((operation) => operation.id === attempt.id && isUnfinished(operation));
  if (captured || (snapshot?.state === "succeeded" && attempt.amountMinor === 0)) {
    setAttemptStatus(draft, attempt, "succeeded");
    endAttempt(draft, attempt);
    attempt.payable = false;
  } else if (latest && !charging && attempt.status !== "succeeded") {
    if (snapshot) followState(draft, attempt, snapshot, declined);
    if (fetched.afterClosing) finishClosing(draft, attempt, snapshot?.payable ?? false, account);
  } else if (declined && sameCheckout && snapshot?.state === "failed" && attempt.status === "open" && !charging) {
    // Some declines are known only to the look-up that their webhook prompts, so a later one does not outrank it.
    attempt.details = { ...snapshot.details, ...attempt.details };
    setAttemptStatus(draft, attempt, "failed");
  }
  if (attempt.status === "processing" && !attempt.reservation && !charging) {
    attempt.overdueAt ??= attempt.statusAt + account.processingMs;
  }
  if (!isBeingCreated(attempt)) attempt.dueAt = charging ? null : nextLookAt(draft, attempt, fetched);
}

function followState(draft: Draft, attempt: AttemptRow, snapshot: Snapshot, declined: boolean): void {
  const { reservation } = attempt;
  // A success with no payment listed yet counts as processing.
  let state = snapshot.state === "succeeded" ? "processing" : snapshot.state;
  if (reservation) state = reservation.status === "held" ? "processing" : "closed";
  if (attempt.writtenOff && state === "processing" && snapshot.oddities?.length) return;
  const mayBeStale = snapshot.payable && !declined && draft.now - attempt.statusAt < PROVIDER_LAG_MS;
  // Asking the buyer to pay again on the strength of a stale read would charge them twice.
  if (
    attempt.status === "processing" &&
    state !== "closed" &&
    mayBeStale &&
    !(attempt.kind === "card" && state === "failed")
  )
    return;
  const missedDecline = state === "open" && attempt.status === "failed" && !snapshot.declines?.length;
  if (missedDecline && draft.now - attempt.statusAt < OVERLAP_MS) return;
  attempt.payable = state !== "closed" && snapshot.payable;
  if (state === "processing") {
    setAttemptStatus(draft, attempt, state);
    attempt.endedAt = null;
    attempt.writtenOff = false;
  } else if (attempt.endedAt === null) {
    const declinedCharge = attempt.kind === "card" && attempt.status === "failed";
    if (!declinedCharge) setAttemptStatus(draft, attempt, state === "closed" ? "abandoned" : state);
    if (state === "closed" || (state === "failed" && !attempt.payable)) endAttempt(draft, attempt);
    else if (attempt.kind === "card") closeSoon(draft, attempt);
  }
}

function finishClosing(draft: Draft, attempt: AttemptRow, stillPayable: boolean, account: AccountFacts): void {
  if (attempt.endedAt !== null || attempt.status === "processing") return;
  attempt.closeTriedAt ??= draft.now;
  // The close may have been refused because the buyer had just paid, with the read not showing it yet.
  if (stillPayable && account.canClose && draft.now - attempt.closeTriedAt < CLOSING_MS) return;
  if (attempt.kind !== "card" || attempt.status !== "failed") setAttemptStatus(draft, attempt, "abandoned");
  endAttempt(draft, attempt);
}

/** Buyers pay early, so the first quarter of an hour is looked at every minute. */
const EAGER_MS = 16 * MINUTE;

function nextLookAt(draft: Draft, attempt: AttemptRow, { account, afterClosing }: FetchedSnapshot): Instant | null {
  const { now } = draft;
  if (attempt.reservation?.status === "held") return nextReservationLookAt(draft, attempt, attempt.reservation);
  if (attempt.status === "succeeded") return attempt.oddities.length > 0 ? now + DAY : null;
  if (attempt.endedAt !== null) {
    const watchMs = Math.max(account.watchAfterCloseMs, attempt.payable && account.canClose ? DAY : 0);
    const leftMs = attempt.endedAt + watchMs - now;
    return leftMs > 0 ? now + Math.min(clamp(now - attempt.endedAt, 2 * MINUTE, DAY), leftMs) : null;
  }
  const ageMs = now - attempt.createdAt;
  const windowOpen = attempt.closeAt > now;
  const gapMs = ageMs < EAGER_MS ? MINUTE : Math.min(Math.round(ageMs / 4), windowOpen ? 30 * MINUTE : 6 * HOUR);
  if (attempt.status === "processing") return now + gapMs;
  if (windowOpen) return Math.min(now + gapMs, attempt.closeAt);
  return afterClosing ? now + MINUTE : now;
}
