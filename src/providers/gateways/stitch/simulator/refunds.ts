import { type Money, sumOf } from "../../../../platform/money/amounts.ts";
import type { Instant } from "../../../../platform/time.ts";
import { type BookedPayment, standingRefunds } from "../../../simulator-kit/index.ts";
import { announceRefund } from "./events.ts";
import { newId, type Progress, type Refund, type State } from "./state.ts";

/** Captured money. */
export interface Payment {
  id: string;
  attemptId: string | null;
  amount: Money;
  paidAt: Instant;
  /** Null for Pay by Bank. */
  chargeId: string | null;
}

/** Takes a request's id or a charge's. */
export function findPayment(state: State, anyId: string): Payment | null {
  const charge = state.charges.get(anyId);
  const request = state.requests.get(charge?.requestId ?? anyId);
  if (!request) {
    if (charge?.status !== "succeeded" || charge.amount.amountMinor === 0) return null;
    return {
      id: anyId,
      attemptId: charge.externalReference,
      amount: charge.amount,
      paidAt: charge.at,
      chargeId: anyId,
    };
  }
  const { id, paid, confirmation, externalReference: attemptId } = request;
  if (!paid || (paid.by === "bank" && confirmation && confirmation.status !== "Received")) return null;
  const chargeId = state.charges.by("request", id)[0]?.id ?? null;
  return { id, attemptId, amount: paid.amount, paidAt: confirmation?.at ?? request.at, chargeId };
}

/** Null if so much is not left. */
export function addRefund(
  state: State,
  payment: Payment,
  facts: Pick<Refund, "amount" | "nonce" | "externalReference">,
): Refund | null {
  const { world, refunds } = state;
  const { amountMinor, currency } = facts.amount;
  const goneMinor = sumOf(standingRefunds(refunds.by("payment", payment.id)), (row) => row.amount.amountMinor);
  const fits = amountMinor > 0 && amountMinor <= payment.amount.amountMinor - goneMinor;
  if (!fits || currency !== payment.amount.currency) return null;
  const refund = refunds.put({
    id: newId(state, payment.chargeId ? "cardrefundtransaction" : "refund"),
    created: world.now(),
    at: world.now(),
    status: world.faults.slowRefunds ? "pending" : "succeeded",
    paymentId: payment.id,
    chargeId: payment.chargeId,
    ...facts,
  });
  announceRefund(state, refund);
  return refund;
}

export function refundByHand(state: State, paymentId: string, amountMinor: number): string | null {
  const payment = findPayment(state, paymentId);
  if (!payment) return null;
  const amount = { ...payment.amount, amountMinor };
  return (
    addRefund(state, payment, { amount, nonce: `dashboard:${state.world.random(24)}`, externalReference: null })?.id ??
    null
  );
}

export function settleRefund(state: State, id: string, status: Progress): void {
  announceRefund(state, state.refunds.update(id, { status, at: state.world.now() }));
}

export function books(state: State): BookedPayment[] {
  const rows = [...state.requests.all(), ...state.charges.all().filter(({ requestId }) => requestId === null)];
  return rows
    .flatMap((row) => findPayment(state, row.id) ?? [])
    .sort((one, other) => one.paidAt - other.paidAt)
    .map(({ id, attemptId, amount, paidAt }) => ({
      ...amount,
      reference: id,
      attemptId,
      paidAt,
      feeMinor: null,
      refunds: state.refunds.by("payment", id).map((refund) => ({
        reference: refund.id,
        operationId: refund.nonce.startsWith("dashboard:") ? null : refund.nonce.replace(/^paidonce-/, ""),
        amountMinor: refund.amount.amountMinor,
        status: refund.status,
      })),
      disputes: [],
    }));
}
