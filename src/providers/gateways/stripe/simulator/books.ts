import { sumOf } from "../../../../platform/money/amounts.ts";
import type { BookedPayment } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { toMinor } from "./amounts.ts";
import { isInquiry } from "./disputes.ts";
import { attemptOfIntent } from "./events.ts";
import { refundsOf } from "./refunds.ts";

const DISPUTE_STATUSES = {
  warning_needs_response: "open",
  needs_response: "open",
  warning_closed: "won",
  won: "won",
  lost: "lost",
} as const;

/** A payment goes by its intent's id. Its fee counts from the capture, even while the API doesn't show it yet. */
export function books(account: Account): BookedPayment[] {
  return account.charges.all().flatMap((charge) => {
    if (!charge.unseen) return [];
    const minor = (amount: number): number => toMinor(amount, charge.currency);
    const disputes = account.disputes.by("charge", charge.id);
    const lines = disputes.flatMap(({ balance_transactions }) => balance_transactions);
    return {
      reference: charge.payment_intent,
      attemptId: attemptOfIntent(account, account.intents.require(charge.payment_intent)),
      amountMinor: minor(charge.amount_captured),
      currency: charge.currency.toUpperCase(),
      paidAt: charge.unseen.capturedAt,
      feeMinor: minor(
        charge.unseen.fee + sumOf(lines, ({ currency, fee }) => (currency === charge.currency ? fee : 0)),
      ),
      refunds: refundsOf(account, charge).map(({ id, metadata, amount, status }) => ({
        reference: id,
        operationId: metadata.operation_id ?? null,
        amountMinor: minor(amount),
        status,
      })),
      disputes: disputes.map(({ id, amount, status }) => ({
        reference: id,
        amountMinor: minor(amount),
        withdrawnMinor: status === "won" || isInquiry(status) ? 0 : minor(amount),
        status: DISPUTE_STATUSES[status],
        ...(isInquiry(status) && { inquiry: true }),
      })),
    };
  });
}
