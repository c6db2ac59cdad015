import type { BookedPayment } from "../../../simulator-kit/index.ts";
import type { State } from "./state.ts";
import { deducted } from "./views.ts";

export function books({ payments, orders, refunds, disputes }: State): BookedPayment[] {
  return payments
    .all()
    .flatMap(({ id, orderId, amount, surcharge, currency, createdAt, capture, offerId }): BookedPayment[] => {
      if (!capture) return [];
      return [
        {
          reference: id,
          attemptId: orders.require(orderId).receipt,
          amountMinor: amount - surcharge,
          currency,
          paidAt: createdAt,
          ...(offerId && { discountMinor: orders.require(orderId).amount - (amount - surcharge) }),
          feeMinor: capture.fee,
          refunds: refunds.by("payment", id).map((refund) => ({
            reference: refund.id,
            operationId: refund.receipt,
            amountMinor: refund.amount,
            status: refund.status === "processed" ? "succeeded" : refund.status,
          })),
          disputes: disputes.by("payment", id).map((dispute) => ({
            reference: dispute.id,
            amountMinor: dispute.amount,
            withdrawnMinor: deducted(dispute),
            status: dispute.status,
          })),
        },
      ];
    });
}
