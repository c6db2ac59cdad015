import { type BookedPayment, type BookedReservation, bookReservation, totalOf } from "../../../simulator-kit/index.ts";
import { remaining } from "./orders.ts";
import type { Capture, Order, State } from "./state.ts";

export function referenceOf(order: Order, capture: Capture): string {
  return `${order.id}:${capture.id}`;
}

/** Each capture is a payment. A refund that is credited to several of them is booked in numbered parts. */
export function books({ orders }: State): BookedPayment[] {
  return orders.all().flatMap((order) =>
    order.captures.map((capture) => ({
      reference: referenceOf(order, capture),
      attemptId: order.purchase.merchant_reference2 ?? null,
      amountMinor: capture.amount,
      currency: order.purchase.purchase_currency,
      paidAt: capture.at,
      feeMinor: capture.fee,
      refunds: refundsOf(order, capture),
      disputes: [],
    })),
  );
}

function refundsOf({ refunds }: Order, capture: Capture): BookedPayment["refunds"] {
  return refunds.flatMap(({ id, reference, credits }) =>
    credits.flatMap(({ captureId, amount }, index) => {
      if (captureId !== capture.id) return [];
      const operationId = reference?.split(":")[0] ?? null;
      return {
        reference: index === 0 ? id : `${id}:${index + 1}`,
        operationId,
        amountMinor: amount,
        status: "succeeded",
      };
    }),
  );
}

/** An order is a reservation only once Klarna has accepted it. */
export function bookedReservation(state: State, order: Order | undefined): BookedReservation | null {
  if (order?.fraud !== "ACCEPTED") return null;
  const { order_amount: amountMinor, purchase_currency: currency } = order.purchase;
  const sums = { amountMinor, capturedMinor: totalOf(order.captures), remainingMinor: remaining(state, order) };
  return bookReservation({ ...sums, currency, reference: order.id, expiresAt: order.expiresAt }, !order.ended);
}
