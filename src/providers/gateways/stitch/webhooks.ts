import { createHmac } from "node:crypto";
import { z } from "zod";
import { text } from "../../adapter-kit/fields.ts";
import { badSignature, refuseIfStale, signedByAny } from "../../adapter-kit/signatures.ts";
import type { Claim, Delivery, Message, Refusal } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import type { RefundStatus } from "../../contract/snapshot.ts";
import { link, optionalText, typed } from "./objects.ts";
import { refundStatus } from "./refunds.ts";
import { COMPLETED, isCaptured } from "./requests.ts";
import type { Account } from "./settings.ts";

export const WEBHOOK_EVENTS = ["payment", "payment.confirmation", "refund", "transaction", "payment-consent-request"];

type EventContent = Omit<Message, "key" | "keyIsSigned">;

const maybeTyped = typed.nullish().catch(null);
const owned = link.extend({ externalReference: optionalText.catch(null) });

/** Events about payment requests and bank refunds look like GraphQL answers, and have no type. */
const answerShaped = z.object({
  data: z.object({
    client: z.object({
      paymentInitiationRequests: z
        .object({
          node: owned.extend({
            state: typed.extend({ payer: maybeTyped }).nullish().catch(null),
            paymentConfirmation: maybeTyped,
          }),
        })
        .nullish(),
      refunds: z
        .object({ node: link.extend({ status: maybeTyped, paymentInitiationRequest: link.nullish().catch(null) }) })
        .nullish(),
    }),
  }),
});

/** An event of Stitch Express has a `type` too, but no `data`. */
const named = z.object({ type: text, data: z.looseObject({}) });
const namedData = owned.extend({ status: optionalText.catch(null), type: optionalText.catch(null) });

const TRANSACTION_STATUSES = new Map<string | null, RefundStatus>([
  ["SUCCESS", "succeeded"],
  ["FAILURE", "failed"],
]);

export function verifyDelivery(account: Account, { body, header, now }: Delivery): Message | Refusal {
  const [id, timestamp, signatures] = ["id", "timestamp", "signature"].map(
    (name) => header(`svix-${name}`) ?? header(`webhook-${name}`),
  );
  if (!id || !timestamp || !signatures) {
    const detail = "svix-id, svix-timestamp and svix-signature are all needed. Stitch's legacy webhooks have none.";
    return { refused: "missing_signature", detail };
  }
  if (!/^[1-9]\d{0,11}$/.test(timestamp))
    return { refused: "malformed", detail: "svix-timestamp must be Unix seconds." };
  // The Standard Webhooks library hashes in JavaScript, which is too slow for a large body from a stranger.
  const sign = (secret: string): string => {
    const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
    return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64")}`;
  };
  if (!signedByAny(signatures.split(" "), account.webhookSecret, sign))
    return badSignature("svix-signature", "webhookSecret");
  const stale = refuseIfStale("svix-timestamp", timestamp, now);
  if (stale) return stale;
  const event = parseJson(body.toString());
  return { key: id, keyIsSigned: true, ...(readAnswerShaped(account, event) ?? readNamed(event)) };
}

function readAnswerShaped(account: Account, event: unknown): EventContent | null {
  const client = answerShaped.safeParse(event).data?.data.client;
  if (!client) return null;
  if (client.paymentInitiationRequests) {
    const { id, externalReference: attemptId, state, paymentConfirmation } = client.paymentInitiationRequests.node;
    const confirmation = paymentConfirmation?.__typename;
    const paid = state?.__typename === COMPLETED && isCaptured(account, state.payer?.__typename, confirmation);
    return {
      type: confirmation && confirmation !== "PaymentPending" ? "payment.confirmation" : "payment",
      subject: { checkoutId: id, ...(attemptId && { attemptId }) },
      ...(paid && { claim: { kind: "payment", reference: id } }),
    };
  }
  if (!client.refunds) return { type: "other", subject: null };
  const { id, status, paymentInitiationRequest: request } = client.refunds.node;
  const claim = refundClaim(id, refundStatus(status?.__typename ?? ""));
  return { type: "refund", subject: { paymentReference: request?.id ?? id }, claim };
}

function readNamed(event: unknown): EventContent {
  const parsed = named.safeParse(event).data;
  if (!parsed) return { type: "unknown", subject: null, problem: "The body is no event of the Stitch API." };
  const { type } = parsed;
  if (type.startsWith("dispute.")) {
    return {
      type,
      subject: null,
      problem: `Stitch sent ${type}. Disputes are not booked: handle it in its dashboard.`,
    };
  }
  if (!WEBHOOK_EVENTS.includes(type)) return { type, subject: null };
  const data = namedData.safeParse(parsed.data).data;
  if (!data) return { type, subject: null, problem: `The ${type} event names no id.` };

  const { id, externalReference: attemptId } = data;
  const status = TRANSACTION_STATUSES.get(data.status);
  // A refund is a transaction that succeeds, just as a payment is.
  if (type === "refund" || data.type?.endsWith("REFUND")) {
    return { type, subject: { paymentReference: id }, claim: refundClaim(id, status) };
  }
  const attempt = attemptId ? { attemptId } : {};
  if (type !== "transaction") return { type, subject: { ...attempt, checkoutId: id } };
  // The claim names no reference, since a payment made on a page is recorded under the page's id.
  return {
    type,
    subject: { ...attempt, paymentReference: id },
    ...(status === "succeeded" && { claim: { kind: "payment" } }),
  };
}

/** A temporary status is left out, as a look-up may miss it. */
function refundClaim(reference: string, status: RefundStatus | undefined): Claim {
  return { kind: "refund", reference, ...(status && status !== "pending" && { status }) };
}
