import { z } from "zod";
import type { RefundRequest } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { RefundSnapshot, RefundStatus } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import * as objects from "./objects.ts";

/** Marks a nonce as ours, since refunds from the dashboard have nonces too. */
const NONCE_PREFIX = "paidonce-";

const STATUSES = new Map<string, RefundStatus>([
  ["RefundPending", "pending"],
  ["RefundSubmitted", "pending"],
  ["RefundPaused", "pending"],
  ["RefundCompleted", "succeeded"],
  ["RefundError", "failed"],
  ["TransactionPending", "pending"],
  ["TransactionSuccess", "succeeded"],
  ["TransactionFailure", "failed"],
  ["TransactionCancelled", "failed"],
]);

const REFUND_BANK = {
  query: `mutation RefundBank($input: ClientRefundInitiateInput!) {
    result: clientRefundInitiate(input: $input) { refund { ${objects.BANK_REFUND} } } }`,
  data: z.object({ result: z.object({ refund: objects.bankRefund }) }),
};

const REFUND_CARD = {
  query: `mutation RefundCard($input: RefundTransactionInitiateInput!) {
    result: refundTransactionInitiate(input: $input) { ${objects.MOVEMENT} } }`,
  data: z.object({ result: objects.movement }),
};

export type AnyRefund = objects.BankRefund | objects.Movement;

/** The mutation depends on how the buyer paid, which every look-up puts in the payment's details. */
export async function sendRefund(api: Api, request: RefundRequest): Promise<RefundSnapshot> {
  const { operationId, paymentReference, paymentDetails } = request;
  const refund = {
    amount: objects.moneyInput(request),
    reason: "requested_by_user",
    nonce: NONCE_PREFIX + operationId,
  };
  if (paymentDetails.paidBy === "bank") {
    const input = { ...refund, paymentRequestId: paymentReference, beneficiaryReference: "Refund" };
    return refundSnapshot((await api.moveMoney(REFUND_BANK, input, operationId)).result.refund);
  }
  if (paymentDetails.paidBy !== "card") {
    throw new ProviderError(
      "rejected",
      "Only card and Pay by Bank payments are refunded here. Use Stitch's dashboard.",
    );
  }
  const input = {
    originalPaymentId: paymentDetails.transactionId ?? paymentReference,
    // Transactions can be searched by little else, so this is how a payment's refunds are found again.
    refundInput: { ...refund, externalReference: paymentReference },
  };
  return refundSnapshot((await api.moveMoney(REFUND_CARD, input, operationId)).result);
}

function stateOf(refund: AnyRefund): { __typename: string; reason: string | null } {
  return "status" in refund ? refund.status : refund.state;
}

/** Undefined for a status that we don't know. */
export function refundStatus(typename: string): RefundStatus | undefined {
  return STATUSES.get(typename);
}

export function refundSnapshot(refund: AnyRefund): RefundSnapshot {
  const { __typename, reason } = stateOf(refund);
  return {
    reference: refund.id,
    operationId: refund.nonce?.startsWith(NONCE_PREFIX) ? refund.nonce.slice(NONCE_PREFIX.length) : null,
    amountMinor: refund.amount.amountMinor,
    status: refundStatus(__typename) ?? "pending",
    ...(!refundStatus(__typename) && { unclear: unknown(`refund ${refund.id}`, __typename) }),
    failureReason: reason,
  };
}

export function refundOddities(refund: AnyRefund): string[] {
  const paused = stateOf(refund).__typename === "RefundPaused";
  return paused ? [`Stitch has paused refund ${refund.id}. Top up the float account.`] : [];
}

export function unknown(subject: string, typename: string): string {
  return `Stitch gives ${subject} the unknown status "${typename}". Check it in Stitch's dashboard.`;
}
