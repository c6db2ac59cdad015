import type { Refunds } from "../../contract/adapter.ts";
import type { RefundSnapshot, RefundStatus } from "../../contract/snapshot.ts";
import { fromStripeAmount, toStripeAmount } from "./amounts.ts";
import { type Connect, KEY_LIFETIME_MS } from "./api.ts";
import { expanded, instantOf, type PaymentIntent, type Refund, refund, unknownStatus } from "./objects.ts";

const METADATA_VALUE_LENGTH_MAX = 500;

const REFUND_STATUSES = new Map<unknown, RefundStatus>([
  ["pending", "pending"],
  ["requires_action", "pending"],
  ["succeeded", "succeeded"],
  ["failed", "failed"],
  ["canceled", "failed"],
]);

/** Undefined for a status that we don't know. */
export function refundStatus(status: string | null | undefined): RefundStatus | undefined {
  return REFUND_STATUSES.get(status);
}

export function refundSnapshot(found: Refund, currency: string): RefundSnapshot {
  return {
    reference: found.id,
    operationId: found.metadata?.operation_id ?? null,
    amountMinor: fromStripeAmount(found.amount, found.currency ?? currency).amountMinor,
    status: refundStatus(found.status) ?? "pending",
    ...(!refundStatus(found.status) && { unclear: unknownStatus(found) }),
    failureReason: found.failure_reason ?? null,
    at: instantOf(found.created),
  };
}

/** The reason on the refund that stands for a hold that ran out. */
export const LAPSED_HOLD = "expired_uncaptured_charge";

/** The reporting category of the balance line that gives back the uncaptured part of a hold. */
export const PARTIAL_CAPTURE = "partial_capture_reversal";

/** Only its balance transaction tells a refund from the release after a partial capture. */
export const REFUND_EXPANSIONS = ["data.balance_transaction"];

/** A hold that ran out or, under API versions before basil, what a partial capture released. */
export function isMarkedRelease({ reason, balance_transaction }: Refund): boolean {
  return reason === LAPSED_HOLD || expanded(balance_transaction)?.reporting_category === PARTIAL_CAPTURE;
}

/** The uncaptured part of a hold can be listed as a refund. It is marked as a release, or never touched the balance. */
export function isRelease(found: Refund, intent: PaymentIntent): boolean {
  if (isMarkedRelease(found)) return true;
  if (intent.capture_method !== "manual" || found.metadata?.operation_id || found.balance_transaction) return false;
  return found.status === "succeeded" && found.amount === (intent.amount ?? 0) - (intent.amount_received ?? 0);
}

export function stripeRefunds(connect: Connect): Refunds {
  return {
    keyLifetimeMs: KEY_LIFETIME_MS,
    carriesOurId: true,
    async send(request, io) {
      const { operationId, paymentReference, reason } = request;
      const params = {
        payment_intent: paymentReference,
        amount: toStripeAmount(request),
        // Stripe's own `reason` is not free text, and one of its values blocks the card.
        metadata: { operation_id: operationId, reason: reason?.slice(0, METADATA_VALUE_LENGTH_MAX) || null },
      };
      return refundSnapshot(await connect(io).post(refund, "refunds", params, operationId), request.currency);
    },
  };
}
