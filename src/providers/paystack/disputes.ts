import { sumOf } from "../../money/amounts.ts";
import type { DisputeStatus, SeenDispute, SeenPayment } from "../snapshot.ts";
import { fromWire } from "./amounts.ts";
import type { Dispute, Refund } from "./objects.ts";

const OPEN = ["awaiting-merchant-feedback", "awaiting-bank-feedback", "pending"];

const RESOLUTIONS = new Map<string | null, DisputeStatus>([
  ["merchant-accepted", "lost"],
  // Paystack accepts on the shop's behalf once the deadline passes.
  ["auto-accepted", "lost"],
  ["declined", "won"],
]);

/** Undefined for a status or resolution that we don't know. */
export function disputeStatus({ status, resolution }: Dispute): DisputeStatus | undefined {
  if (status === "resolved") return RESOLUTIONS.get(resolution);
  return OPEN.includes(status) ? "open" : undefined;
}

/** Paystack pays a dispute out as a refund. That outranks the resolution, since `declined` may not be final. */
export function seenDispute(row: Dispute, refunds: Refund[], payment: SeenPayment): SeenDispute {
  const payouts = refunds.filter(({ dispute, status }) => dispute?.id === row.id && status !== "failed");
  const paidOutMinor = sumOf(payouts, ({ amount }) => fromWire(amount, payment.currency));
  const claimedMinor = row.refund_amount ? fromWire(row.refund_amount, payment.currency) : payment.amountMinor;
  const status = paidOutMinor > 0 ? "lost" : (disputeStatus(row) ?? "open");
  const amountMinor = paidOutMinor || claimedMinor;
  return {
    reference: row.id,
    status,
    amountMinor,
    withdrawnMinor: status === "lost" ? amountMinor : 0,
    at: row.createdAt,
    respondBy: row.dueAt,
    reason: row.category,
  };
}

export function disputeOddities(row: Dispute): string[] {
  if (disputeStatus(row)) return [];
  const state = JSON.stringify(`${row.status}, ${row.resolution}`);
  return [`Dispute ${row.id} has the unknown state ${state}. Check it in Paystack's dashboard.`];
}
