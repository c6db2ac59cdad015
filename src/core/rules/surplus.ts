import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import { predatesAmendment } from "./amended.ts";
import { debtOf, replacedBy } from "./debts.ts";
import { type AccountFacts, type Draft, note } from "./draft.ts";
import type { DisputeRow, OrderRecord, OrderRow, PaymentRow, RefundRow } from "./record.ts";
import { requestRefund } from "./refunds.ts";
import { countedPayments, leftMinor, netMinor, takesMoney, totalUp } from "./sums.ts";

/**
 * What came beyond the order's need, and has neither gone back since nor become a failed refund's debt.
 * Earlier refunds were for something else, as are those that say so, and the replacements of either.
 */
export function surplusMinor(record: OrderRecord, order: OrderRow): number {
  const payments = countedPayments(record, order);
  const first = payments.find((payment) => payment.surplusMinor > 0);
  if (!first) return 0;
  const isSince = ({ id, paymentId, createdAt }: RefundRow | DisputeRow): boolean =>
    createdAt >= first.recordedAt && payments.some((each) => each.id === paymentId) && !predatesAmendment(order, id);
  const unrelatedMinor = (refund: RefundRow): number => {
    if (!isSince(refund) || refund.purpose === "other") return refund.amountMinor;
    return sumOf(replacedBy(record, refund), ([original, { named, amountMinor }]) =>
      named || original.status === "failed" ? Math.min(amountMinor, unrelatedMinor(original)) : 0,
    );
  };
  const refundedMinor = sumOf(record.refunds, (refund) => {
    const countedMinor = refund.status === "failed" ? debtOf(record, refund).certainMinor : refund.amountMinor;
    return Math.max(countedMinor - unrelatedMinor(refund), 0);
  });
  const disputedMinor = sumOf(record.disputes.filter(takesMoney).filter(isSince), (dispute) => dispute.amountMinor);
  const cameMinor = sumOf(payments, (payment) => payment.surplusMinor);
  return Math.min(cameMinor - order.creditedMinor - refundedMinor - disputedMinor, netMinor(order));
}

/** What has been taken off the surplus for refunds that did not say whether they were for it. */
export function assumedReturnedMinor({ order, payments, refunds }: OrderRecord): number {
  const sinceAt = payments.find((payment) => payment.surplusMinor > 0)?.recordedAt ?? Infinity;
  const named = refunds.flatMap(({ replacements }) => replacements.filter((part) => part.named));
  return sumOf(refunds, ({ id, status, purpose, createdAt, amountMinor }) => {
    const isExplained =
      purpose !== null || predatesAmendment(order, id) || named.some(({ refundId }) => refundId === id);
    return status === "failed" || createdAt < sinceAt || isExplained ? 0 : amountMinor;
  });
}

/** When a payment that has just come will go back by itself, if the order needed none of it. */
export function duplicateRefundTime(draft: Draft, payment: PaymentRow, account: AccountFacts): Instant | null {
  const { order, duplicateWaitMs, now } = draft;
  if (payment.surplusMinor === 0 || payment.surplusMinor < payment.amountMinor) return null;
  const isOurSale = order?.kind === "sale" || order?.kind === "membership" || order?.kind === "top_up";
  return isOurSale && account.canRefund && duplicateWaitMs !== null ? now + duplicateWaitMs : null;
}

/** A credit, dispute or decision since it came leaves the matter to a person, as does a refund that may be for it. */
function isUntouchedDuplicate(record: OrderRecord, order: OrderRow, payment: PaymentRow): boolean {
  const decided = record.cases.some(
    ({ kind, decided, resolvedAt }) => kind === "surplus_payment" && decided && (resolvedAt ?? 0) >= payment.recordedAt,
  );
  const isWhole =
    Math.min(payment.surplusMinor, leftMinor(record, payment), surplusMinor(record, order)) >= payment.amountMinor;
  return isWhole && !decided && order.status !== "cancelled" && order.disputedMinor === 0;
}

/** Refunds each second whole payment whose wait has ended, and has the order looked at when the next one's does. */
export function refundDuplicates(draft: Draft, order: OrderRow): void {
  for (const payment of draft.payments) {
    const { id: paymentId, refundAt, amountMinor, currency } = payment;
    if (refundAt === null) continue;
    const goesBack = isUntouchedDuplicate(draft, order, payment);
    if (goesBack && refundAt > draft.now) {
      order.dueAt = Math.min(order.dueAt ?? Infinity, refundAt);
      continue;
    }
    payment.refundAt = null;
    if (!goesBack || draft.duplicateWaitMs === null) continue;
    note(
      draft,
      "refund",
      `Nobody decided about the second payment of ${describeAmount(amountMinor, currency)}, so it goes back.`,
    );
    const id = draft.ids.carried("duplicate", paymentId);
    requestRefund(draft, {
      id,
      paymentId,
      amountMinor,
      reason: "The order was paid twice.",
      replaces: null,
      forCase: true,
    });
    totalUp(draft, order);
  }
}
