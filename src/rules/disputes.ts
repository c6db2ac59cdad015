import { describeAmount } from "../money/amounts.ts";
import type { SeenDispute } from "../providers/snapshot.ts";
import type { DisputeRow, PaymentRow } from "./book.ts";
import { type Draft, note, notify } from "./draft.ts";
import { post, postFee } from "./ledger.ts";
import { believes, type Observation, PROVIDER_LAG_MS } from "./snapshots.ts";

export function observeDispute(draft: Draft, payment: PaymentRow, { stamp }: Observation, seen: SeenDispute): void {
  const id = draft.ids.derive("dsp", payment.id, seen.reference);
  const dispute = draft.disputes.find((stored) => stored.id === id) ?? addDispute(draft, payment, id, seen);
  if (stamp <= dispute.stamp) return;
  const inquiry = isInquiry(seen);
  const escalated = dispute.inquiry && !inquiry;
  if (!escalated && !believes(draft, dispute, seen.status)) return;
  // A lagging read may still show the inquiry that a chargeback grew out of.
  if (inquiry && !dispute.inquiry && draft.now - dispute.statusAt < PROVIDER_LAG_MS) return;

  const amountMinor = seen.withdrawnMinor - dispute.withdrawnMinor;
  post(draft, payment, { kind: "dispute", debit: "disputes", credit: "provider", amountMinor, subjectId: id });
  postFee(draft, payment, dispute, seen.fee);
  dispute.stamp = stamp;
  dispute.amountMinor = seen.amountMinor;
  dispute.withdrawnMinor = seen.withdrawnMinor;
  dispute.respondBy = seen.respondBy ?? dispute.respondBy;
  dispute.reason = seen.reason ?? dispute.reason;
  dispute.inquiry = inquiry;
  if (dispute.status === seen.status && !(escalated && seen.status === "open")) return;
  dispute.status = seen.status;
  dispute.statusAt = draft.now;
  note(draft, "dispute", `Dispute ${seen.reference} is now ${seen.status}${escalated ? ", as a chargeback" : ""}.`);
  notify(draft, seen.status === "open" ? "dispute.opened" : `dispute.${seen.status}`, id, ++dispute.changes);
}

/** Whatever the provider calls it, one that has cost money is a chargeback. */
function isInquiry({ inquiry = false, status, withdrawnMinor }: SeenDispute): boolean {
  return inquiry && status !== "lost" && withdrawnMinor === 0;
}

function addDispute(draft: Draft, payment: PaymentRow, id: string, seen: SeenDispute): DisputeRow {
  const { reference, amountMinor } = seen;
  const dispute: DisputeRow = {
    id,
    paymentId: payment.id,
    reference,
    status: "open",
    inquiry: isInquiry(seen),
    amountMinor,
    withdrawnMinor: 0,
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
