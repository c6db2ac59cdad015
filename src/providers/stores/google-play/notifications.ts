import { z } from "zod";
import { bodyHash } from "../../adapter-kit/signatures.ts";
import type { Message } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import { opaqueId } from "./objects.ts";
import { voidedSubject } from "./voided.ts";

const SUBSCRIPTION_TYPES: Record<number, string> = {
  1: "RECOVERED",
  2: "RENEWED",
  3: "CANCELED",
  4: "PURCHASED",
  5: "ON_HOLD",
  6: "IN_GRACE_PERIOD",
  7: "RESTARTED",
  8: "PRICE_CHANGE_CONFIRMED",
  9: "DEFERRED",
  10: "PAUSED",
  11: "PAUSE_SCHEDULE_CHANGED",
  12: "REVOKED",
  13: "EXPIRED",
  17: "ITEMS_CHANGED",
  18: "CANCELLATION_SCHEDULED",
  19: "PRICE_CHANGE_UPDATED",
  20: "PENDING_PURCHASE_CANCELED",
  22: "PRICE_STEP_UP_CONSENT_UPDATED",
};
const ONE_OFF_TYPES: Record<number, string> = { 1: "PURCHASED", 2: "CANCELED" };

const push = z.object({ message: z.object({ data: z.string(), messageId: opaqueId }) });
const change = z.object({ notificationType: z.int(), purchaseToken: opaqueId });
const notification = z.object({
  packageName: z.string().max(255),
  subscriptionNotification: change.optional(),
  oneTimeProductNotification: change.optional(),
  voidedPurchaseNotification: z.object({ purchaseToken: opaqueId, orderId: opaqueId.optional() }).optional(),
  pendingRefundReviewNotification: z.object({ orderId: opaqueId.optional() }).optional(),
  testNotification: z.object({}).optional(),
});

type EventContent = Pick<Message, "type" | "subject" | "problem">;

/** Reads an authenticated push. It refuses nothing, since Pub/Sub would send it again for days and slow the rest. */
export function readPush(body: Buffer, packageName: string): Message {
  const message = push.safeParse(parseJson(body.toString())).data?.message;
  const reading = message
    ? readNotification(Buffer.from(message.data, "base64").toString(), packageName)
    : unreadable("The body is not a Pub/Sub message. Turn off payload unwrapping on the push subscription.");
  // Every renewal has the same token and type, so only the message's id tells them apart.
  return { ...reading, key: message?.messageId ?? bodyHash(body), keyIsSigned: false };
}

function readNotification(text: string, packageName: string): EventContent {
  const parsed = notification.safeParse(parseJson(text)).data;
  if (!parsed) return unreadable("The message is not a notification from Google Play. Give Play a topic of its own.");
  if (parsed.packageName !== packageName) {
    const problem = `The notification is for ${parsed.packageName}. Correct packageName, or give each app its own topic.`;
    return { type: "OTHER_APP", subject: null, problem };
  }
  if (parsed.subscriptionNotification) {
    const { notificationType, purchaseToken: reference } = parsed.subscriptionNotification;
    const name = SUBSCRIPTION_TYPES[notificationType] ?? notificationType;
    const hints = { kind: "subscription", ...(name === "REVOKED" && { revoked: true }) };
    return { type: `SUBSCRIPTION_${name}`, subject: { purchase: { reference, hints } } };
  }
  if (parsed.oneTimeProductNotification) {
    const { notificationType, purchaseToken: reference } = parsed.oneTimeProductNotification;
    const type = `ONE_TIME_PRODUCT_${ONE_OFF_TYPES[notificationType] ?? notificationType}`;
    return { type, subject: { purchase: { reference, hints: { kind: "one_off" } } } };
  }
  if (parsed.voidedPurchaseNotification) {
    const { purchaseToken, orderId } = parsed.voidedPurchaseNotification;
    return { type: "VOIDED_PURCHASE", subject: { purchase: voidedSubject(purchaseToken, orderId) } };
  }
  if (parsed.pendingRefundReviewNotification) {
    const order = parsed.pendingRefundReviewNotification.orderId ?? "an order";
    const problem = `Google is reviewing a chargeback of ${order}. To contest it, answer Google within 24 hours.`;
    return { type: "PENDING_REFUND_REVIEW", subject: null, problem };
  }
  return { type: parsed.testNotification ? "TEST" : "UNKNOWN", subject: null };
}

function unreadable(problem: string): EventContent {
  return { type: "UNREADABLE", subject: null, problem };
}
