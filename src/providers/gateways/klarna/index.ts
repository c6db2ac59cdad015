import { describeAmount, type Money } from "../../../platform/money/amounts.ts";
import { DAY, HOUR } from "../../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { Api } from "./api.ts";
import { lookUp } from "./look-up.ts";
import { readOrder } from "./objects.ts";
import { capture, release, sendRefund } from "./operations.ts";
import { listLines, listPayouts } from "./payouts.ts";
import { permissions } from "./permissions.ts";
import { createSession, disableSession } from "./sessions.ts";
import { type Account, type KlarnaSettings, readSettings } from "./settings.ts";
import { listActivity } from "./settlements.ts";
import { testMode } from "./test-mode.ts";

export type { KlarnaSettings };

/** Under Klarna's tightest limit, which is on new sessions: 40 a second live, and 5 in the playground. */
const REQUESTS_PER_SECOND = { live: 35, test: 4 };

/** The most that a line, a capture or a refund may hold. */
const AMOUNT_MINOR_MAX = 100_000_000;

const KEY_LIFETIME_MS = DAY;

/** A well-formed id that no order has. */
const NO_ORDER = "00000000-0000-4000-8000-000000000000";

/**
 * One Klarna account. Every checkout ends in a reservation, to be captured at invoicing. It needs no webhook.
 * Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { later: klarna({ apiKey, region: "eu", purchaseCountry: "DE" }) }, … })
 */
export function klarna(settings: KlarnaSettings): Adapter {
  const account = readSettings(settings);
  const api = (io: ProviderIo): Api => new Api(account, io);
  return {
    provider: "klarna",
    fees: account.fees,
    label: account.label ?? "Klarna",
    mode: account.mode,
    secrets: [account.apiKey],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND[account.mode],
    webhookEvents: [],
    reportsFees: true,
    permissions: permissions(api),
    testMode: testMode(account),

    async identify(io) {
      // No call names the merchant. Klarna says that an order is missing only to a key that works.
      await readOrder(api(io), NO_ORDER);
      return null;
    },
    refuses: (money) => refusal(account, money),
    lookUp: (query, io) => lookUp(api(io), query),
    listActivity: (window, io) => listActivity(api(io), window),

    checkouts: {
      create: (request, io) => createSession(api(io), request),
      close: (attempt, io) => disableSession(api(io), attempt),
      widget: false,
      needsEmail: false,
      watchAfterCloseMs: 0,
      // Klarna decides a fraud review within a day.
      processingMs: 26 * HOUR,
    },
    refunds: {
      send: (request, io) => sendRefund(api(io), request),
      keyLifetimeMs: KEY_LIFETIME_MS,
      carriesOurId: true,
    },
    reservations: {
      when: "always",
      severalCaptures: true,
      keyLifetimeMs: KEY_LIFETIME_MS,
      capture: (request, io) => capture(api(io), request),
      release: (request, io) => release(api(io), request),
    },
    payouts: {
      list: (window, io) => listPayouts(api(io), window),
      lines: (payout, io) => listLines(api(io), payout),
      failedKeepsLines: true,
    },
  };
}

function refusal({ currencies, purchaseCountry }: Account, { amountMinor, currency }: Money): string | null {
  if (!currencies.includes(currency)) {
    return `This Klarna account takes ${currencies.join(", ")} in ${purchaseCountry}, not ${currency}.`;
  }
  if (amountMinor > 0 && amountMinor <= AMOUNT_MINOR_MAX) return null;
  return `Klarna takes sums above zero and up to ${describeAmount(AMOUNT_MINOR_MAX, currency)}.`;
}
