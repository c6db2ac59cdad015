import { debtOf } from "../../core/rules/debts.ts";
import { byId } from "../../core/rules/draft.ts";
import { leftMinor, netMinor, outstandingMinor } from "../../core/rules/sums.ts";
import { surplusMinor } from "../../core/rules/surplus.ts";
import { type Money, sumOf } from "../../platform/money/amounts.ts";
import type { BuyerState } from "../client/index.ts";
import { failedRefunds, type Visit } from "./status.ts";

/** The sum that `{amount}` stands for: the one that the page's headline is about. */
export function headlineAmount(visit: Visit, state: BuyerState): Money {
  const { record, order } = visit;
  if (state === "refund_failed") {
    const owed = failedRefunds(visit);
    const { currency } = byId(record.payments, owed[0]?.paymentId ?? null);
    const alike = owed.filter(({ paymentId }) => byId(record.payments, paymentId).currency === currency);
    return { amountMinor: sumOf(alike, (refund) => debtOf(record, refund).certainMinor), currency };
  }
  const sums: Partial<Record<BuyerState, number>> = {
    paid: Math.min(order.paidMinor, order.dueMinor),
    confirmed: order.amountMinor,
    reserved: order.reservedMinor,
    under_review: netMinor(order) + order.reservedMinor,
    overpaid: surplusMinor(record, order),
    paid_after_cancel: netMinor(order),
    refunding: order.refundingMinor,
    refunded: order.refundedMinor,
    disputed: order.disputedMinor,
    charged_back: order.disputedMinor,
  };
  const amountMinor = sums[state] ?? (outstandingMinor(order) || order.amountMinor);
  // The order's sums leave out a payment in another currency.
  const foreign = record.payments.findLast(({ currency }) => currency !== order.currency);
  if (amountMinor > 0 || !foreign) return { amountMinor, currency: order.currency };
  return { amountMinor: leftMinor(record, foreign) || foreign.amountMinor, currency: foreign.currency };
}
