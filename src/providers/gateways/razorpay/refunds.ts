import { rejectIf } from "../../adapter-kit/calls.ts";
import { allRows, distinctById } from "../../adapter-kit/paging.ts";
import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { RefundRequest } from "../../contract/adapter.ts";
import type { RefundSnapshot, RefundStatus } from "../../contract/snapshot.ts";
import { refusal } from "./amounts.ts";
import { type Api, dataOf, path } from "./api.ts";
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

export function refundSnapshot(refund: objects.Refund): RefundSnapshot {
  return {
    reference: refund.id,
    operationId: refund.receipt ?? ourIdIn(refund.notes.paidonce_operation),
    amountMinor: refund.amount,
    status: refundStatus(refund) ?? "pending",
    ...(!refundStatus(refund) && { unclear: unknownStatus(refund) }),
    at: refund.created_at,
  };
}

export async function refundsOf(api: Api, paymentId: string): Promise<objects.Refund[]> {
  return distinctById(await allRows(api.pages(path`/payments/${paymentId}/refunds`, {}, objects.refund)));
}

export async function sendRefund(api: Api, request: RefundRequest): Promise<RefundSnapshot> {
  const { operationId, paymentReference, amountMinor, reason } = request;
  rejectIf(refusal(request));
  // Razorpay doesn't say how long it keeps a key, so the key is not the only guard against a second refund.
  const earlier = (await refundsOf(api, paymentReference))
    .map(refundSnapshot)
    .find((each) => each.operationId === operationId);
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
  return refundSnapshot(dataOf(answer, objects.refund));
}
