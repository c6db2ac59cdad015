import type { PayoutPolicy } from "../../../simulator-kit/index.ts";
import { addLine } from "./payments.ts";
import { type Line, nextId, type State } from "./state.ts";

/** Payouts, their returns and every adjustment are lines of the wallet. */
export function payoutPolicy(state: State): PayoutPolicy {
  const add = (type: Line["type"], paymentId: string, cents: number, feeCents: number): void => {
    const id = type === "PAYOUT_REVERSAL" ? nextId(state) : paymentId;
    addLine(state, { id, type, paymentId, sale: { attemptId: null, cents, fields: {} }, cents, feeCents });
  };
  return {
    reference: () => nextId(state),
    bankReference: () => "PAYFAST",
    changed({ id, status, amountMinor, feeMinor, shortMinor }) {
      const sign = status === "paid" ? -1 : 1;
      state.balanceCents += sign * shortMinor;
      add(status === "paid" ? "PAYOUT" : "PAYOUT_REVERSAL", id, sign * amountMinor, sign * feeMinor);
    },
    adjusted: ({ amountMinor }) => add(amountMinor > 0 ? "TOPUP" : "FUNDS_SENT", nextId(state), amountMinor, 0),
  };
}
