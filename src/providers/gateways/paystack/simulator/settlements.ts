import { sumOf } from "../../../../platform/money/amounts.ts";
import { DAY, isoTime } from "../../../../platform/time.ts";
import { type BookedPayout, movementsOf, type PayoutPolicy } from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import { byReference, type State, scaleOf, type Transaction } from "./state.ts";
import { numericId } from "./wire.ts";

export function payoutPolicy(state: State): PayoutPolicy {
  // A fee that the buyer paid on top came into the balance too.
  const chargedMinor = (reference: string): number => {
    const { amount = 0, currency = "" } = byReference(state, reference) ?? {};
    return Math.floor(amount / scaleOf(currency));
  };
  return {
    reference: state.nextId,
    bankReference: (id) => `PSTK_${id}`,
    movements: () => movementsOf(books(state).map((paid) => ({ ...paid, amountMinor: chargedMinor(paid.reference) }))),
  };
}

export function settledTransactions(state: State, { lines }: BookedPayout): Transaction[] {
  return lines.flatMap(({ kind, reference }) => (kind === "payment" && byReference(state, reference)) || []);
}

/** Refunds, chargebacks and all else show only as the gap between `total_amount` and `effective_amount`. */
export function settlementView(state: State, payout: BookedPayout): object {
  const { currency, createdAt } = payout;
  const settled = settledTransactions(state, payout);
  const [processed, fees] = [sumOf(settled, (row) => row.amount), sumOf(settled, (row) => row.fees ?? 0)];
  return {
    id: numericId(payout.id),
    domain: state.world.mode,
    status: payout.status === "paid" ? "success" : "failed",
    currency,
    total_processed: processed,
    total_fees: fees,
    total_amount: processed - fees,
    effective_amount: payout.amountMinor * scaleOf(currency),
    deductions: null,
    settlement_date: isoTime(createdAt - (createdAt % DAY)),
    settled_by: null,
    createdAt: isoTime(createdAt),
    updatedAt: isoTime(payout.failedAt ?? createdAt),
  };
}
