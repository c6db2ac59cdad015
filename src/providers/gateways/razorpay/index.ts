import { z } from "zod";
import { DAY, MINUTE } from "../../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { refusal } from "./amounts.ts";
import { Api } from "./api.ts";
import { chargeCard, createCustomer, prepareCharge, removeCard } from "./cards.ts";
import { createCheckout } from "./checkouts.ts";
import { listActivity, listSnapshots } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { collection } from "./objects.ts";
import { LATE_CAPTURE_MS } from "./orders.ts";
import { listLines, listPayouts } from "./payouts.ts";
import { sendRefund } from "./refunds.ts";
import { type RazorpaySettings, readSettings } from "./settings.ts";
import { TEST_MODE } from "./test-mode.ts";
import { verifyDelivery, WEBHOOK_EVENTS } from "./webhooks.ts";

export type { RazorpaySettings };

/** Razorpay publishes no limit, so this is a cautious one. */
const REQUESTS_PER_SECOND = 10;

/**
 * One Razorpay account. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { rupees: razorpay({ keyId, keySecret, webhookSecret }) }, … })
 */
export function razorpay(settings: RazorpaySettings): Adapter {
  const account = readSettings(settings);
  const api = (io: ProviderIo): Api => new Api(account, io);
  return {
    provider: "razorpay",
    fees: account.fees,
    label: account.label ?? "Razorpay",
    mode: account.mode,
    secrets: [account.keySecret, ...account.webhookSecret],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND,
    webhookEvents: WEBHOOK_EVENTS,
    reportsFees: true,
    testMode: TEST_MODE,

    async identify(io) {
      // Only webhooks name the merchant.
      await api(io).get("/orders?count=1", collection(z.unknown()));
      return null;
    },
    refuses: (money) => refusal(money, account.currencies),
    verify: (delivery) => verifyDelivery(account.webhookSecret, delivery),
    lookUp: (query, io) => lookUp(api(io), query),
    listSnapshots: (window, io) => listSnapshots(api(io), window),
    listActivity: (window, io) => listActivity(api(io), window),

    checkouts: {
      create: (request, io) => createCheckout(api(io), request),
      widget: true,
      needsEmail: true,
      mayFollowDecline: (fields) => !fields.has("razorpay_payment_id"),
      // An order can't be closed. The extra day is for a try in a tab that was left open.
      watchAfterCloseMs: LATE_CAPTURE_MS + DAY,
      // Past the 36 hours that a saved card takes, and before Razorpay sends an authorisation back at 3 days.
      processingMs: 2 * DAY,
    },
    refunds: {
      send: (request, io) => sendRefund(api(io), request),
      // Razorpay's key is for retrying after a timeout, and no lifetime is given. This covers such retries only.
      keyLifetimeMs: 15 * MINUTE,
      carriesOurId: true,
    },
    cards: {
      createCustomer: (customer, io) => createCustomer(api(io), customer),
      prepareCharge: (request, io) => prepareCharge(api(io), request),
      charge: (request, io) => chargeCard(api(io), request),
      remove: (card, io) => removeCard(api(io), card),
      // An order whose debit is still waiting may take a second one.
      keyLifetimeMs: 0,
      savesWithoutPayment: false,
    },
    payouts: {
      list: (window, io) => listPayouts(api(io), window),
      lines: (payout, io) => listLines(api(io), payout),
      failedKeepsLines: false,
    },
  };
}
