import { createHmac } from "node:crypto";
import { z } from "zod";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import {
  badSignature,
  bodyHash,
  checkTimestampedHmac,
  readSignatureHeader,
  signedByAny,
  unreadableMessage,
} from "../../adapter-kit/signatures.ts";
import type { Claim, Delivery, Message, Refusal } from "../../contract/messages.ts";
import { mode, objectId, parseBody } from "./objects.ts";
import type { Account } from "./settings.ts";
import { subjectOf } from "./snapshots.ts";

/** What each event that we follow says has happened. A temporary status is left out, as a look-up may miss it. */
const CLAIMS = new Map<string, Claim>([
  ["charge.success", { kind: "payment" }],
  ["refund.pending", { kind: "refund" }],
  ["refund.processing", { kind: "refund" }],
  ["refund.needs-attention", { kind: "refund" }],
  ["refund.processed", { kind: "refund", status: "succeeded" }],
  ["refund.failed", { kind: "refund", status: "failed" }],
  ["charge.dispute.create", { kind: "dispute" }],
  ["charge.dispute.remind", { kind: "dispute" }],
  ["charge.dispute.resolve", { kind: "dispute" }],
]);

export const WEBHOOK_EVENTS = [...CLAIMS.keys()];

const event = z.object({
  event: text,
  data: lenient(
    z.object({
      id: lenient(objectId),
      domain: mode,
      reference: optionalText,
      transaction_reference: optionalText,
      transaction: lenient(z.object({ reference: text })),
    }),
  ),
});

export function verifyDelivery(account: Account, delivery: Delivery): Message | Refusal {
  const header = delivery.header("paystack-signature");
  const scheme = account.signatureScheme;
  // A timestamped signature that fails never falls back on the weaker one.
  const timestamped = scheme === "timestamped" || (scheme === "either" && header !== undefined);
  const refusal = timestamped ? checkTimestamped(account, delivery, header) : checkLegacy(account, delivery);
  return refusal ?? readMessage(delivery.body);
}

function checkLegacy({ legacyKeys }: Account, delivery: Delivery): Refusal | null {
  const signature = delivery.header("x-paystack-signature");
  if (!signature) {
    const detail = "There is no x-paystack-signature header. If Paystack shows a signing secret, set webhookSecret.";
    return { refused: "missing_signature", detail };
  }
  const sign = (key: string): string => createHmac("sha512", key).update(delivery.body).digest("hex");
  return signedByAny([signature], legacyKeys, sign) ? null : badSignature("x-paystack-signature", "secretKey");
}

function checkTimestamped(account: Account, delivery: Delivery, header: string | undefined): Refusal | null {
  if (!header) {
    const detail = 'There is no Paystack-Signature header. If Paystack sends none, set signatureScheme to "either".';
    return { refused: "missing_signature", detail };
  }
  const parts = readSignatureHeader(header);
  if (!parts) {
    return { refused: "malformed", detail: "Paystack-Signature must hold one t=<time> and a v1=<key id>:<signature>." };
  }
  const signatures = parts.signatures.map((item) => item.slice(item.lastIndexOf(":") + 1));
  const scheme = { header: "Paystack-Signature", algorithm: "sha512", secrets: account.webhookSecrets } as const;
  return checkTimestampedHmac(delivery, { ...parts, signatures }, scheme);
}

function readMessage(body: Buffer): Message {
  const parsed = event.safeParse(parseBody(body.toString())).data;
  if (!parsed) return unreadableMessage(body, 'The body is not JSON with an "event" name.');
  const { event: type, data } = parsed;
  // Events have no id, and two equal refunds have the same body, so a repeat may be a new event.
  const message: Message = { type, key: bodyHash(body), keyIsSigned: false, subject: null };
  if (data?.domain) message.mode = data.domain;

  const claim = CLAIMS.get(type);
  if (!claim) {
    // Paystack is not known to send this, so it only prompts a look-up.
    if (type !== "charge.failed" || !data?.reference) return message;
    return { ...message, subject: subjectOf(data.reference) };
  }
  const isPayment = claim.kind === "payment";
  const reference = isPayment ? data?.reference : (data?.transaction?.reference ?? data?.transaction_reference);
  if (!reference) return { ...message, problem: `The ${type} event names no transaction reference.` };
  const claimed = isPayment ? reference : data?.id;
  return { ...message, subject: subjectOf(reference), claim: { ...claim, ...(claimed && { reference: claimed }) } };
}
