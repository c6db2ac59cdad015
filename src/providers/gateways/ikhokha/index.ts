import { DAY } from "../../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { Api } from "./api.ts";
import { verifyCallback } from "./callbacks.ts";
import { createLink } from "./checkouts.ts";
import { linksOfDay, listActivity, paidLinks } from "./history.ts";
import { lookUp } from "./links.ts";
import { CURRENCY, type IkhokhaSettings, readSettings } from "./settings.ts";

export type { IkhokhaSettings };

/**
 * One iKhokha account, paid through payment links. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @experimental Much of iKhokha's API is known only at second hand, and it can be tried only with real money.
 * @example createPayments({ accounts: { rand: ikhokha({ appId, appSecret }) }, … })
 */
export function ikhokha(settings: IkhokhaSettings): Adapter {
  const account = readSettings(settings);
  const api = (io: ProviderIo): Api => new Api(account, io);
  return {
    provider: "ikhokha",
    fees: account.fees,
    label: account.label ?? "iKhokha",
    mode: account.mode,
    experimental: true,
    secrets: [account.appSecret],
    // iKhokha publishes no limit.
    requestsPerSecond: account.requestsPerSecond ?? 5,
    // Each link brings its own callback address, so there is nothing to subscribe to.
    webhookEvents: [],
    reportsFees: false,

    async identify(io) {
      await linksOfDay(api(io), io.now());
      // The application id names a key, which the merchant can replace.
      return null;
    },
    refuses({ amountMinor, currency }) {
      if (currency !== CURRENCY) return `iKhokha takes only ${CURRENCY}, not ${currency}.`;
      return amountMinor > 0 ? null : "iKhokha needs a sum above zero.";
    },
    verify: (delivery) => verifyCallback(account, delivery),
    lookUp: (query, io) => lookUp(api(io), query),
    listSnapshots: (window, io) => paidLinks(api(io), window),
    listActivity: (window, io) => listActivity(api(io), window),

    checkouts: {
      create: (request, io) => createLink(api(io), request),
      widget: false,
      needsEmail: false,
      // A link never expires, and history files it under the day that it was made, so only asking finds a late payment.
      watchAfterCloseMs: 90 * DAY,
      // No status is known to mean that money is on its way.
      processingMs: DAY,
    },
  };
}
