import type { BookedPayment } from "../../../simulators/index.ts";
import type { Account } from "./account.ts";
import { DISPUTE_FEE, toMinor } from "./amounts.ts";
import { attemptOfIntent } from "./events.ts";

/** A payment goes by its intent's id. Its fee counts from the capture, even while the API doesn't show it yet. */
export function books(account: Account): BookedPayment[] {
  return account.charges.all().flatMap((charge) => {
    if (!charge.unseen) return [];
    const minor = (amount: number): number => toMinor(amount, charge.currency);
    const disputes = account.disputes.by("charge", charge.id);
    return {
      reference: charge.payment_intent,
      attemptId: attemptOfIntent(account, account.intents.require(charge.payment_intent)),
      amountMinor: minor(charge.amount_captured),
      currency: charge.currency.toUpperCase(),
      paidAt: charge.unseen.capturedAt,
      feeMinor: minor(charge.unseen.fee + disputes.length * DISPUTE_FEE),
      refunds: account.refunds.by("charge", charge.id).map(({ id, metadata, amount, status }) => ({
        reference: id,
        operationId: metadata.operation_id ?? null,
        amountMinor: minor(amount),
        status,
      })),
      disputes: disputes.map(({ id, amount, status }) => ({
        reference: id,
        amountMinor: minor(amount),
        withdrawnMinor: status === "won" ? 0 : minor(amount),
        status: status === "needs_response" ? "open" : status,
      })),
    };
  });
}
