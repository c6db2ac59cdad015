import { z } from "zod";
import { DAY } from "../../../platform/time.ts";
import { text } from "../../adapter-kit/fields.ts";
import { TokenCache } from "../../adapter-kit/tokens.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { Api } from "./api.ts";
import { chargeCard, removeCard } from "./cards.ts";
import { closeCheckout, createCheckout } from "./checkouts.ts";
import { listActivity, listSnapshots } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { listLines, listPayouts } from "./payouts.ts";
import { sendRefund } from "./refunds.ts";
import { readSettings, type StitchSettings } from "./settings.ts";
import { testMode } from "./test-mode.ts";
import { signIn } from "./tokens.ts";
import { verifyDelivery, WEBHOOK_EVENTS } from "./webhooks.ts";

export type { StitchSettings };

const IDENTIFY = {
  query: "query Identify { client { clientId } }",
  data: z.object({ client: z.object({ clientId: text }) }),
};

/** Stitch asks for unique nonces, but doesn't document what it does with a repeat. */
const KEY_LIFETIME_MS = 0;

/**
 * One client of the Stitch API. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { rand: stitch({ clientId, clientSecret, webhookSecret }) }, … })
 */
export function stitch(settings: StitchSettings): Adapter {
  const account = readSettings(settings);
  const tokens = new TokenCache((io) => signIn(account, io));
  const api = (io: ProviderIo): Api => new Api(account, tokens, io);
  return {
    provider: "stitch",
    fees: account.fees,
    label: account.label ?? "Stitch",
    mode: account.mode,
    secrets: [account.clientSecret, ...account.webhookSecret],
    // Stitch publishes no limit.
    requestsPerSecond: account.requestsPerSecond ?? 10,
    webhookEvents: WEBHOOK_EVENTS,
    reportsFees: false,
    testMode: testMode(account),

    identify: async (io) => (await api(io).call(IDENTIFY)).client.clientId,
    refuses: ({ currency }) => (currency === "ZAR" ? null : `Stitch takes ZAR, and not ${currency}.`),
    verify: (delivery) => verifyDelivery(account, delivery),
    lookUp: (query, io) => lookUp(api(io), query),
    listSnapshots: (window, io) => listSnapshots(api(io), window),
    listActivity: (window, io) => listActivity(api(io), window),

    checkouts: {
      create: (request, io) => createCheckout(api(io), request),
      close: (attempt, io) => closeCheckout(api(io), attempt),
      widget: false,
      mayFollowDecline: (fields) => ["failed", "closed"].includes(fields.get("status") ?? ""),
      fixedReturn: { attemptId: "externalReference", checkoutId: "id" },
      needsEmail: false,
      watchAfterCloseMs: 0,
      // Stitch itself gives a bank payment up after seven days.
      processingMs: 8 * DAY,
    },
    refunds: {
      send: (request, io) => sendRefund(api(io), request),
      keyLifetimeMs: KEY_LIFETIME_MS,
      carriesOurId: true,
    },
    payouts: {
      list: (window, io) => listPayouts(api(io), window),
      lines: (payout, io) => listLines(api(io), payout),
      failedKeepsLines: false,
    },
    ...(account.savedCards && {
      cards: {
        charge: (request, io) => chargeCard(api(io), request),
        remove: (card, io) => removeCard(api(io), card),
        keyLifetimeMs: KEY_LIFETIME_MS,
        savesWithoutPayment: true,
      },
    }),
  };
}
