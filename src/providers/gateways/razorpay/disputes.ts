import type { Instant } from "../../../platform/time.ts";
import type { DisputeSnapshot, DisputeStatus } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import * as objects from "./objects.ts";
import { unknownStatus } from "./snapshots.ts";

/** Undefined for a status that we don't know. */
export function disputeStatus({ status, amount_deducted }: objects.Dispute): DisputeStatus | undefined {
  if (status === "won" || status === "lost") return status;
  // It closes on evidence or on a refund, and the refund is counted as a refund.
  if (status === "closed") return amount_deducted > 0 ? "lost" : "won";
  return status === "open" || status === "under_review" ? "open" : undefined;
}

export function disputeSnapshot(dispute: objects.Dispute, payment: objects.Payment): DisputeSnapshot {
  // A sum in another currency can't be compared with the payment, so all of the payment is taken to be at stake.
  const inPaymentCurrency = (amount: number): number =>
    dispute.currency === payment.currency || amount === 0 ? amount : payment.amount;
  return {
    reference: dispute.id,
    status: disputeStatus(dispute) ?? "open",
    ...(!disputeStatus(dispute) && { unclear: unknownStatus(dispute) }),
    // A fraud report and a request for records both come before any chargeback.
    inquiry: dispute.phase === "fraud" || dispute.phase === "retrieval",
    amountMinor: inPaymentCurrency(dispute.amount),
    withdrawnMinor: inPaymentCurrency(dispute.amount_deducted),
    at: dispute.created_at,
    respondBy: dispute.respond_by,
    reason: dispute.reason_code,
  };
}

/** The list has no documented filter or order, so reading stops only at a newest-first page that passes `since`. */
export async function* disputesSince(api: Api, since: Instant): AsyncGenerator<objects.Dispute[]> {
  for await (const page of api.pages("/disputes", {}, objects.dispute)) {
    yield page;
    const times = page.map(({ created_at }) => created_at);
    const [first = since, last = since] = [times[0], times.at(-1)];
    if (last < first && last < since && times.every((at, index) => at <= (times[index - 1] ?? at))) return;
  }
}
