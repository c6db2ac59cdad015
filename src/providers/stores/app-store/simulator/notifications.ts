import { v4 as uuid } from "uuid";
import { HOUR, SECOND } from "../../../../platform/time.ts";
import type { StoreChange } from "../../../simulator-kit/store-records.ts";
import type { WebhookPolicy } from "../../../simulator-kit/webhook-queue.ts";
import type { State } from "./state.ts";
import { appView, isSubscription, renewalView, STATUS, transactionView } from "./views.ts";

export function webhookPolicy(sandbox: boolean): WebhookPolicy {
  return {
    retryDelaysMs: sandbox ? [] : [1, 12, 24, 48, 72].map((hours) => hours * HOUR),
    timeoutMs: 5 * SECOND,
    acknowledges: ({ status }) => status >= 200 && status <= 206,
  };
}

/** Null for a new account token, of which Apple sends no word. */
function namesOf({ type, purchase, before }: StoreChange): [type: string, subtype?: string] | null {
  const names: Record<StoreChange["type"], [string, string?] | null> = {
    bought: isSubscription(purchase) ? ["SUBSCRIBED", "INITIAL_BUY"] : ["ONE_TIME_CHARGE"],
    renewed: ["DID_RENEW"],
    recovered: ["DID_RENEW", "BILLING_RECOVERY"],
    grace_began: ["DID_FAIL_TO_RENEW", "GRACE_PERIOD"],
    hold_began: ["GRACE_PERIOD_EXPIRED"],
    cancelled: ["DID_CHANGE_RENEWAL_STATUS", "AUTO_RENEW_DISABLED"],
    expired: ["EXPIRED", before.state === "on_hold" ? "BILLING_RETRY" : "VOLUNTARY"],
    refunded: ["REFUND"],
    refund_reversed: ["REFUND_REVERSED"],
    revoked: ["REVOKE"],
    upgraded: ["DID_CHANGE_RENEWAL_PREF", "UPGRADE"],
    transferred: null,
  };
  return names[type];
}

export function notify({ world, signer, history }: State, change: StoreChange): void {
  const names = namesOf(change);
  if (!names) return;
  const [notificationType, subtype] = names;
  const { purchase } = change;
  const at = world.now();
  const notificationUUID = uuid({ random: Buffer.from(world.random(32), "hex") });
  const transaction = transactionView(purchase, change.transaction, at);
  const renewal = isSubscription(purchase) && renewalView(purchase, at);
  const status = STATUS[purchase.state];

  let signed: string | undefined;
  const signedPayload = (): string => {
    signed ??= signer.sign({
      notificationType,
      subtype,
      notificationUUID,
      version: "2.0",
      signedDate: at,
      data: {
        ...appView(purchase),
        bundleVersion: "1",
        signedTransactionInfo: signer.sign(transaction),
        ...(renewal && { status, signedRenewalInfo: signer.sign(renewal) }),
      },
    });
    return signed;
  };
  history.push({ at, sandbox: purchase.sandbox, signedPayload });
  world.raise({
    type: notificationType,
    attemptId: null,
    policy: webhookPolicy(purchase.sandbox),
    sign: () => ({ body: JSON.stringify({ signedPayload: signedPayload() }) }),
  });
}
