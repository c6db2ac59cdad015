import { z } from "zod";
import { rejectIf } from "../../adapter-kit/calls.ts";
import { clip } from "../../adapter-kit/text.ts";
import type { RefundRequest } from "../../contract/adapter.ts";
import type { RefundSnapshot, RefundStatus, Snapshot } from "../../contract/snapshot.ts";
import { fromWire, refusal, toWire } from "./amounts.ts";
import { type Api, dataOf, wasRefused } from "./api.ts";
import { refund } from "./objects.ts";

/** A cancelled refund is one that MyFatoorah's staff turned down. */
export const REFUND_STATUSES = new Map<string, RefundStatus>([
  ["PENDING", "pending"],
  ["REFUNDED", "succeeded"],
  ["CANCELED", "failed"],
]);

const COMMENT_CHARACTERS_MAX = 200;

/** Refunds are listed by invoice and name no payment, so ours carry the end of their payment's id after our own. */
const OUR_MARK = /^([a-z0-9-]{1,40})-P(\w{1,8})$/;

function markOf(paymentReference: string): string {
  return paymentReference.slice(-8);
}

/** An accepted refund is only requested: MyFatoorah's staff may still have to approve it. */
export async function sendRefund(api: Api, request: RefundRequest): Promise<RefundSnapshot> {
  const { operationId, paymentReference, currency, reason } = request;
  // The request has no currency, so a sum of another one would be taken for the base currency.
  rejectIf(refusal(request, api.account.currency));
  const fields = {
    KeyType: "PaymentId",
    Key: paymentReference,
    Amount: toWire(request),
    ExternalIdentifier: `${operationId}-P${markOf(paymentReference)}`,
    Comment: reason === null ? undefined : clip(reason, COMMENT_CHARACTERS_MAX),
    ServiceChargeOnCustomer: false,
  };
  const answer = await api.call("POST", "/v2/MakeRefund", fields, operationId);
  const made = dataOf(answer, refund.pick({ RefundId: true, Amount: true }));
  return { reference: made.RefundId, operationId, amountMinor: fromWire(made.Amount, currency), status: "pending" };
}

/** Adds the invoice's refunds to its payments, and gives any oddities. */
export async function addRefunds(api: Api, { checkoutId, payments, details }: Snapshot): Promise<string[]> {
  const answer = await api.call("POST", "/v2/GetRefundStatus", { KeyType: "InvoiceId", Key: checkoutId });
  // How an invoice without refunds is answered is not documented. A refusal must not hide its payment.
  if (wasRefused(answer)) return [];
  const rows = dataOf(answer, z.object({ RefundStatusResult: z.array(refund).nullable() }).nullable());
  for (const payment of payments) payment.refunds = [];
  const oddities: string[] = [];
  for (const { RefundId, RefundStatus, Amount, ExternalIdentifier } of rows?.RefundStatusResult ?? []) {
    const [, operationId = null, mark] = OUR_MARK.exec(ExternalIdentifier ?? "") ?? [];
    // A refund made in the portal goes to the first payment that we recorded, so that it is never booked on two.
    const payment = payments.find(({ reference }) =>
      mark ? markOf(reference) === mark : reference === details?.firstPaymentId,
    );
    if (!payment) continue;
    const status = REFUND_STATUSES.get(RefundStatus);
    const amountMinor = fromWire(Amount, payment.currency);
    const unclear = `Refund ${RefundId} has the unknown status ${JSON.stringify(RefundStatus)}. Check it in MyFatoorah's portal.`;
    payment.refunds?.push({
      reference: RefundId,
      operationId,
      amountMinor,
      ...(status ? { status } : { status: "pending", unclear }),
    });
    if (!mark && payments.length > 1 && status !== "failed") {
      oddities.push(`Refund ${RefundId} names none of its invoice's payments, and is booked on ${payment.reference}.`);
    }
  }
  return oddities.map((oddity) => `${oddity} Check it in MyFatoorah's portal.`);
}
