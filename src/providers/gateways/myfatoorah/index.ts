import { DAY, HOUR, isoTime, MINUTE, SECOND } from "../../../platform/time.ts";
import type { Adapter, Cards, ProviderIo, Reservations } from "../../contract/adapter.ts";
import { refusal } from "./amounts.ts";
import { Api, wasRefused } from "./api.ts";
import { chargeCard, removeCard } from "./cards.ts";
import { createCheckout } from "./checkouts.ts";
import { WEBHOOK_EVENTS } from "./events.ts";
import { probeReport } from "./invoice-report.ts";
import { listActivity } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { listLines, listPayouts, probeDeposits } from "./payouts.ts";
import { sendRefund } from "./refunds.ts";
import { capture, release } from "./reservations.ts";
import { type MyFatoorahSettings, readSettings } from "./settings.ts";
import { testMode } from "./test-mode.ts";
import { logPages } from "./webhook-log.ts";
import { verifyDelivery } from "./webhooks.ts";

export type { MyFatoorahSettings };

/** MyFatoorah limits look-ups and publishes no figure, so this is a cautious guess. */
const REQUESTS_PER_SECOND = 5;

/** The least that MyFatoorah advises. */
const TIMEOUT_MS = 30 * SECOND;

/**
 * Keys are sent, and Kuwaiti and Saudi accounts honour them for 250 minutes. But nothing is promised of a key whose
 * first request failed or is still running, and those are the very requests that would be sent again.
 */
const KEY_LIFETIME_MS = 0;

/**
 * One MyFatoorah account. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { knet: myfatoorah({ apiKey, webhookSecret, mode: "test" }) }, … })
 */
export function myfatoorah(settings: MyFatoorahSettings): Adapter {
  const account = readSettings(settings);
  const api = (io: ProviderIo): Api => new Api(account, io);
  const cards: Cards = {
    // A customer is only a reference of our choosing. The key keeps two shops' customers apart.
    createCustomer: async ({ key }) => key,
    charge: (request, io) => chargeCard(api(io), request),
    remove: (card, io) => removeCard(api(io), card),
    keyLifetimeMs: KEY_LIFETIME_MS,
    savesWithoutPayment: false,
  };
  const reservations: Reservations = {
    when: "on_request",
    severalCaptures: false,
    capture: (request, io) => capture(api(io), request),
    release: (request, io) => release(api(io), request),
    // No key is relied on: an invoice takes only one capture or release. This outlasts a night's outage.
    keyLifetimeMs: DAY,
  };
  return {
    provider: "myfatoorah",
    fees: account.fees,
    label: account.label ?? "MyFatoorah",
    mode: account.mode,
    secrets: [account.apiKey, ...account.webhookSecret],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND,
    timeoutMs: TIMEOUT_MS,
    webhookEvents: WEBHOOK_EVENTS,
    reportsFees: true,
    testMode: testMode(account),

    async identify(io) {
      // No call names the merchant. This one needs the permission that is easiest to forget.
      await logPages(api(io), { Start: isoTime(io.now() - MINUTE) }, wasRefused).next();
      return null;
    },
    refuses: (money) => refusal(money, account.currency),
    verify: (delivery) => verifyDelivery(account.webhookSecret, delivery),
    lookUp: (query, io) => lookUp(api(io), query),
    listActivity: (window, io) => listActivity(api(io), window),
    permissions: [
      {
        name: "GetInvoicesReport",
        neededFor: "reconciling payments that raised no webhook",
        optional: true,
        probe: (io) => probeReport(api(io), { from: io.now() - DAY, to: io.now() }),
      },
      { name: "GetDepositedInvoices", neededFor: "payouts", optional: true, probe: (io) => probeDeposits(api(io)) },
    ],

    checkouts: {
      create: (request, io) => createCheckout(api(io), request),
      widget: true,
      needsEmail: false,
      // An invoice can't be cancelled, and KNET may correct a result late. This outlasts a weekend.
      watchAfterCloseMs: 3 * DAY,
      // Every method answers within minutes.
      processingMs: 3 * HOUR,
    },
    refunds: {
      send: (request, io) => sendRefund(api(io), request),
      keyLifetimeMs: KEY_LIFETIME_MS,
      carriesOurId: true,
    },
    payouts: {
      list: (window, io) => listPayouts(api(io), window),
      lines: (payout, io) => listLines(api(io), payout),
      failedKeepsLines: true,
    },
    ...(account.savedCards && { cards }),
    ...(account.holdDays && { reservations }),
  };
}
