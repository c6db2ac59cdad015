import { describeAmount } from "../money/amounts.ts";
import type { SeenDispute } from "../providers/snapshot.ts";
import type { DisputeRow, PaymentRow } from "./book.ts";
import { type Draft, note, notify } from "./draft.ts";
import { post, postFee } from "./ledger.ts";
import { believes, type Observation } from "./snapshots.ts";

export function observeDispute(draft: Draft, payment: PaymentRow, { stamp }: Observation, seen: SeenDispute): void {
  const id = draft.ids.derive("dsp", payment.id, seen.reference);
  const dispute = draft.disputes.find((stored) => stored.id === id) ?? addDispute(draft, payment, id, seen);
  if (stamp <= dispute.stamp || !believes(draft, dispute, seen.status)) return;

  const amountMinor = seen.withdrawnMinor - dispute.withdrawnMinor;
  post(draft, payment, { kind: "dispute", debit: "disputes", credit: "provider", amountMinor, subjectId: id });
  postFee(draft, payment, dispute, seen.fee);
  dispute.stamp = stamp;
  dispute.amountMinor = seen.amountMinor;
  dispute.withdrawnMinor = seen.withdrawnMinor;
  dispute.respondBy = seen.respondBy ?? dispute.respondBy;
  dispute.reason = seen.reason ?? dispute.reason;
  if (dispute.status === seen.status) return;
  dispute.status = seen.status;
  dispute.statusAt = draft.now;
  note(draft, "dispute", `Dispute ${seen.reference} is now ${seen.status}.`);
  notify(draft, seen.status === "open" ? "dispute.opened" : `dispute.${seen.status}`, id, ++dispute.changes);
}

function addDispute(
  draft: Draft,
  payment: PaymentRow,
  id: string,
  { reference, amountMinor }: SeenDispute,
): DisputeRow {
  const dispute: DisputeRow = {
    id,
    paymentId: payment.id,
    reference,
    status: "open",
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
  note(draft, "dispute", `The buyer disputed ${describeAmount(amountMinor, payment.currency)} (${reference}).`);
  notify(draft, "dispute.opened", id);
  return dispute;
}
