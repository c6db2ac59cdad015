import { type Money, sumOf } from "../../../platform/money/amounts.ts";
import { clamp } from "../../../platform/time.ts";
import type { DisputeSnapshot, DisputeStatus } from "../../contract/snapshot.ts";
import { exactMoney, fromStripeAmount } from "./amounts.ts";
import { type Dispute, instantOf, unknownStatus } from "./objects.ts";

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

function isKnownDisputeStatus(status: string): boolean {
  return status === "prevented" || DISPUTE_STATUSES.has(status);
}

/** A line this much smaller than the withdrawal only corrects its conversion. */
const CORRECTION_SHARE_MAX = 0.05;

/** How much of a dispute is withdrawn, from 0 to 1, where its lines are in another currency than the payment. */
function withdrawnShare(status: string, amounts: number[]): number {
  const taken = -Math.min(0, ...amounts);
  if (taken === 0) return 0;
  const moves = amounts.filter((amount) => Math.abs(amount) > taken * CORRECTION_SHARE_MAX);
  // The money comes back at another day's rate, so the lines of a win don't add up to nothing.
  if (status === "won" && moves.some((amount) => amount > 0)) return 0;
  const share = -sumOf(moves, (amount) => amount) / taken;
  return share < CORRECTION_SHARE_MAX ? 0 : clamp(share, 0, 1);
}

function withdrawnMinorOf({ status, balance_transactions: lines }: Dispute, { amountMinor, currency }: Money): number {
  if (!lines) return /^(warning_|won$|prevented$)/.test(status) ? 0 : amountMinor;
  const amounts = lines.map((line) => line.amount ?? 0);
  if (lines.some((line) => line.currency !== currency.toLowerCase())) {
    return Math.round(amountMinor * withdrawnShare(status, amounts));
  }
  return fromStripeAmount(Math.max(0, -sumOf(amounts, (amount) => amount)), currency).amountMinor;
}

export function disputeSnapshot(found: Dispute, payment: Money): DisputeSnapshot {
  const currency = found.currency?.toUpperCase() ?? payment.currency;
  // A sum in another currency can't be compared with the payment, so all of the payment is taken to be at stake.
  const disputed = currency === payment.currency ? fromStripeAmount(found.amount, currency) : payment;
  const withdrawnMinor = withdrawnMinorOf(found, disputed);
  const moves = found.balance_transactions ?? [];
  const feeCurrency = moves[0]?.currency;
  const fee = sumOf(moves, (move) => move.fee ?? 0);
  // A chargeback is prevented either by deterring the buyer or by giving the money back.
  const prevented = withdrawnMinor > 0 ? "lost" : "won";
  return {
    reference: found.id,
    status: found.status === "prevented" ? prevented : (disputeStatus(found.status) ?? "open"),
    ...(!isKnownDisputeStatus(found.status) && { unclear: unknownStatus(found) }),
    inquiry: found.status.startsWith("warning_"),
    amountMinor: disputed.amountMinor,
    withdrawnMinor,
    fee: feeCurrency ? exactMoney(fee, feeCurrency) : null,
    at: instantOf(found.created),
    respondBy: instantOf(found.evidence_details?.due_by),
    reason: found.reason ?? null,
  };
}
