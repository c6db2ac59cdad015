import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import type { RefundSnapshot, RefundStatus } from "../../providers/contract/snapshot.ts";
import { returnedElsewhereMinor, setAgainstCrossed } from "./crossed-refunds.ts";
import { assertReplaceable, recordReplacement, setAgainstDebts } from "./debts.ts";
import { byId, type Draft, note, notify } from "./draft.ts";
import { HELD_IN, post, postFee } from "./ledger.ts";
import { finishOperation, planOperation } from "./operation-rows.ts";
import type { LedgerAccount, OrderRecord, OrderRow, PaymentRow, RefundRow } from "./record.ts";
import { referenceKey } from "./references.ts";
import { linesHeld } from "./refund-lines.ts";
import { believes, type FetchedSnapshot } from "./snapshots.ts";
import { disputedMinor, leftMinor } from "./sums.ts";

export interface RefundOrder extends Partial<Pick<RefundRow, "lines" | "metadata" | "partOf">> {
  id: string;
  paymentId: string;
  amountMinor: number;
  reason: string | null;
  /** Set when an operator has already paid it back, outside the provider's API. */
  byHand?: { paidFrom: LedgerAccount; reference: string };
  /** The failed refund that it makes good, or null if it is for something else. Left out, it may be either. */
  replaces?: string | null | undefined;
  /** A case worked out its sum. */
  forCase?: boolean;
  /** It was decided from how the order stood, so it is not sent if money has gone back another way meanwhile. */
  guarded?: boolean;
}

/** Says why a sum can't be refunded from a payment that has `availableMinor` left, or gives null. */
export function refundObstacle(
  record: OrderRecord,
  payment: PaymentRow,
  amountMinor: number,
  availableMinor: number,
): PaidonceError | null {
  if (amountMinor <= availableMinor) return null;
  const disputed = disputedMinor(record, payment);
  return tooMuch("payment", { currency: payment.currency, disputedMinor: disputed }, amountMinor, availableMinor);
}

/** The refusal of a refund of more than is left. */
export function tooMuch(
  what: "payment" | "order",
  { currency, disputedMinor: disputed }: Pick<OrderRow, "currency" | "disputedMinor">,
  amountMinor: number,
  availableMinor: number,
): PaidonceError {
  const sum = (minor: number): string => describeAmount(Math.max(minor, 0), currency);
  if (disputed > 0 && amountMinor <= availableMinor + disputed) {
    const why = `${sum(disputed)} of this ${what} is disputed, and refunding it would pay the buyer twice`;
    return new PaidonceError("payment_disputed", `${why}. At most ${sum(availableMinor)} can be refunded.`);
  }
  const why = `Only ${sum(availableMinor)} of this ${what} is left to refund, counting refunds that are still pending`;
  return new PaidonceError("refund_exceeds_balance", `${why}. Ask for that or less.`);
}

/** The refusal to send back bank or cash money, or null for any other. */
export function heldByNobody({ source }: PaymentRow): PaidonceError | null {
  if (source === "provider" || source === "balance") return null;
  const remedy = "Pay it back yourself, then record that with `byHand`.";
  return new PaidonceError("not_supported", `No provider holds this money. ${remedy}`);
}

/** What `replaces` is for a refund that returns what was paid beyond the order. */
export const SURPLUS = "surplus";

export function keyReused(what: "key" | "reference", differs: string): PaidonceError {
  const why = `This ${what} was used for a refund with ${differs}`;
  return new PaidonceError("key_reused", `${why}. Use a new one for another refund.`);
}

/** The refund that a request repeats: the one with its id or, for one made by hand, with its reference. */
export function earlierRefund(
  record: OrderRecord,
  { id, paymentId, byHand }: Pick<RefundOrder, "id" | "paymentId" | "byHand">,
): RefundRow | undefined {
  const key = byHand && referenceKey(byHand.reference);
  return (
    record.refunds.find((refund) => refund.id === id) ??
    record.refunds.find(
      ({ paymentId: its, reference }) =>
        byHand && its === paymentId && reference !== null && referenceKey(reference) === key,
    )
  );
}

/** Reserves the sum and plans the call. The same id gives the same refund. */
export function requestRefund(draft: Draft, request: RefundOrder): void {
  const { id, paymentId, amountMinor, reason, byHand, forCase, guarded = forCase } = request;
  const replaces = request.replaces === SURPLUS ? null : request.replaces;
  const payment = byId(draft.payments, paymentId);
  const earlier = earlierRefund(draft, request);
  if (earlier) {
    if (earlier.paymentId === paymentId && earlier.amountMinor === amountMinor) return;
    const what = earlier.id === id ? "key" : "reference";
    const differs =
      earlier.paymentId === paymentId ? `amountMinor ${earlier.amountMinor}` : `paymentId ${earlier.paymentId}`;
    throw keyReused(what, differs);
  }
  if (replaces) assertReplaceable(draft, replaces, amountMinor, payment.currency);
  const obstacle =
    refundObstacle(draft, payment, amountMinor, leftMinor(draft, payment)) ?? (byHand ? null : heldByNobody(payment));
  if (obstacle) throw obstacle;
  const { metadata = null, partOf = null } = request;
  const handedOver = replaces && partOf === null ? linesHeld(draft, byId(draft.refunds, replaces)) : [];
  const refund = addRefund(draft, payment, {
    id,
    amountMinor,
    reason,
    lines: request.lines ?? (handedOver.length > 0 ? handedOver : null),
    metadata,
    partOf,
    origin: byHand ? "by_hand" : "requested",
    purpose: forCase ? "case" : request.replaces === SURPLUS ? SURPLUS : replaces === null ? "other" : null,
    returnedBeforeMinor: guarded ? returnedElsewhereMinor(draft) : null,
    ...byHand,
  });
  if (replaces) {
    recordReplacement(byId(draft.refunds, replaces), refund);
    note(draft, "refund", `It replaces refund ${replaces}, which failed.`);
  } else if (replaces === undefined) setAgainstDebts(draft, refund);
  if (byHand || payment.accountId === null) setRefundStatus(draft, refund, "succeeded");
  else
    planOperation(draft, {
      id,
      kind: "refund",
      accountId: payment.accountId,
      paymentId,
      amountMinor,
      currency: payment.currency,
    });
}

function addRefund(
  draft: Draft,
  payment: PaymentRow,
  facts: Pick<RefundRow, "id" | "origin" | "amountMinor"> & Partial<RefundRow>,
): RefundRow {
  const refund: RefundRow = {
    paymentId: payment.id,
    paidFrom: HELD_IN[payment.source],
    reference: null,
    status: "pending",
    postedMinor: 0,
    feeMinor: null,
    feeCurrency: null,
    reason: null,
    failureReason: null,
    unclear: null,
    maybeOurs: false,
    replacements: [],
    purpose: null,
    returnedBeforeMinor: null,
    withdrawn: false,
    lines: null,
    metadata: null,
    partOf: null,
    requestedBy: facts.origin === "provider" ? null : (draft.cause.actor ?? null),
    changes: 0,
    stamp: 0,
    createdAt: draft.now,
    statusAt: draft.now,
    ...facts,
  };
  draft.refunds.push(refund);
  const how = { requested: "was requested", provider: "was made at the provider", by_hand: "was made by hand" };
  note(draft, "refund", `A refund of ${describeAmount(refund.amountMinor, payment.currency)} ${how[refund.origin]}.`);
  return refund;
}

export function setRefundStatus(
  draft: Draft,
  refund: RefundRow,
  status: RefundStatus,
  failureReason?: string | null,
): void {
  const payment = byId(draft.payments, refund.paymentId);
  const postedMinor = status === "succeeded" ? refund.amountMinor : 0;
  post(draft, payment, {
    kind: "refund",
    debit: payment.orderId === null ? "suspense" : "refunds",
    credit: refund.paidFrom,
    amountMinor: postedMinor - refund.postedMinor,
    subjectId: refund.id,
    ...(refund.paidFrom === "bank" && payment.bank && { bank: payment.bank }),
  });
  refund.postedMinor = postedMinor;
  if (status === refund.status) return;
  refund.status = status;
  refund.statusAt = draft.now;
  refund.failureReason = status === "failed" ? (failureReason ?? null) : null;
  const sum = describeAmount(refund.amountMinor, payment.currency);
  note(
    draft,
    "refund",
    `The refund of ${sum} is now ${status}${refund.failureReason ? `: ${refund.failureReason}` : "."}`,
  );
  if (status === "failed") setUnseenAgainstDebts(draft, refund);
  // Going back to pending gives the next outcome's notice a new id, even if that outcome has been notified before.
  if (status === "pending") refund.changes += refund.changes % 2;
  // The first success and the first failure keep their ids after a restore, whichever came first.
  else notify(draft, `refund.${status}`, refund.id, Math.floor(refund.changes++ / 2));
}

/** Staff may have made a refund good in the dashboard before we could know that it had failed. */
function setUnseenAgainstDebts(record: OrderRecord, failed: RefundRow): void {
  for (const [place, other] of record.refunds.entries()) {
    // On one payment, the look-up that showed the other refund would have shown this one's failure too.
    const mayBeLater =
      other.paymentId === failed.paymentId
        ? failed.reference === null && place > record.refunds.indexOf(failed)
        : other.createdAt >= failed.createdAt;
    if (other.origin === "provider" && mayBeLater)
      setAgainstDebts(record, other, failed.withdrawn ? record.refunds : [failed]);
  }
}

export function applyRefund(
  draft: Draft,
  payment: PaymentRow,
  { account, stamp }: Pick<FetchedSnapshot, "account" | "stamp">,
  seen: RefundSnapshot,
): void {
  const refund = matchRefund(draft, payment, seen, account.refundsCarryOurId) ?? adoptRefund(draft, payment, seen);
  // Until now its status was only our assumption, so the provider's first answer always replaces it.
  const isFirstAnswer = refund.reference === null;
  if (isFirstAnswer) {
    refund.reference = seen.reference;
    const operation = draft.operations.find(({ id }) => id === refund.id);
    if (operation) finishOperation(draft, operation, "succeeded");
  } else if (stamp <= refund.stamp || !believes(draft, refund, seen.status)) {
    return;
  }
  refund.stamp = stamp;
  // A person has already recorded the outcome behind this unclear status.
  if (seen.unclear === refund.unclear && refund.status !== "pending") return;
  refund.unclear = seen.unclear ?? null;
  refund.amountMinor = seen.amountMinor;
  setRefundStatus(draft, refund, seen.status, seen.failureReason);
  postFee(draft, payment, refund, seen.fee);
}

function matchRefund(
  record: OrderRecord,
  payment: PaymentRow,
  seen: RefundSnapshot,
  carriesOurId: boolean,
): RefundRow | undefined {
  const refunds = record.refunds.filter(({ paymentId }) => paymentId === payment.id);
  const unseen = refunds.filter(({ reference }) => reference === null);
  const alike = unseen.filter(({ amountMinor }) => amountMinor === seen.amountMinor);
  return (
    refunds.find(({ reference }) => reference === seen.reference) ??
    unseen.find(({ id }) => id === seen.operationId) ??
    (carriesOurId || seen.operationId !== null
      ? undefined
      : (alike.find((refund) => isAtProvider(record, refund)) ?? alike.find((refund) => isWrittenOff(record, refund))))
  );
}

/** It was sent with no answer, and a person then recorded it as failed. It may yet turn up. */
function isWrittenOff({ cases }: OrderRecord, { id }: RefundRow): boolean {
  return cases.some(
    ({ evidence, actions }) =>
      (evidence.operationId ?? evidence.refundId) === id && actions.some(({ action }) => action === "record_failed"),
  );
}

/** Whether a refund of ours has left, or may have, and was not refused. */
export function isAtProvider(record: OrderRecord, refund: RefundRow): boolean {
  return record.operations.some(({ id, status }) => id === refund.id && status !== "planned" && status !== "refused");
}

/** One that carries our id but is unknown was lost with a restore. Keeping the id stops its caller from repeating it. */
function adoptRefund(
  draft: Draft,
  payment: PaymentRow,
  { operationId, reference, amountMinor, status, at }: RefundSnapshot,
): RefundRow {
  const repeated = draft.refunds.find(({ id }) => id === operationId);
  const lostOne = draft.ids.isOurs(operationId) && !repeated;
  const id = lostOne ? operationId : draft.ids.carried("adopted refund", payment.id, reference);
  const refund = addRefund(draft, payment, { id, origin: "provider", amountMinor });
  // A provider that carried out one request twice has paid back more than was asked for.
  if (repeated) recordReplacement(repeated, refund);
  else if (status !== "failed") {
    setAgainstDebts(draft, refund);
    setAgainstCrossed(draft, refund, at);
  }
  return refund;
}
