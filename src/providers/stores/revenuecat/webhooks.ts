import {
  bodyHash,
  checkTimestampedHmac,
  readSignatureHeader,
  signedByAny,
  unreadableMessage,
} from "../../adapter-kit/signatures.ts";
import type { Delivery, Message, PurchaseSubject, Refusal } from "../../contract/messages.ts";
import { isCharge, isRefund, listsEveryPeriod } from "./money.ts";
import { type Event, readEvent } from "./objects.ts";
import type { Account } from "./settings.ts";

export const WEBHOOK_EVENTS = [
  "INITIAL_PURCHASE",
  "RENEWAL",
  "NON_RENEWING_PURCHASE",
  "CANCELLATION",
  "UNCANCELLATION",
  "BILLING_ISSUE",
  "EXPIRATION",
  "SUBSCRIPTION_PAUSED",
  "PRODUCT_CHANGE",
  "SUBSCRIPTION_EXTENDED",
  "REFUND_REVERSED",
  "TRANSFER",
  "PURCHASE_REDEEMED",
  "TEMPORARY_ENTITLEMENT_GRANT",
];

const SIGNATURE = "X-RevenueCat-Webhook-Signature";

export function isAnonymous(appUserId: string): boolean {
  return appUserId.startsWith("$RCAnonymousID:");
}

function refusalOf({ webhookAuthorization, webhookSecret }: Account, delivery: Delivery): Refusal | null {
  const authorization = delivery.header("authorization");
  if (!authorization) {
    return { refused: "missing_signature", detail: "There is no Authorization header. Set one for the webhook." };
  }
  // The value is itself the secret, so hashes are compared, which hides its length too.
  if (!signedByAny([bodyHash(authorization)], webhookAuthorization, bodyHash)) {
    return { refused: "bad_signature", detail: "The whole Authorization header must equal webhookAuthorization." };
  }
  if (!webhookSecret) return null;
  const header = readSignatureHeader(delivery.header(SIGNATURE.toLowerCase()) ?? "");
  if (!header) {
    return {
      refused: "missing_signature",
      detail: `There is no readable ${SIGNATURE}. Turn signing on for the webhook.`,
    };
  }
  return checkTimestampedHmac(delivery, header, { header: SIGNATURE, algorithm: "sha256", secrets: webhookSecret });
}

/** One name is enough for a customer, but a transfer or a redeemed web purchase has customers on both sides. */
function customersOf(event: Event): string[] {
  const names = [event.app_user_id, event.original_app_user_id, ...(event.aliases ?? [])].flatMap((id) => id ?? []);
  const chosen = names.filter((id) => !isAnonymous(id));
  const transferred = [event.transferred_from, event.transferred_to, event.redeemed_from, event.redeemed_by].flatMap(
    (ids) => ids ?? [],
  );
  return [...new Set([...(chosen.length > 0 ? chosen : names.slice(0, 1)), ...transferred])];
}

function transactionOf(event: Event): Pick<PurchaseSubject, "transaction"> {
  const id = event.transaction_id;
  if (id === undefined || !listsEveryPeriod(event.store)) return {};
  if (isRefund(event)) return { transaction: { id, refunded: true } };
  return isCharge(event) ? { transaction: { id } } : {};
}

export function verifyDelivery(account: Account, delivery: Delivery): Message | Refusal {
  const refusal = refusalOf(account, delivery);
  if (refusal) return refusal;
  const event = readEvent(delivery.body);
  if (!event) return unreadableMessage(delivery.body, "The body is not a RevenueCat event with an id and a type.");
  const message = { type: event.type, key: event.id, keyIsSigned: account.webhookSecret !== undefined };
  if (!WEBHOOK_EVENTS.includes(event.type)) return { ...message, subject: null };
  const customerIds = customersOf(event);
  if (customerIds.length === 0) return { ...message, subject: null, problem: "The event names no customer." };
  return { ...message, subject: { purchase: { customerIds, ...transactionOf(event) } } };
}
