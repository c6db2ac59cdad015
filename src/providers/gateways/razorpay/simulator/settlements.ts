import { HOUR, isoTime } from "../../../../platform/time.ts";
import {
  type BookedLine,
  type BookedPayout,
  movementsOf,
  type PayoutPolicy,
  unixSeconds,
} from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import type { State } from "./state.ts";
import { collectionView, head } from "./views.ts";

const INDIA_OFFSET_MS = 5.5 * HOUR;

/** A payout with a fee, or in parts, is an instant settlement. */
export function payoutPolicy(state: State): PayoutPolicy {
  const { world, payments } = state;
  return {
    reference: ({ feeMinor, parts }) => `${feeMinor > 0 || parts > 1 ? "setlod" : "setl"}_${world.random(14)}`,
    bankReference: () => `0${String(Number.parseInt(world.random(9), 16)).padStart(11, "0")}`,
    // A fee that the buyer paid on top came into the balance too.
    movements: () =>
      movementsOf(books(state).map((paid) => ({ ...paid, amountMinor: payments.require(paid.reference).amount }))),
  };
}

export function isInstant({ id }: BookedPayout): boolean {
  return id.startsWith("setlod_");
}

export function settlementView(payout: BookedPayout): object {
  const { amountMinor: amount, currency, credits } = payout;
  const status = payout.status === "paid" ? "processed" : "failed";
  const utr = credits[0]?.bankReference;
  return {
    ...head(payout, "settlement"),
    amount,
    ...(currency !== "INR" && { currency }),
    status,
    fees: 0,
    tax: 0,
    utr,
  };
}

export function instantSettlementView(payout: BookedPayout, withTransfers: boolean): object {
  const { id, amountMinor, feeMinor, currency, createdAt } = payout;
  const status = payout.status === "paid" ? "processed" : "reversed";
  const transfers = payout.credits.map((credit, index) => ({
    ...head({ id: id.replace("setlod_", `setlodp_${index}`), createdAt }, "settlement.ondemand_payout"),
    amount_settled: status === "processed" ? credit.amountMinor : 0,
    utr: credit.bankReference,
    status,
  }));
  return {
    ...head(payout, "settlement.ondemand"),
    amount_requested: amountMinor + feeMinor,
    amount_settled: status === "processed" ? amountMinor : 0,
    amount_pending: 0,
    amount_reversed: status === "processed" ? 0 : amountMinor + feeMinor,
    fees: feeMinor,
    currency,
    status,
    ...(withTransfers && { ondemand_payouts: collectionView(transfers) }),
  };
}

/** The rows of all settlements whose date in India starts with `date`. */
export function reconRows(state: State, date: string): object[] {
  return state.world.payouts.lagged
    .all()
    .filter((payout) => payout.status === "paid" && !isInstant(payout))
    .filter(({ createdAt }) => isoTime(createdAt + INDIA_OFFSET_MS).startsWith(date))
    .flatMap((payout) => payout.lines.map((line) => reconRow(state, payout, line)));
}

function reconRow({ payments }: State, payout: BookedPayout, line: BookedLine): object {
  const { kind, reference, amountMinor, feeMinor } = line;
  const isAdjustment = kind !== "payment" && kind !== "refund";
  const payment = kind === "payment" ? payments.require(reference) : undefined;
  return {
    entity_id: isAdjustment ? `adj_${reference.replaceAll("_", "")}` : reference,
    type: isAdjustment ? "adjustment" : kind,
    debit: Math.max(feeMinor - amountMinor, 0),
    credit: Math.max(amountMinor - feeMinor, 0),
    amount: Math.abs(amountMinor),
    currency: line.currency,
    fee: feeMinor,
    tax: payment?.capture?.tax ?? 0,
    settled: true,
    created_at: unixSeconds(line.at),
    settled_at: unixSeconds(payout.createdAt),
    settlement_id: payout.id,
    settlement_utr: isAdjustment ? null : payout.credits[0]?.bankReference,
    payment_id: kind === "refund" ? line.paymentReference : null,
    order_id: payment?.orderId ?? null,
    dispute_id: kind === "dispute" ? reference : null,
  };
}
