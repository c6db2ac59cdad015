import { sumOf } from "../../money/amounts.ts";
import type { DisputeStatus, SeenDispute } from "../snapshot.ts";
import { exactMoney, fromStripeAmount } from "./amounts.ts";
import { type Dispute, instantOf } from "./objects.ts";

const DISPUTE_STATUSES = new Map<unknown, DisputeStatus>([
  ["warning_needs_response", "open"],
  ["warning_under_review", "open"],
  ["needs_response", "open"],
  ["under_review", "open"],
  ["appeal_needs_response", "open"],
  ["appeal_under_review", "open"],
  ["warning_closed", "won"],
  ["won", "won"],
  ["lost", "lost"],
]);

/** Undefined where the status alone doesn't tell. */
export function disputeStatus(status: string | null | undefined): DisputeStatus | undefined {
  return DISPUTE_STATUSES.get(status);
}

export function isKnownDisputeStatus(status: string): boolean {
  return status === "prevented" || DISPUTE_STATUSES.has(status);
}

/** On Stripe's scale, in the payment's currency. */
function withdrawnAmount({ amount, status, balance_transactions: moves }: Dispute, currency: string): number {
  if (!moves) return /^(warning_|won$|prevented$)/.test(status) ? 0 : amount;
  if (moves.every((move) => move.currency === currency.toLowerCase())) {
    return Math.max(0, -sumOf(moves, (move) => move.amount ?? 0));
  }
  // Converted sums go out and come back at different rates, so only their directions can be compared.
  return sumOf(moves, (move) => Math.sign(move.amount ?? 0)) < 0 ? amount : 0;
}

export function seenDispute(found: Dispute, paymentCurrency: string): SeenDispute {
  const currency = found.currency ?? paymentCurrency;
  const withdrawnMinor = fromStripeAmount(withdrawnAmount(found, currency), currency).amountMinor;
  const moves = found.balance_transactions ?? [];
  const feeCurrency = moves[0]?.currency;
  const fee = sumOf(moves, (move) => move.fee ?? 0);
  // A chargeback is prevented either by deterring the buyer or by giving the money back.
  const prevented = withdrawnMinor > 0 ? "lost" : "won";
  return {
    reference: found.id,
    status: found.status === "prevented" ? prevented : (disputeStatus(found.status) ?? "open"),
    amountMinor: fromStripeAmount(found.amount, currency).amountMinor,
    withdrawnMinor,
    fee: feeCurrency ? exactMoney(fee, feeCurrency) : null,
    at: instantOf(found.created),
    respondBy: instantOf(found.evidence_details?.due_by),
    reason: found.reason ?? null,
  };
}
