import { describeAmount, type Money } from "../../../platform/money/amounts.ts";
import type { RefundRequest, ReservationRequest } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { RefundSnapshot } from "../../contract/snapshot.ts";
import { allocateRefunds, ourLine, refundSnapshot, unrefundedMinor } from "./allocation.ts";
import type { Api } from "./api.ts";
import { wireLine } from "./lines.ts";
import { type Order, orderPath, readOrder } from "./objects.ts";
import { hasEnded } from "./orders.ts";
import { readPaymentReference, refundTag } from "./references.ts";

/** Each call reads the order first: staff may have changed it, and our id on it outlives Klarna's key. */
async function currentOrder(api: Api, orderId: string): Promise<Order> {
  const order = await readOrder(api, orderId);
  if (!order) throw new ProviderError("unavailable", `Klarna does not show order ${orderId}`);
  return order;
}

export async function capture(api: Api, request: ReservationRequest & Money): Promise<void> {
  const { operationId, reservationReference: orderId, amountMinor } = request;
  const order = await currentOrder(api, orderId);
  if (order.captures.some(({ reference }) => reference === operationId)) return;
  if (order.fraud_status !== "ACCEPTED") {
    throw new ProviderError("rejected", "Klarna has not approved this order, and a capture would make the risk yours.");
  }
  const line = { name: String(request.attempt.details.lineName ?? ""), quantity: 1, unitAmountMinor: amountMinor };
  const fields = {
    captured_amount: amountMinor,
    reference: operationId,
    // Each part is an invoice of its own, which a refund finds by repeating this line's reference.
    order_lines: amountMinor < order.order_amount ? [wireLine(line, operationId)] : undefined,
  };
  api.check(await api.call("POST", `${orderPath(orderId)}/captures`, fields, operationId));
}

/** Klarna cancels only an order without captures, and releases only one with some. */
export async function release(api: Api, request: ReservationRequest): Promise<void> {
  const { operationId, reservationReference: orderId, capturedMinor } = request;
  const order = await currentOrder(api, orderId);
  if (hasEnded(order)) return;
  const action = order.captured_amount > 0 || capturedMinor > 0 ? "release-remaining-authorization" : "cancel";
  // Only the key counts, so under one key a refused cancel would also be the answer to a release.
  const response = await api.call("POST", `${orderPath(orderId)}/${action}`, undefined, `${operationId}:${action}`);
  // The order has changed since it was read. Another try reads it again, where a refusal would leave the money held.
  if (response.status === 403) throw new ProviderError("unavailable", api.describe(response));
  api.check(response);
}

export async function sendRefund(api: Api, request: RefundRequest): Promise<RefundSnapshot | null> {
  const { operationId, amountMinor } = request;
  const { orderId, captureId } = readPaymentReference(request.paymentReference);
  const share = allocateRefunds(await currentOrder(api, orderId)).find((each) => each.capture.capture_id === captureId);
  if (!share) throw new ProviderError("unavailable", `Klarna does not show capture ${captureId}`);
  const earlier = share.refunds.find((refund) => refund.operationId === operationId);
  if (earlier) return earlier;
  // Klarna checks only the order's total, so it would pay one capture back twice out of another.
  if (amountMinor > unrefundedMinor(share)) {
    const left = describeAmount(Math.max(unrefundedMinor(share), 0), request.currency);
    throw new ProviderError("rejected", `Only ${left} of this capture is left to refund at Klarna.`);
  }
  const line = ourLine(share.capture);
  // The reason stays with us: Klarna would show it to the buyer.
  const fields = {
    refunded_amount: amountMinor,
    reference: refundTag(operationId, captureId),
    order_lines: line && [
      wireLine({ name: line.name ?? "", quantity: 1, unitAmountMinor: amountMinor }, String(line.reference)),
    ],
  };
  const { headers } = api.check(await api.call("POST", `${orderPath(orderId)}/refunds`, fields, operationId));
  const refundId = headers["refund-id"];
  return refundId && typeof refundId === "string" ? refundSnapshot(refundId, operationId, amountMinor) : null;
}
