import { isoTime, MINUTE, SECOND } from "../../../../platform/time.ts";
import type { StoreChange, WebhookPolicy, World } from "../../../simulator-kit/index.ts";
import { type Identity, PACKAGE_NAME } from "./identity.ts";
import { isSubscription } from "./views.ts";

/** Pub/Sub with a retry policy: from 10 seconds up to 10 minutes, for 7 days. */
export const PUSH_POLICY: WebhookPolicy = {
  retryDelaysMs: Array.from({ length: 1013 }, (_, tries) => Math.min(10 * SECOND * 2 ** tries, 10 * MINUTE)),
  timeoutMs: 10 * SECOND,
  acknowledges: ({ status }) => [102, 200, 201, 202, 204].includes(status),
};

const NUMBERS = {
  RECOVERED: 1,
  RENEWED: 2,
  CANCELED: 3,
  PURCHASED: 4,
  ON_HOLD: 5,
  IN_GRACE_PERIOD: 6,
  REVOKED: 12,
  EXPIRED: 13,
};

type Notification = [type: string, fields: object];

function subscriptionTypes({ type, purchase, before }: StoreChange): (keyof typeof NUMBERS)[] {
  if (type === "bought" || type === "upgraded") return ["PURCHASED"];
  if (type === "renewed") return ["RENEWED"];
  if (type === "cancelled") return ["CANCELED"];
  if (purchase.state === before.state) return [];
  if (purchase.state === "active") return [before.state === "grace" ? "RENEWED" : "RECOVERED"];
  if (purchase.state === "expired") return before.renews ? ["CANCELED", "EXPIRED"] : ["EXPIRED"];
  return [({ grace: "IN_GRACE_PERIOD", on_hold: "ON_HOLD", revoked: "REVOKED" } as const)[purchase.state]];
}

/** Google has no word for a transfer, or for a refund that is taken back. Only a change of state shows. */
function notificationsOf(change: StoreChange): Notification[] {
  const { type, purchase, before, transaction } = change;
  const about = { version: "1.0", purchaseToken: purchase.reference };
  const productType = isSubscription(purchase) ? 1 : 2;
  const voidedPurchaseNotification = {
    purchaseToken: purchase.reference,
    orderId: transaction.id,
    productType,
    refundType: 1,
  };
  const voided: Notification[] = type === "refunded" ? [["VOIDED_PURCHASE", { voidedPurchaseNotification }]] : [];
  if (isSubscription(purchase)) {
    const changes = subscriptionTypes(change).map(
      (name): Notification => [
        `SUBSCRIPTION_${name}`,
        { subscriptionNotification: { ...about, notificationType: NUMBERS[name] } },
      ],
    );
    return [...changes, ...voided];
  }
  if (type === "refunded" || (type !== "bought" && purchase.state === before.state)) return voided;
  const [name, notificationType] = purchase.state === "active" ? ["PURCHASED", 1] : ["CANCELED", 2];
  return [
    [`ONE_TIME_PRODUCT_${name}`, { oneTimeProductNotification: { ...about, notificationType, sku: purchase.product } }],
  ];
}

export function digits(world: World, length: number): string {
  return world.random(length).replace(/[a-f]/g, (letter) => String(Number.parseInt(letter, 16) % 10));
}

export function publish(world: World, identity: Identity, change: StoreChange): void {
  for (const [type, fields] of notificationsOf(change)) {
    const notification = { version: "1.0", packageName: PACKAGE_NAME, eventTimeMillis: String(world.now()), ...fields };
    const data = Buffer.from(JSON.stringify(notification)).toString("base64");
    const message = { data, messageId: digits(world, 17), publishTime: isoTime(world.now()) };
    const body = JSON.stringify({ message, subscription: "projects/example/subscriptions/play" });
    world.raise({
      type,
      attemptId: null,
      sign: (now) => ({ headers: { authorization: `Bearer ${identity.pushToken(now)}` }, body }),
    });
  }
}
