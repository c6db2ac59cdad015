import type { Drill } from "../../drills/drill.ts";
import { forgedReturn } from "../../drills/gateways/forged-return.ts";
import { forgedWebhook } from "../../drills/gateways/forged-webhook.ts";
import { lostWebhooks } from "../../drills/gateways/lost-webhooks.ts";
import { outOfOrder } from "../../drills/gateways/out-of-order.ts";
import { longOutage, shortOutage } from "../../drills/gateways/outage.ts";
import { race } from "../../drills/gateways/race.ts";
import { bankTransfer } from "./bank-transfer.ts";
import { cashOnDelivery } from "./cash-on-delivery.ts";
import { dashboardRefund } from "./dashboard-refund.ts";
import { declineThenRetry } from "./decline-then-retry.ts";
import { dispute } from "./dispute.ts";
import { doubleCharge } from "./double-charge.ts";
import { lostRefundReply } from "./lost-refund-reply.ts";
import { membership } from "./membership.ts";
import { shortPayout } from "./payout.ts";
import { reconciliation } from "./reconciliation.ts";
import { refundBeforePayment } from "./refund-before-payment.ts";
import { refundFailsLater } from "./refund-fails-later.ts";
import { savedCard } from "./saved-card.ts";
import { shortCapture } from "./short-capture.ts";
import { slowMoney } from "./slow-money.ts";
import { storeSubscription } from "./store-subscription.ts";
import { topUp } from "./top-up.ts";
import { transferOnStatement } from "./transfer-on-statement.ts";

/** The demo's stories, under their headings. Each plays on the first provider that it applies to. */
export const CHAPTERS: Record<string, Drill[]> = {
  "When messages misbehave": [
    race,
    outOfOrder,
    forgedWebhook,
    forgedReturn,
    lostWebhooks,
    declineThenRetry,
    shortOutage,
    longOutage,
  ],
  "When money goes back": [
    refundBeforePayment,
    lostRefundReply,
    dashboardRefund,
    refundFailsLater,
    dispute,
    doubleCharge,
    reconciliation,
  ],
  "Other ways to pay": [
    slowMoney,
    savedCard,
    membership,
    storeSubscription,
    shortCapture,
    bankTransfer,
    cashOnDelivery,
    topUp,
  ],
  "To the bank": [shortPayout, transferOnStatement],
};

export const STORIES: Drill[] = Object.values(CHAPTERS).flat();
