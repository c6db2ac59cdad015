import type { BookedPayment } from "../../../simulator-kit/index.ts";
import { refundsOf } from "./reversals.ts";
import type { State } from "./state.ts";
import { feesOf } from "./views.ts";

const REFUND_STATUSES = { Pending: "pending", Refunded: "succeeded", Canceled: "failed" } as const;
const DISPUTE_STATUSES = { PENDING: "open", RESOLVED: "won", LOST: "lost" } as const;

export function books(state: State): BookedPayment[] {
  return state.transactions.all().flatMap((row) => {
    if (row.status !== "SUCCESS") return [];
    const { amountMinor, currency } = row;
    const invoice = state.invoices.require(row.invoiceId);
    const { chargeMinor, taxMinor } = feesOf(invoice, row);
    return {
      reference: row.id,
      attemptId: invoice.externalId,
      amountMinor,
      currency,
      paidAt: row.at,
      feeMinor: chargeMinor + taxMinor,
      refunds: refundsOf(state, row).map((refund) => ({
        reference: refund.id,
        operationId: refund.key,
        amountMinor: refund.amountMinor,
        status: REFUND_STATUSES[refund.status],
      })),
      disputes: state.disputes.by("payment", row.id).map(({ id, status }) => ({
        reference: id,
        amountMinor,
        withdrawnMinor: status === "LOST" ? amountMinor : 0,
        status: DISPUTE_STATUSES[status],
      })),
    };
  });
}
