import { Refused, refundCanBecome, standingRefunds, totalOf } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import { fromMinor, requireStep } from "./amounts.ts";
import { post } from "./balance.ts";
import { invalid } from "./errors.ts";
import { announce } from "./events.ts";
import type { Charge, Metadata, Refund } from "./records.ts";

interface RefundTerms {
  amount?: number | undefined;
  metadata?: Metadata | undefined;
  reason?: string | undefined;
}

export function capturedCharge(account: Account, intentId: string): Charge | undefined {
  return account.charges.by("payment_intent", intentId).find(({ captured }) => captured);
}

/** The refunds that gave captured money back, or tried to. */
export function refundsOf(account: Account, charge: Charge): Refund[] {
  return account.refunds.by("charge", charge.id).filter(({ unseen }) => !unseen?.release);
}

export function unrefunded(account: Account, charge: Charge): number {
  return charge.amount_captured - totalOf(standingRefunds(refundsOf(account, charge)));
}

export function listRelease(account: Account, charge: Charge, amount: number, feeReturned: number): void {
  const start = { ...stamp(account, "refund", "re"), currency: charge.currency };
  const movement = {
    type: "refund",
    reporting_category: "partial_capture_reversal",
    amount: -amount,
    fee: -feeReturned,
  };
  const refund = account.refunds.put({
    ...start,
    amount,
    balance_transaction: post(account, start, movement).id,
    charge: charge.id,
    destination_details: { card: { type: "reversal" }, type: "card" },
    metadata: {},
    payment_intent: charge.payment_intent,
    reason: null,
    status: "succeeded",
    unseen: { release: true },
  });
  announce(account, "refund.created", refund);
  addRefunded(account, charge.id, amount);
}

export function newRefund(account: Account, charge: Charge, terms: RefundTerms): Refund {
  const left = unrefunded(account, charge);
  const { amount = left, metadata = {}, reason = null } = terms;
  if (!charge.captured) throw invalid(`Charge ${charge.id} has not been captured, so there is nothing to refund.`);
  if (left === 0) throw invalid(`Charge ${charge.id} has already been refunded.`, { code: "charge_already_refunded" });
  if (account.disputes.by("charge", charge.id).some((dispute) => !dispute.is_charge_refundable)) {
    throw invalid(`Charge ${charge.id} has been charged back; cannot issue a refund.`, { code: "charge_disputed" });
  }
  if (amount > left) {
    throw invalid(`Refund amount (${amount}) is greater than unrefunded amount on charge (${left}).`, {
      param: "amount",
    });
  }
  requireStep(amount, charge.currency, "amount");

  const start = { ...stamp(account, "refund", "re"), currency: charge.currency };
  const type = charge.payment_method_details.card ? "refund" : "payment_refund";
  const refund = account.refunds.put({
    ...start,
    amount,
    balance_transaction: post(account, start, { type, reporting_category: "refund", amount: -amount }).id,
    charge: charge.id,
    destination_details: { card: { reference_status: "pending", type: "refund" }, type: "card" },
    metadata,
    payment_intent: charge.payment_intent,
    reason,
    ...(account.world.faults.slowRefunds
      ? { status: "pending", pending_reason: "processing" }
      : { status: "succeeded" }),
  });
  announce(account, "refund.created", refund);
  announce(account, "charge.refunded", addRefunded(account, charge.id, amount));
  return refund;
}

function addRefunded(account: Account, chargeId: string, amount: number): Charge {
  const charge = account.charges.require(chargeId);
  const amount_refunded = charge.amount_refunded + amount;
  return account.charges.update(chargeId, { amount_refunded, refunded: unrefunded(account, charge) === 0 });
}

export function refundFromDashboard(account: Account, intentId: string, amountMinor: number): string | null {
  const charge = capturedCharge(account, intentId);
  const amount = charge && fromMinor(amountMinor, charge.currency);
  if (!charge || !amount || amount < 0) return null;
  try {
    return newRefund(account, charge, { amount }).id;
  } catch (error) {
    if (error instanceof Refused) return null;
    throw error;
  }
}

export function settleRefund(account: Account, id: string, status: "succeeded" | "failed"): void {
  const before = account.refunds.require(id);
  if (!refundCanBecome(before, status)) return;
  const change: Partial<Refund> = { status, pending_reason: undefined };
  if (status === "failed") {
    const movement = { type: "refund_failure", reporting_category: "refund_failure", amount: before.amount };
    change.failure_balance_transaction = post(account, before, movement).id;
    change.failure_reason = "expired_or_canceled_card";
  }
  const refund = account.refunds.update(id, change);
  if (status === "failed") addRefunded(account, before.charge, -before.amount);
  announce(account, "refund.updated", refund);
  if (status === "failed") announce(account, "refund.failed", refund);
}
