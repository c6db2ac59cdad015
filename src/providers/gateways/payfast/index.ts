import { DAY, SECOND } from "../../../platform/time.ts";
import type { Adapter, ProviderIo, Refunds } from "../../contract/adapter.ts";
import { Api } from "./api.ts";
import { chargeCard, removeCard } from "./cards.ts";
import { createCheckout } from "./checkouts.ts";
import { readPage, sharedHistory } from "./history.ts";
import { listActivity, listSnapshots } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { verifyDelivery } from "./notifications.ts";
import { listPayouts, readBalance } from "./payouts.ts";
import { sendRefund } from "./refunds.ts";
import { type PayfastSettings, readSettings, type SourceCheckSettings } from "./settings.ts";
import { sourceCheck } from "./source.ts";
import { testMode } from "./test-mode.ts";
import { refusal } from "./values.ts";

export type { PayfastSettings, SourceCheckSettings };

/** PayFast publishes no limit, and shuts a caller out for minutes once it is passed. */
const REQUESTS_PER_SECOND = 5;

/**
 * One PayFast account. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { rand: payfast({ merchantId, merchantKey, passphrase, mode: "live" }) }, … })
 */
export function payfast(settings: PayfastSettings): Adapter {
  const account = readSettings(settings);
  const api = (io: ProviderIo): Api => new Api(account, io);
  const source = account.sourceCheck && sourceCheck(account.sourceCheck);
  const historySince = sharedHistory();
  const refunds: Refunds = {
    send: (request, io) => sendRefund(api(io), request),
    keyLifetimeMs: 0,
    carriesOurId: false,
  };
  return {
    provider: "payfast",
    fees: account.fees,
    label: account.label ?? "PayFast",
    mode: account.mode,
    secrets: [account.passphrase],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND,
    // Each form names the webhook address, and there is nothing to subscribe to.
    webhookEvents: [],
    reportsFees: true,
    testMode: testMode(account.merchantId),

    merchantId: account.merchantId,
    async identify(io) {
      await readPage(api(io), { from: io.now(), to: io.now() }, 0, 1);
      return account.merchantId;
    },
    refuses: refusal,
    verify: (delivery) => verifyDelivery(account, source, delivery),
    lookUp: (query, io) => lookUp(api(io), historySince, query),
    listSnapshots: (window, io) => listSnapshots(api(io), window),
    listActivity: (window, io) => listActivity(api(io), window),

    checkouts: {
      create: (request, io) => createCheckout(api(io), request),
      widget: true,
      needsEmail: false,
      // A form never expires. This outlasts a tab left open over a weekend; reconciliation covers the rest.
      watchAfterCloseMs: 3 * DAY,
      // A transfer made on Friday has cleared by Monday.
      processingMs: 3 * DAY,
    },
    ...(account.hasRefunds && { refunds }),
    cards: {
      charge: (request, io) => chargeCard(api(io), request),
      remove: (card, io) => removeCard(api(io), card),
      keyLifetimeMs: 0,
      savesWithoutPayment: true,
      // PayFast answers only once the bank has, and its own plugin waits this long.
      timeoutMs: 45 * SECOND,
    },
    payouts: {
      list: (window, io) => listPayouts(api(io), window),
      balance: (io) => readBalance(api(io)),
      failedKeepsLines: false,
    },
  };
}
