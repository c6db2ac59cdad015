import type { RefundRequest } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { RefundSnapshot, RefundStatus } from "../../contract/snapshot.ts";
import { refusal } from "./amounts.ts";
import { type Api, allRows, dataOf, path } from "./api.ts";
import * as objects from "./objects.ts";
import { unknownStatus } from "./snapshots.ts";
import { shortText } from "./text.ts";

const STATUSES = new Map<string, RefundStatus>([
  ["pending", "pending"],
  ["processed", "succeeded"],
  ["failed", "failed"],
]);

/** Undefined for a status that we don't know. */
export function refundStatus({ status }: objects.Refund): RefundStatus | undefined {
  return STATUSES.get(status);
}

export function seenRefund(refund: objects.Refund): RefundSnapshot {
  return {
    reference: refund.id,
    operationId: refund.receipt ?? objects.ourId.parse(refund.notes.paidonce_operation),
    amountMinor: refund.amount,
    status: refundStatus(refund) ?? "pending",
    ...(!refundStatus(refund) && { unclear: unknownStatus(refund) }),
    at: refund.created_at,
  };
}

export function refundsOf(api: Api, paymentId: string): Promise<objects.Refund[]> {
  return allRows(api.pages(path`/payments/${paymentId}/refunds`, {}, objects.refund));
}

export async function sendRefund(api: Api, request: RefundRequest): Promise<RefundSnapshot> {
  const { operationId, paymentReference, amountMinor, reason } = request;
  const refused = refusal(request);
  if (refused) throw new ProviderError("rejected", refused);
  // Razorpay doesn't say how long it keeps a key, so the key is not the only guard against a second refund.
  const earlier = (await refundsOf(api, paymentReference))
    .map(seenRefund)
    .find((seen) => seen.operationId === operationId);
  if (earlier) return earlier;

  const notes = {
    paidonce_operation: operationId,
    ...(reason && { reason: shortText(reason) }),
  };
  // The faster speed, which a dashboard can make the default, costs a fee that no refund reports.
  const fields = { amount: amountMinor, speed: "normal", receipt: operationId, notes };
  // A key needs ten characters.
  const headers = { "x-refund-idempotency": operationId.padEnd(10, "_") };
  const answer = await api.call("POST", path`/payments/${paymentReference}/refund`, fields, headers);
  return seenRefund(dataOf(answer, objects.refund));
}
