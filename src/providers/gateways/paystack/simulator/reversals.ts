import { refundCanBecome, standingRefunds, totalOf } from "../../../simulator-kit/index.ts";
import { byReference, type Dispute, type Refund, type State, scaleOf, type Transaction } from "./state.ts";
import { disputeView, refundEventView } from "./views.ts";
import { announce } from "./wire.ts";

/** What is neither refunded nor under an open dispute. */
export function refundable(state: State, row: Transaction): number {
  if (row.paidAt === null) return 0;
  const open = state.disputes.by("transaction", row.id).filter(({ resolution }) => resolution === null);
  return row.amount - totalOf([...standingRefunds(state.refunds.by("transaction", row.id)), ...open]);
}

/** Stores the refund, gives its transaction the status that follows, and tells the shop. */
function record(state: State, refund: Refund): Refund {
  state.refunds.put(refund);
  const transaction = state.transactions.require(refund.transactionId);
  const standing = standingRefunds(state.refunds.by("transaction", transaction.id));
  const leastToShow = state.quirks.partialRefundReverses ? 1 : transaction.amount;
  const reversal = standing.every(({ status }) => status === "processed") ? "reversed" : "reversal-pending";
  const status = totalOf(standing) >= leastToShow ? reversal : "success";
  state.transactions.update(transaction.id, { status });
  if (!refund.disputeId || state.quirks.announcesDisputePayouts) {
    announce(state, `refund.${refund.status}`, transaction, refundEventView(state, refund, transaction));
  }
  return refund;
}

/** Gives the refund as it began, which is always pending. */
export function beginRefund(state: State, start: Pick<Refund, "transactionId" | "amount"> & Partial<Refund>): Refund {
  const blank = { id: state.nextId(), disputeId: null, reference: null, merchantNote: null };
  const refund = record(state, { ...blank, status: "pending", createdAt: state.world.now(), ...start });
  if (refund.disputeId || !state.world.faults.slowRefunds) record(state, { ...refund, status: "processed" });
  return refund;
}

export function refundByHand(state: State, reference: string, amountMinor: number): string | null {
  const row = byReference(state, reference);
  if (!row) return null;
  const amount = amountMinor * scaleOf(row.currency);
  if (amount <= 0 || amount > refundable(state, row)) return null;
  return beginRefund(state, { transactionId: row.id, amount }).id;
}

export function settleRefund(state: State, id: string, outcome: "succeeded" | "failed"): void {
  const status = outcome === "succeeded" ? "processed" : outcome;
  const refund = state.refunds.require(id);
  if (refundCanBecome(refund, status)) record(state, { ...refund, status });
}

function recordDispute(state: State, dispute: Dispute, event: string): void {
  state.disputes.put(dispute);
  announce(state, event, state.transactions.require(dispute.transactionId), disputeView(state, dispute));
}

/** The transaction's status gives no sign of an open dispute. */
export function openDispute(state: State, reference: string, amountMinor?: number): string | null {
  const row = byReference(state, reference);
  if (!row) return null;
  const left = refundable(state, row);
  const amount = amountMinor === undefined ? left : amountMinor * scaleOf(row.currency);
  if (amount <= 0 || amount > left) return null;
  const dispute = { id: state.nextId(), transactionId: row.id, amount, resolution: null, createdAt: state.world.now() };
  recordDispute(state, dispute, "charge.dispute.create");
  return dispute.id;
}

/** A lost dispute is paid out as a refund, in the same list as the shop's own. */
export function settleDispute(state: State, id: string, status: "won" | "lost"): void {
  const dispute = state.disputes.require(id);
  if (dispute.resolution) return;
  const { transactionId, amount } = dispute;
  if (status === "lost") beginRefund(state, { transactionId, amount, disputeId: id });
  const resolution = status === "lost" ? "auto-accepted" : "declined";
  recordDispute(state, { ...dispute, resolution }, "charge.dispute.resolve");
}
