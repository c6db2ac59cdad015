import type { BuyerState } from "../client/index.ts";
import { type Money, sumOf } from "../money/amounts.ts";
import { owedMinor } from "../rules/debts.ts";
import { byId } from "../rules/draft.ts";
import { leftMinor, netMinor, outstandingMinor } from "../rules/sums.ts";
import { surplusMinor } from "../rules/surplus.ts";
import type { Visit } from "./status.ts";

/** The sum that `{amount}` stands for: the one that the page's headline is about. */
export function amountSpokenOf({ book, order }: Visit, state: BuyerState): Money {
  if (state === "refund_failed") {
    const owed = book.refunds.filter((refund) => owedMinor(book, refund) > 0);
    const { currency } = byId(book.payments, owed[0]?.paymentId ?? null);
    const alike = owed.filter(({ paymentId }) => byId(book.payments, paymentId).currency === currency);
    return { amountMinor: sumOf(alike, (refund) => owedMinor(book, refund)), currency };
  }
  const sums: Partial<Record<BuyerState, number>> = {
    paid: Math.min(order.paidMinor, order.dueMinor),
    confirmed: order.amountMinor,
    reserved: order.reservedMinor,
    under_review: netMinor(order) + order.reservedMinor,
    overpaid: surplusMinor(book, order),
    paid_after_cancel: netMinor(order),
    refunding: order.refundingMinor,
    refunded: order.refundedMinor,
    disputed: order.disputedMinor,
    charged_back: order.disputedMinor,
  };
  const amountMinor = sums[state] ?? (outstandingMinor(order) || order.amountMinor);
  // The order's sums leave out a payment in another currency.
  const foreign = book.payments.findLast(({ currency }) => currency !== order.currency);
  if (amountMinor > 0 || !foreign) return { amountMinor, currency: order.currency };
  return { amountMinor: leftMinor(book, foreign) || foreign.amountMinor, currency: foreign.currency };
}
