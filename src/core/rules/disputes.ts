import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import type { DisputeSnapshot, DisputeStatus } from "../../providers/contract/snapshot.ts";
import { byId, type Draft, note, notify } from "./draft.ts";
import { post, postFee } from "./ledger.ts";
import type { DisputeRow, PaymentRow } from "./record.ts";
import { believes, type FetchedSnapshot, PROVIDER_LAG_MS } from "./snapshots.ts";
import { disputedMinor } from "./sums.ts";

type NewDispute = Pick<DisputeSnapshot, "reference" | "amountMinor" | "status" | "withdrawnMinor" | "inquiry">;

export function applyDispute(
  draft: Draft,
  payment: PaymentRow,
  { stamp }: FetchedSnapshot,
  seen: DisputeSnapshot,
): void {
  const id = draft.ids.derive("dsp", payment.id, seen.reference);
  const dispute = matchDispute(draft, payment, seen) ?? addDispute(draft, payment, id, seen);
  dispute.reference = seen.reference;
  if (stamp <= dispute.stamp) return;
  if (seen.unclear !== undefined && dispute.status !== "open") {
    // An outcome, the provider's or a person's, is not undone by an answer that we can't interpret.
    Object.assign(dispute, { stamp, unclear: seen.unclear } satisfies Partial<DisputeRow>);
    return;
  }
  const inquiry = isInquiry(seen);
  const escalated = dispute.inquiry && !inquiry;
  if (!escalated && !believes(draft, dispute, seen.status)) return;
  // A lagging read may still show the inquiry that a chargeback grew out of.
  if (inquiry && !dispute.inquiry && draft.now - dispute.statusAt < PROVIDER_LAG_MS) return;

  setWithdrawn(draft, dispute, seen.withdrawnMinor);
  postFee(draft, payment, dispute, seen.fee);
  dispute.stamp = stamp;
  if (seen.unclear === undefined) dispute.amountMinor = seen.amountMinor;
  dispute.unclear = seen.unclear ?? null;
  dispute.respondBy = seen.respondBy ?? dispute.respondBy;
  dispute.reason = seen.reason ?? dispute.reason;
  dispute.inquiry = inquiry;
  if (dispute.status === seen.status && !(escalated && seen.status === "open")) return;
  setStatus(draft, dispute, seen.status, escalated ? ", as a chargeback" : "");
}

/** A chargeback that a person recorded has its case's id for a reference, until the provider shows it too. */
function matchDispute({ disputes }: Draft, payment: PaymentRow, seen: DisputeSnapshot): DisputeRow | undefined {
  const own = disputes.filter(({ paymentId }) => paymentId === payment.id);
  return (
    own.find(({ reference }) => reference === seen.reference) ??
    own.find(({ reference, amountMinor }) => reference.startsWith("case_") && amountMinor === seen.amountMinor)
  );
}

/** Books money that a person found taken back, where the provider's API shows no dispute. A case does this once. */
export function recordChargeback(draft: Draft, paymentId: string, caseId: string, amountMinor: number): void {
  const payment = byId(draft.payments, paymentId);
  const id = draft.ids.derive("dsp", paymentId, caseId);
  if (draft.disputes.some((stored) => stored.id === id)) return;
  const mostMinor = payment.amountMinor - disputedMinor(draft, payment);
  if (amountMinor > mostMinor) {
    const most = describeAmount(mostMinor, payment.currency);
    throw new PaidonceError("remedy_not_offered", `At most ${most} of this payment can have been charged back.`);
  }
  addDispute(draft, payment, id, { reference: caseId, amountMinor, status: "open", withdrawnMinor: 0 });
  recordDisputeOutcome(draft, id, "lost");
}

/** Records the outcome that a person found, for a dispute whose outcome the provider doesn't give. */
export function recordDisputeOutcome(draft: Draft, disputeId: string, status: "won" | "lost"): void {
  const dispute = byId(draft.disputes, disputeId);
  setWithdrawn(draft, dispute, status === "lost" ? dispute.amountMinor : 0);
  if (status === "lost") dispute.inquiry = false;
  if (dispute.status !== status) setStatus(draft, dispute, status, `, as ${draft.cause.actor} found`);
}

function setWithdrawn(draft: Draft, dispute: DisputeRow, withdrawnMinor: number): void {
  const amountMinor = withdrawnMinor - dispute.withdrawnMinor;
  const payment = byId(draft.payments, dispute.paymentId);
  post(draft, payment, { kind: "dispute", debit: "disputes", credit: "provider", amountMinor, subjectId: dispute.id });
  dispute.withdrawnMinor = withdrawnMinor;
}

function setStatus(draft: Draft, dispute: DisputeRow, status: DisputeStatus, how: string): void {
  dispute.status = status;
  dispute.statusAt = draft.now;
  note(draft, "dispute", `Dispute ${dispute.reference} is now ${status}${how}.`);
  notify(draft, status === "open" ? "dispute.opened" : `dispute.${status}`, dispute.id, ++dispute.changes);
}

/** Whatever the provider calls it, one that has cost money is a chargeback. */
function isInquiry({ inquiry = false, status, withdrawnMinor }: NewDispute): boolean {
  return inquiry && status !== "lost" && withdrawnMinor === 0;
}

function addDispute(draft: Draft, payment: PaymentRow, id: string, seen: NewDispute): DisputeRow {
  const { reference, amountMinor } = seen;
  const dispute: DisputeRow = {
    id,
    paymentId: payment.id,
    reference,
    status: "open",
    inquiry: isInquiry(seen),
    amountMinor,
    withdrawnMinor: 0,
    unclear: null,
    feeMinor: null,
    feeCurrency: null,
    reason: null,
    respondBy: null,
    changes: 0,
    stamp: 0,
    createdAt: draft.now,
    statusAt: draft.now,
  };
  draft.disputes.push(dispute);
  const what = dispute.inquiry ? "The buyer's bank asked about" : "The buyer disputed";
  note(draft, "dispute", `${what} ${describeAmount(amountMinor, payment.currency)} (${reference}).`);
  notify(draft, "dispute.opened", id);
  return dispute;
}
