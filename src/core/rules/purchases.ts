import { required } from "../../platform/collections.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { ItemSnapshot } from "../../providers/contract/purchases.ts";
import type { PaymentSnapshot } from "../../providers/contract/snapshot.ts";
import { openCase } from "./cases.ts";
import { type Draft, orderOf } from "./draft.ts";
import { confirmOrder } from "./order-status.ts";
import { applyPayment, providerPaymentId } from "./payments.ts";
import { applyRefund, setRefundStatus } from "./refunds.ts";
import type { FetchedSnapshot } from "./snapshots.ts";
import { isCovered } from "./sums.ts";

/** Books the one payment of a purchase's order, unless another account reported the same money first. */
export function applyPurchasePayment(draft: Draft, fetched: FetchedSnapshot, seen: PaymentSnapshot): void {
  const id = providerPaymentId(draft.ids, fetched.account.id, seen.reference);
  if (draft.payments.every((payment) => payment.id === id && !payment.indicative)) applyPayment(draft, fetched, seen);
}

/** A store tells only how much stands refunded. A rise is a new refund, and a fall is a refund that it took back. */
export function applyRefundedSum(
  draft: Draft,
  fetched: FetchedSnapshot,
  { saidMinor, nowMinor }: { saidMinor: number; nowMinor: number },
): void {
  const payment = required(draft.payments[0], "the purchase's payment");
  // A provider that holds the money lists its refunds itself.
  if (!payment.indicative) return;
  if (nowMinor < saidMinor) {
    for (const refund of draft.refunds)
      if (refund.origin === "provider") setRefundStatus(draft, refund, "failed", "The store reversed the refund.");
  }
  const standingMinor = sumOf(draft.refunds, (refund) => refund.postedMinor);
  const amountMinor = Math.min(nowMinor, payment.amountMinor) - standingMinor;
  if (amountMinor <= 0) return;
  const reference = `${payment.reference} refund ${draft.refunds.length + 1}`;
  applyRefund(draft, payment, fetched, { reference, operationId: null, amountMinor, status: "succeeded" });
}

/** An order has one ship notice, so a person delivers whatever the store sold beyond its lines. */
export function applyItems(draft: Draft, accountId: number, items: ItemSnapshot[]): void {
  const { id, lines, status, reference, description } = orderOf(draft);
  // An order with no lines is for one of its product.
  const listed = lines ? sumOf(lines, ({ quantity }) => quantity) : 1;
  if (status === "refunded" || sumOf(items, ({ quantity }) => quantity) <= listed) return;
  const sold = items.map(({ productId, quantity }) => `${quantity} of ${productId}`).join(" and ");
  openCase(draft, {
    kind: "purchase_oddity",
    about: `${id} items`,
    accountId,
    summary: `The store sold ${sold}, but the order is for only ${listed} of ${description}. Deliver the rest by hand.`,
    evidence: { purchaseId: reference, productId: description },
  });
}

/** Says "ship" for a one-off purchase. The store has sold it already, so the shop's check has no say. */
export function deliverPurchase(draft: Draft): void {
  const order = orderOf(draft);
  // The store still counts it as sold, so a refund of a part leaves the rest to deliver.
  if (order.status === "paid") confirmOrder(draft, isCovered(order) ? null : "partly refunded by the store");
  // A refunded order can't move again, so the buyer would be left with nothing for their money.
  else if (order.status === "refunded" && isCovered(order) && (order.confirmedAt === null || order.shipmentHeld)) {
    const summary = "The store reversed the refund of a purchase that was never delivered. Deliver it by hand.";
    const evidence = { purchaseId: order.reference, productId: order.description };
    openCase(draft, {
      kind: "purchase_oddity",
      about: order.id,
      accountId: draft.payments[0]?.accountId,
      summary,
      evidence,
    });
  }
}
