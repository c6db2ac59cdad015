import { sumOf } from "../../../platform/money/amounts.ts";
import type { DisputeSnapshot, DisputeStatus, PaymentSnapshot } from "../../contract/snapshot.ts";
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
  if (status === "resolved" || status === "archived") return RESOLUTIONS.get(resolution);
  return OPEN.includes(status) ? "open" : undefined;
}

/** Paystack pays a dispute out as a refund. That outranks the resolution, since `declined` may not be final. */
export function disputeSnapshot(row: Dispute, refunds: Refund[], payment: PaymentSnapshot): DisputeSnapshot {
  const payouts = refunds.filter(({ dispute, status }) => dispute?.id === row.id && status !== "failed");
  const paidOutMinor = sumOf(payouts, ({ amount }) => fromWire(amount, payment.currency));
  const claimedMinor = row.refund_amount ? fromWire(row.refund_amount, payment.currency) : payment.amountMinor;
  const known = paidOutMinor > 0 ? "lost" : disputeStatus(row);
  // An archived dispute is over, whatever ended it, and a loss would have left a payout.
  const status = known ?? (row.status === "archived" ? "won" : "open");
  const amountMinor = paidOutMinor || claimedMinor;
  return {
    reference: row.id,
    status,
    unclear: known ? undefined : unclear(row),
    amountMinor,
    withdrawnMinor: status === "lost" ? amountMinor : 0,
    at: row.createdAt ?? row.created_at,
    respondBy: row.dueAt,
    reason: row.category,
  };
}

function unclear({ id, status, resolution }: Dispute): string {
  const what =
    status === "archived"
      ? `Paystack has archived dispute ${id} with no outcome, and shows no money paid out for it.`
      : `Dispute ${id} has the unknown state ${JSON.stringify(`${status}, ${resolution}`)}.`;
  return `${what} Check it in Paystack's dashboard.`;
}
