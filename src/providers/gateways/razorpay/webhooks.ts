import { createHmac } from "node:crypto";
import { z } from "zod";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import { badSignature, bodyHash, signedByAny } from "../../adapter-kit/signatures.ts";
import type { Claim, Delivery, Message, Refusal } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import { flag, ourId } from "./objects.ts";

/** What each event that we follow says has happened. A temporary status is left out, as a look-up may miss it. */
const CLAIMS = new Map<string, Claim | null>([
  ["payment.authorized", null],
  ["payment.captured", { kind: "payment" }],
  ["payment.failed", { kind: "decline" }],
  ["order.paid", { kind: "payment" }],
  ["refund.created", { kind: "refund" }],
  ["refund.processed", { kind: "refund", status: "succeeded" }],
  ["refund.failed", { kind: "refund", status: "failed" }],
  ["payment.dispute.created", { kind: "dispute" }],
  ["payment.dispute.under_review", { kind: "dispute" }],
  ["payment.dispute.action_required", { kind: "dispute" }],
  ["payment.dispute.won", { kind: "dispute", status: "won" }],
  ["payment.dispute.lost", { kind: "dispute", status: "lost" }],
  ["payment.dispute.closed", { kind: "dispute" }],
]);

export const WEBHOOK_EVENTS = [...CLAIMS.keys()];

const part = lenient(
  z
    .object({
      entity: z.object({ id: text, order_id: optionalText, payment_id: optionalText, receipt: ourId, captured: flag }),
    })
    .transform(({ entity }) => entity),
);

const event = z.object({
  event: text,
  payload: lenient(z.object({ payment: part, order: part, refund: part, dispute: part })),
});

export function verifyDelivery(secrets: string[], delivery: Delivery): Message | Refusal {
  const signature = delivery.header("x-razorpay-signature");
  if (!signature) {
    const detail = "There is no X-Razorpay-Signature header. Give the webhook a secret in Razorpay's dashboard.";
    return { refused: "missing_signature", detail };
  }
  const sign = (secret: string): string => createHmac("sha256", secret).update(delivery.body).digest("hex");
  return signedByAny([signature], secrets, sign)
    ? readMessage(delivery)
    : badSignature("X-Razorpay-Signature", "webhookSecret");
}

function readMessage(delivery: Delivery): Message {
  // The event id is outside the signature, so it labels copies and never stands in for a look-up.
  const key = delivery.header("x-razorpay-event-id")?.match(/^[\w-]{1,64}$/)?.[0] ?? bodyHash(delivery.body);
  const parsed = event.safeParse(parseJson(delivery.body.toString())).data;
  const message: Message = { type: parsed?.event ?? "unknown", key, keyIsSigned: false, subject: null };
  if (!parsed) return { ...message, problem: 'The body is not JSON with an "event" name.' };
  const claim = CLAIMS.get(parsed.event);
  if (claim === undefined) return message;

  const { payment, order, refund, dispute } = parsed.payload ?? {};
  const reversal = refund ?? dispute;
  const paymentReference = payment?.id ?? reversal?.payment_id;
  if (!paymentReference) return { ...message, problem: `The ${parsed.event} event names no payment.` };
  message.subject = {
    ...(order?.receipt && { attemptId: order.receipt }),
    ...(payment?.order_id && { checkoutId: payment.order_id }),
    paymentReference,
  };
  // Razorpay also calls it a refund when it sends back an authorisation, which no snapshot will show as one.
  if (!claim || (claim.kind === "refund" && payment?.captured === false)) return message;
  const reference = claim.kind === "payment" || claim.kind === "decline" ? paymentReference : reversal?.id;
  return { ...message, claim: { ...claim, ...(reference && { reference }) } };
}
