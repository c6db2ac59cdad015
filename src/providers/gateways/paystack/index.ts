import { z } from "zod";
import { DAY } from "../../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { refusal } from "./amounts.ts";
import { Api, dataOf } from "./api.ts";
import { chargeCard, removeCard } from "./cards.ts";
import { createCheckout } from "./checkouts.ts";
import { listActivity, listSnapshots } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { listLines, listPayouts } from "./payouts.ts";
import { sendRefund } from "./refunds.ts";
import { type PaystackSettings, readSettings } from "./settings.ts";
import { TEST_MODE } from "./test-mode.ts";
import { verifyDelivery, WEBHOOK_EVENTS } from "./webhooks.ts";

export type { PaystackSettings };

/** Under Paystack's limits for one endpoint: 600 calls a minute live, and 100 in test mode. */
const REQUESTS_PER_SECOND = { live: 9, test: 1.5 };

/**
 * One Paystack account. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { naira: paystack({ secretKey }) }, … })
 */
export function paystack(settings: PaystackSettings): Adapter {
  const account = readSettings(settings);
  const api = (io: ProviderIo): Api => new Api(account, io);
  return {
    provider: "paystack",
    fees: account.fees,
    label: account.label ?? "Paystack",
    mode: account.mode,
    secrets: [...new Set([account.secretKey, ...account.legacyKeys, ...account.webhookSecrets])],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND[account.mode],
    webhookEvents: WEBHOOK_EVENTS,
    reportsFees: true,
    testMode: TEST_MODE,

    async identify(io) {
      // No call names the merchant of a new account. This one needs a scope that look-ups need anyway.
      dataOf(await api(io).call("/transaction?perPage=1"), z.array(z.unknown()));
      return null;
    },
    refuses: (money) => refusal(money, account.currencies),
    verify: (delivery) => verifyDelivery(account, delivery),
    lookUp: (query, io) => lookUp(api(io), query),
    listSnapshots: (window, io) => listSnapshots(api(io), window),
    listActivity: (window, io) => listActivity(api(io), window),

    checkouts: {
      create: (request, io) => createCheckout(api(io), request),
      widget: true,
      needsEmail: true,
      // A page can't be closed. This outlasts a tab left open over a weekend; reconciliation covers the rest.
      watchAfterCloseMs: 3 * DAY,
      // A transfer made on Friday has cleared by Monday.
      processingMs: 3 * DAY,
    },
    refunds: {
      send: (request, io) => sendRefund(api(io), request),
      // Paystack doesn't promise to refuse a refund's reference the second time.
      keyLifetimeMs: 0,
      carriesOurId: true,
    },
    cards: {
      charge: (request, io) => chargeCard(api(io), account.mode, request),
      remove: (card, io) => removeCard(api(io), card),
      // References are not known to expire. Past a month, a person should decide whether the charge is still wanted.
      keyLifetimeMs: 30 * DAY,
      savesWithoutPayment: false,
    },
    payouts: {
      list: (window, io) => listPayouts(api(io), window),
      lines: (payout, io) => listLines(api(io), payout),
      failedKeepsLines: false,
    },
  };
}
