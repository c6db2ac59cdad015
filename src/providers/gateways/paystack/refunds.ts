import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import { clip } from "../../adapter-kit/text.ts";
import type { RefundRequest } from "../../contract/adapter.ts";
import type { RefundSnapshot, RefundStatus } from "../../contract/snapshot.ts";
import { fromWire, toWire } from "./amounts.ts";
import { type Api, dataOf } from "./api.ts";
import { type Refund, refund } from "./objects.ts";

const NOTE_CHARACTERS_MAX = 200;

const STATUSES = new Map<string, RefundStatus>([
  ["pending", "pending"],
  ["processing", "pending"],
  ["needs-attention", "pending"],
  ["processed", "succeeded"],
  ["failed", "failed"],
]);

/** Our id goes in the note as well, because not every account keeps a refund's `reference`. */
export async function sendRefund(api: Api, request: RefundRequest): Promise<RefundSnapshot> {
  const { operationId, paymentReference, reason } = request;
  const note = clip(`[paidonce ${operationId}] ${reason ?? ""}`, NOTE_CHARACTERS_MAX).trim();
  const fields = { transaction: paymentReference, ...toWire(request), reference: operationId, merchant_note: note };
  const made = dataOf(await api.call("/refund", fields), refund);
  return { ...refundSnapshot(made, paymentReference, request.currency), operationId };
}

export function refundStatus({ status }: Refund): RefundStatus {
  return STATUSES.get(status) ?? "pending";
}

export function refundSnapshot(row: Refund, paymentReference: string, currency: string): RefundSnapshot {
  const noted = row.merchant_note?.match(/^\[paidonce ([a-z0-9-]{1,40})\]/)?.[1];
  // In older answers `reference` is the transaction's.
  const echoed = row.reference === paymentReference ? null : ourIdIn(row.reference);
  return {
    reference: row.id,
    operationId: noted ?? echoed,
    amountMinor: fromWire(row.amount, currency),
    status: refundStatus(row),
    ...(!STATUSES.has(row.status) && {
      unclear: `Refund ${row.id} has the unknown status ${JSON.stringify(row.status)}. Check it in Paystack's dashboard.`,
    }),
    at: row.createdAt ?? row.created_at,
  };
}

export function refundOddities({ id, status }: Refund): string[] {
  if (status !== "needs-attention") return [];
  return [`Refund ${id} waits for the buyer's bank details. Enter them in Paystack's dashboard.`];
}
