import { ourIdIn } from "../../adapter-kit/snapshots.ts";
/** A capture can be read only through its order, so a payment is named by both. */
export function paymentReference(orderId: string, captureId: string): string {
  return `${orderId}:${captureId}`;
}

export function readPaymentReference(reference: string): { orderId: string; captureId: string } {
  const [orderId = "", captureId = ""] = reference.split(":");
  return { orderId, captureId };
}

/** Klarna's refunds belong to the order, so ours carry the capture that they are for. */
export function refundTag(operationId: string, captureId: string): string {
  return `${operationId}:${captureId}`;
}

export function readRefundTag(tag: string | null): { operationId: string | null; captureId: string | undefined } {
  const [operationId, captureId] = tag?.split(":") ?? [];
  return { operationId: ourIdIn(operationId), captureId };
}
