import { sumOf } from "../../../platform/money/amounts.ts";
import type { RefundSnapshot } from "../../contract/snapshot.ts";
import type { Capture, Order, Refund } from "./objects.ts";
import { readRefundTag } from "./references.ts";

/** One capture, with the refunds that count against it. */
export interface Share {
  capture: Capture;
  refunds: RefundSnapshot[];
}

export function unrefundedMinor({ capture, refunds }: Share): number {
  return capture.captured_amount - sumOf(refunds, (refund) => refund.amountMinor);
}

/** The line that we gave a capture, by which Klarna ties a refund to the buyer's invoice. */
export function ourLine({ reference, order_lines }: Capture): Capture["order_lines"][number] | undefined {
  return reference === null ? undefined : order_lines.find((line) => line.reference === reference);
}

/**
 * Shares an order's refunds among its captures. Where a refund goes depends only on what came before it, so no
 * later capture or refund can move it, and the engine never sees the same money under two payments.
 */
export function allocateRefunds({ captures, refunds }: Pick<Order, "captures" | "refunds">): Share[] {
  const shares = captures
    .toSorted((one, other) => (one.captured_at ?? 0) - (other.captured_at ?? 0))
    .map((capture): Share => ({ capture, refunds: [] }));
  for (const refund of refunds.toSorted((one, other) => (one.refunded_at ?? 0) - (other.refunded_at ?? 0))) {
    const { operationId, captureId } = readRefundTag(refund.reference);
    const named = shares.find(({ capture }) => capture.capture_id === captureId);
    if (named)
      named.refunds.push({
        ...refundSnapshot(refund.refund_id, operationId, refund.refunded_amount),
        at: refund.refunded_at,
      });
    else spread(refund, shares);
  }
  return shares;
}

export function refundSnapshot(reference: string, operationId: string | null, amountMinor: number): RefundSnapshot {
  return { reference, operationId, amountMinor, status: "succeeded" };
}

/** A refund from the portal fills the capture whose line it repeats, then the oldest, in parts if it must. */
function spread(refund: Refund, shares: Share[]): void {
  const matching = shares.filter(({ capture }) => {
    const line = ourLine(capture);
    return line && refund.order_lines.some(({ reference }) => reference === line.reference);
  });
  let leftMinor = refund.refunded_amount;
  let parts = 0;
  for (const share of new Set([...matching, ...shares])) {
    const partMinor = Math.min(leftMinor, unrefundedMinor(share));
    if (partMinor <= 0) continue;
    const reference = ++parts === 1 ? refund.refund_id : `${refund.refund_id}:${parts}`;
    share.refunds.push({ ...refundSnapshot(reference, null, partMinor), at: refund.refunded_at });
    leftMinor -= partMinor;
  }
}
