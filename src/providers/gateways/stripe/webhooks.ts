import { checkTimestampedHmac, readSignatureHeader, unreadableMessage } from "../../adapter-kit/signatures.ts";
import type { Claim, Delivery, Message, Refusal } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import { disputeStatus } from "./disputes.ts";
import { type EventObject, event, eventObject, subscriptionOf } from "./objects.ts";
import { LAPSED_HOLD, refundStatus } from "./refunds.ts";
import { modeOf } from "./snapshots.ts";

export const WEBHOOK_EVENTS = [
  "checkout.session.completed",
  "checkout.session.async_payment_succeeded",
  "checkout.session.async_payment_failed",
  "checkout.session.expired",
  "payment_intent.succeeded",
  "payment_intent.processing",
  "payment_intent.payment_failed",
  "payment_intent.amount_capturable_updated",
  "payment_intent.canceled",
  "setup_intent.succeeded",
  "charge.updated",
  "refund.created",
  "refund.updated",
  "refund.failed",
  "charge.dispute.created",
  "charge.dispute.updated",
  "charge.dispute.closed",
  "charge.dispute.funds_withdrawn",
  "charge.dispute.funds_reinstated",
  "invoice.paid",
  "customer.subscription.created",
  "customer.subscription.updated",
  "customer.subscription.deleted",
  "customer.subscription.paused",
  "customer.subscription.resumed",
];

type Topic = Pick<Message, "subject" | "claim">;

/** Each takes the last word of the event's type, and its object. Of a thin event's object, only the id is known. */
type TopicReader = (action: string, object: EventObject) => Topic;

const aboutSession: TopicReader = (action, { id, mode, payment_intent, payment_status }) => {
  if (mode === "subscription") return { subject: null };
  const reference = payment_intent ?? undefined;
  const paid = payment_status === "paid" || action === "async_payment_succeeded";
  return {
    subject: { checkoutId: id, paymentReference: reference },
    claim: paid ? { kind: "payment", reference } : undefined,
  };
};

const aboutIntent: TopicReader = (action, { id, status, last_payment_error }) => {
  const subject = { paymentReference: id };
  if (action === "succeeded") return { subject, claim: { kind: "payment", reference: id } };
  // A try that made no charge leaves nothing behind once another follows, so no snapshot could confirm it.
  const reference = last_payment_error?.charge ?? undefined;
  const thin = status === undefined;
  return {
    subject,
    claim: action === "payment_failed" && (reference || thin) ? { kind: "decline", reference } : undefined,
  };
};

/** The look-up finds the payment from a charge's, a refund's or a dispute's own id too. Null is a charge with no intent. */
function aboutPart({ id, payment_intent }: EventObject, claim: Claim | undefined): Topic {
  return payment_intent === null ? { subject: null } : { subject: { paymentReference: payment_intent ?? id }, claim };
}

const aboutCharge: TopicReader = (action, charge) => {
  if (action === "failed") return aboutPart(charge, { kind: "decline", reference: charge.id });
  return aboutPart(charge, undefined);
};

// A temporary status is not claimed, as it may be over by the look-up.
const aboutRefund: TopicReader = (action, refund) => {
  // The release after a partial capture is a reversal that we didn't ask for, and no snapshot would confirm it.
  const mayBeRelease = refund.destination_details?.card?.type === "reversal" && !refund.metadata?.operation_id;
  if (refund.reason === LAPSED_HOLD || mayBeRelease) return aboutPart(refund, undefined);
  const status = action === "failed" ? "failed" : refundStatus(refund.status);
  return aboutPart(refund, { kind: "refund", reference: refund.id, status: status === "pending" ? undefined : status });
};

const aboutDispute: TopicReader = (_action, dispute) => {
  const status = disputeStatus(dispute.status);
  return aboutPart(dispute, { kind: "dispute", reference: dispute.id, status: status === "open" ? undefined : status });
};

/** A session's setup intent is not the checkout that we stored, so it is found through its attempt. */
const aboutSetup: TopicReader = (_action, { id, metadata }) => ({
  subject: metadata?.attempt_id && !metadata.attempt_kind ? {} : { checkoutId: id },
});

const aboutSubscription: TopicReader = (_action, { id }) => ({ subject: { purchase: { reference: id } } });

/** Whatever else happens to an invoice shows on its subscription, which has events of its own. */
const aboutInvoice: TopicReader = (action, invoice) => {
  const { id, status } = invoice;
  if (action !== "paid" && action !== "payment_succeeded") return { subject: null };
  if (status === undefined) return { subject: { purchase: { reference: id } } };
  const reference = subscriptionOf(invoice);
  return { subject: reference ? { purchase: { reference, transaction: { id } } } : null };
};

const TOPIC_READERS = new Map<string, TopicReader>([
  ["checkout.session", aboutSession],
  ["payment_intent", aboutIntent],
  ["setup_intent", aboutSetup],
  ["charge", aboutCharge],
  ["refund", aboutRefund],
  ["charge.refund", aboutRefund],
  ["charge.dispute", aboutDispute],
  ["customer.subscription", aboutSubscription],
  ["invoice", aboutInvoice],
]);

function readMessage(body: Buffer): Message {
  const envelope = event.safeParse(parseJson(body.toString())).data;
  if (!envelope) return unreadableMessage(body, "The body is signed, but is not a Stripe event with an id and a type.");
  const { id, type, livemode, data, related_object } = envelope;
  const message: Message = { type, key: id, keyIsSigned: true, mode: modeOf(livemode) ?? undefined, subject: null };
  const dot = type.lastIndexOf(".");
  const readTopic = TOPIC_READERS.get(type.slice(type.startsWith("v1.") ? 3 : 0, dot));
  // An upcoming invoice has no id yet.
  if (!readTopic || type === "invoice.upcoming") return message;
  const object = eventObject.safeParse(data?.object ?? related_object).data;
  if (!object) return { ...message, problem: "The event is signed, but the object that it is about can't be read." };
  const { subject, claim } = readTopic(type.slice(dot + 1), object);
  // Never `client_reference_id`: a buyer can set that on a Payment Link.
  if (subject && !subject.purchase && object.metadata?.attempt_id) subject.attemptId = object.metadata.attempt_id;
  return { ...message, subject, claim };
}

/** Checks `Stripe-Signature` against the raw bytes, and only then reads a snapshot event or a thin one. */
export function verify({ body, header, now }: Delivery, secrets: string[]): Message | Refusal {
  const given = header("stripe-signature");
  if (!given) return { refused: "missing_signature", detail: "The Stripe-Signature header is missing. Pass it on." };
  const signed = readSignatureHeader(given);
  if (!signed)
    return { refused: "malformed", detail: "The Stripe-Signature header must read t=<time>,v1=<signature>." };
  const scheme = { header: "Stripe-Signature", algorithm: "sha256", secrets } as const;
  return checkTimestampedHmac({ body, now }, signed, scheme) ?? readMessage(body);
}
