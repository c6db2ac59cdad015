import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { clamp, DAY, HOUR, type Instant, MINUTE } from "../../platform/time.ts";
import { byId, type Draft, note, orderOf } from "./draft.ts";
import { finishOperation, isUnfinished, planOperation } from "./operation-rows.ts";
import { paymentIdIn } from "./payments.ts";
import type { AttemptRow, OperationRow, OrderRecord, OrderRow, Reservation } from "./record.ts";
import type { FetchedSnapshot } from "./snapshots.ts";
import { needsPaying, outstandingMinor } from "./sums.ts";

/** A warning comes this long before a reservation lapses, so that it outlasts a weekend. */
const WARNING_MS = 3 * DAY;

export function warnAt({ expiresAt }: Reservation, attempt: AttemptRow): Instant | null {
  return expiresAt === null ? null : expiresAt - Math.min(WARNING_MS, Math.round((expiresAt - attempt.createdAt) / 2));
}

function operationsOn(record: OrderRecord, attempt: AttemptRow, kind: "capture" | "release"): OperationRow[] {
  return record.operations.filter((operation) => operation.attemptId === attempt.id && operation.kind === kind);
}

/** Captures that were asked for and that the provider does not show yet. */
function capturesUnderWay(record: OrderRecord, attempt: AttemptRow): OperationRow[] {
  return operationsOn(record, attempt, "capture").filter(
    ({ status, paymentId }) => status !== "refused" && paymentId === null,
  );
}

export function capturedMinor(record: OrderRecord, attempt: AttemptRow): number {
  return sumOf(record.payments, (payment) => (payment.attemptId === attempt.id ? payment.amountMinor : 0));
}

export function applyReservation(
  draft: Draft,
  attempt: AttemptRow,
  { snapshot, stamp, account }: FetchedSnapshot,
): void {
  for (const seen of snapshot?.payments ?? []) {
    if (!attempt.reservation && !snapshot?.reservation) break;
    const paymentId = paymentIdIn(draft, account.id, seen.reference);
    const captures = operationsOn(draft, attempt, "capture");
    if (captures.some((capture) => capture.paymentId === paymentId)) continue;
    const capture = seen.operationId
      ? captures.find(({ id }) => id === seen.operationId)
      : capturesUnderWay(draft, attempt).find(
          ({ sends, amountMinor }) => sends > 0 && amountMinor === seen.amountMinor,
        );
    if (!capture) continue;
    capture.paymentId = paymentId;
    finishOperation(draft, capture, "succeeded");
  }

  const seen = snapshot?.reservation;
  const stored = attempt.reservation;
  // A reservation only ever shrinks, so a read that shows more of it is stale.
  if (!seen || (stored && (stored.status !== "held" || (stamp <= attempt.stamp && seen.status === "held")))) return;
  const remainingMinor = clamp(seen.amountMinor - capturedMinor(draft, attempt), 0, seen.remainingMinor);
  attempt.reservation = { ...seen, remainingMinor, guaranteed: account.guaranteesReservations };
  if (!stored)
    note(draft, "attempt", `${describeAmount(seen.amountMinor, seen.currency)} was reserved (${seen.reference}).`);
  if (seen.status === "held") return;
  note(draft, "attempt", `The reservation ${seen.status}.`);
  if (isEnding(draft, attempt) && capturesUnderWay(draft, attempt).length === 0) forgoLapsedRest(draft, attempt);
  for (const release of operationsOn(draft, attempt, "release").filter(isUnfinished))
    finishOperation(draft, release, "succeeded");
}

export function nextReservationLookAt(draft: Draft, attempt: AttemptRow, reservation: Reservation): Instant {
  const awaited = [...capturesUnderWay(draft, attempt), ...operationsOn(draft, attempt, "release")].at(-1);
  // Staff can capture or cancel in the provider's portal, which sends no webhook.
  const gapMs = clamp(draft.now - (awaited?.createdAt ?? 0), MINUTE, 6 * HOUR);
  const marks = [warnAt(reservation, attempt), reservation.expiresAt].filter(
    (at): at is Instant => at !== null && at > draft.now,
  );
  return Math.min(draft.now + gapMs, ...marks);
}

export function heldAttempt(record: OrderRecord): AttemptRow | undefined {
  return record.attempts.find(({ reservation }) => reservation?.status === "held");
}

export interface CaptureOrder {
  id: string;
  /** Null takes all that is left. */
  amountMinor: number | null;
  /** False keeps the rest reserved for a later invoice. */
  final: boolean;
}

/** Plans the billing of one invoice. The same id gives the same capture. */
export function requestCapture(draft: Draft, { id, amountMinor, final }: CaptureOrder): void {
  const earlier = draft.operations.find((operation) => operation.id === id);
  if (earlier) {
    if (amountMinor === null || amountMinor === earlier.amountMinor) return;
    throw new PaidonceError(
      "key_reused",
      `This key was used for a capture with amountMinor ${earlier.amountMinor}. Use a new key for another invoice.`,
    );
  }
  const attempt = heldAttempt(draft);
  if (!attempt?.reservation || isEnding(draft, attempt)) {
    throw new PaidonceError(
      "nothing_reserved",
      "The order has no reservation to capture: it was never made, or it was used, released or has lapsed.",
    );
  }
  const { currency } = attempt.reservation;
  const availableMinor =
    billableMinor(draft, attempt.reservation) -
    sumOf(capturesUnderWay(draft, attempt), (capture) => capture.amountMinor);
  if (availableMinor <= 0 || (amountMinor ?? 0) > availableMinor) {
    throw new PaidonceError(
      "capture_exceeds_reservation",
      `Only ${describeAmount(availableMinor, currency)} is still reserved and owed. Capture that or less.`,
    );
  }
  const facts = { id, accountId: attempt.accountId, attemptId: attempt.id, currency, releasesRest: final };
  planOperation(draft, { ...facts, kind: "capture", amountMinor: amountMinor ?? availableMinor });
  const obstacle = captureObstacle(draft, byId(draft.operations, id));
  if (obstacle) throw new PaidonceError("nothing_reserved", obstacle);
}

export function captureObstacle(draft: Draft, capture: OperationRow): string | null {
  const { reservation } = byId(draft.attempts, capture.attemptId);
  if (reservation?.status !== "held") return "The reservation has ended.";
  if (reservation.expiresAt !== null && reservation.expiresAt <= draft.now)
    return "The reservation has lapsed. Send the buyer the pay link.";
  if (reservation.remainingMinor < capture.amountMinor) return "Less than this sum is still reserved.";
  return billableMinor(draft, reservation) < capture.amountMinor ? "The order no longer needs this sum." : null;
}

/** What is reserved, less whatever the buyer has since paid in another way. */
function billableMinor(record: OrderRecord, { remainingMinor, currency }: Reservation): number {
  const order = orderOf(record);
  if (currency === order.currency) return Math.min(remainingMinor, outstandingMinor(order));
  return needsPaying(order) ? remainingMinor : 0;
}

function isEnding(record: OrderRecord, attempt: AttemptRow): boolean {
  const finalCapture = operationsOn(record, attempt, "capture").some(
    ({ status, releasesRest }) => releasesRest && status !== "refused",
  );
  return finalCapture || operationsOn(record, attempt, "release").length > 0;
}

/** Lets go of what is still reserved, once every capture that was asked for shows at the provider. */
function releaseReservation(draft: Draft, attempt: AttemptRow): void {
  const { reservation } = attempt;
  if (reservation?.status !== "held" || reservation.remainingMinor === 0) return;
  if (capturesUnderWay(draft, attempt).length > 0 || operationsOn(draft, attempt, "release").length > 0) return;
  planOperation(draft, {
    id: draft.ids.carried("release", attempt.id),
    kind: "release",
    accountId: attempt.accountId,
    attemptId: attempt.id,
    amountMinor: reservation.remainingMinor,
    currency: reservation.currency,
  });
}

/** The rest of a reservation that was billed in part is not owed once the shop lets it go, even if it lapsed first. */
function forgoLapsedRest(draft: Draft, attempt: AttemptRow): void {
  if (attempt.reservation?.status !== "lapsed" || capturedMinor(draft, attempt) === 0) return;
  attempt.reservation = { ...attempt.reservation, status: "ended" };
  note(draft, "attempt", "The part of the reservation that lapsed will not be billed.");
}

/** The shop will send no more invoices. */
export function requestRelease(draft: Draft): void {
  for (const each of draft.attempts) forgoLapsedRest(draft, each);
  const attempt = heldAttempt(draft);
  if (!attempt) return;
  for (const capture of capturesUnderWay(draft, attempt)) capture.releasesRest = true;
  releaseReservation(draft, attempt);
}

export function releaseUnneededReservations(draft: Draft, order: OrderRow): void {
  for (const attempt of draft.attempts) {
    if (attempt.reservation && (!needsPaying(order) || isEnding(draft, attempt))) releaseReservation(draft, attempt);
  }
}
