import { DAY } from "../../../../platform/time.ts";
import { refundCanBecome } from "../../../simulator-kit/index.ts";
import { type Dispute, newEntity, type Payment, type Refund, type State } from "./state.ts";
import { disputeView, refundView } from "./views.ts";
import { announce } from "./wire.ts";

const REFUNDABLE_MS = 183 * DAY;

/** Razorpay's words for why it won't refund this, or null. */
export function refundObstacle({ world }: State, payment: Payment, amount: number): string | null {
  if (payment.status === "refunded") return "The payment has been fully refunded already.";
  if (payment.status !== "captured") return "The payment status should be captured for action to be taken.";
  if (amount > payment.amount - payment.refunded) return "The refund amount provided is greater than amount captured.";
  if (amount < (payment.currency === "INR" ? 100 : 1)) return "The amount must be at least INR 1.00.";
  const tooOld = world.now() - payment.createdAt > REFUNDABLE_MS;
  return tooOld ? "Refund is not supported by the bank because the payment is more than 6 months old." : null;
}

function changeRefunded(state: State, paymentId: string, change: number): Payment {
  const payment = state.payments.require(paymentId);
  const refunded = payment.refunded + change;
  const whole = refunded >= payment.amount || !payment.capture;
  return state.payments.update(paymentId, { refunded, status: whole ? "refunded" : "captured" });
}

export function addRefund(state: State, payment: Payment, facts: Pick<Refund, "amount"> & Partial<Refund>): Refund {
  const refund = state.refunds.put({
    ...newEntity(state, "rfnd"),
    paymentId: payment.id,
    currency: payment.currency,
    receipt: null,
    notes: {},
    status: state.world.faults.slowRefunds ? "pending" : "processed",
    ...facts,
  });
  const after = changeRefunded(state, payment.id, refund.amount);
  announce(state, "refund.created", after, { refund: refundView(refund) });
  if (refund.status === "processed") announce(state, "refund.processed", after, { refund: refundView(refund) });
  return refund;
}

export function refundByHand(state: State, paymentId: string, amount: number): string | null {
  const payment = state.payments.require(paymentId);
  return refundObstacle(state, payment, amount) ? null : addRefund(state, payment, { amount }).id;
}

export function settleRefund(state: State, id: string, outcome: "succeeded" | "failed"): void {
  const status = outcome === "succeeded" ? "processed" : outcome;
  const before = state.refunds.require(id);
  if (!refundCanBecome(before, status)) return;
  const payment = changeRefunded(state, before.paymentId, status === "failed" ? -before.amount : 0);
  announce(state, `refund.${status}`, payment, { refund: refundView(state.refunds.update(id, { status })) });
}

export function openDispute(state: State, paymentId: string, amount?: number): string | null {
  const payment = state.payments.require(paymentId);
  if (!payment.capture) return null;
  const facts = { paymentId, amount: amount ?? payment.amount, currency: payment.currency };
  const dispute = state.disputes.put({ ...newEntity(state, "disp"), ...facts, status: "open" });
  announce(state, "payment.dispute.created", payment, { dispute: disputeView(dispute) });
  return dispute.id;
}

export function settleDispute(state: State, id: string, status: Dispute["status"]): void {
  const dispute = state.disputes.update(id, { status });
  announce(state, `payment.dispute.${status}`, state.payments.require(dispute.paymentId), {
    dispute: disputeView(dispute),
  });
}
