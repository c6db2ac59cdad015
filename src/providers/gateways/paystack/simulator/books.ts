import type { BookedPayment } from "../../../simulator-kit/index.ts";
import { type State, scaleOf } from "./state.ts";

const REFUND_STATUSES = {
  pending: "pending",
  processed: "succeeded",
  failed: "failed",
} as const;

const DISPUTE_STATUSES = { "auto-accepted": "lost", declined: "won" } as const;

export function books({ transactions, refunds, disputes }: State): BookedPayment[] {
  return transactions.all().flatMap(({ id, reference, attemptId, currency, requested, fees, paidAt }) => {
    if (paidAt === null) return [];
    const minor = (hundredths: number): number => Math.floor(hundredths / scaleOf(currency));
    return {
      reference,
      attemptId,
      amountMinor: minor(requested),
      currency,
      paidAt,
      feeMinor: minor(fees ?? 0),
      refunds: refunds
        .by("transaction", id)
        .filter(({ disputeId }) => disputeId === null)
        .map((row) => ({
          reference: row.id,
          operationId: row.reference,
          amountMinor: minor(row.amount),
          status: REFUND_STATUSES[row.status],
        })),
      disputes: disputes.by("transaction", id).map((row) => ({
        reference: row.id,
        amountMinor: minor(row.amount),
        withdrawnMinor: row.resolution === "auto-accepted" ? minor(row.amount) : 0,
        status: row.resolution ? DISPUTE_STATUSES[row.resolution] : "open",
      })),
    };
  });
}
