import { storeAdapter } from "../../adapter-kit/stores.ts";
import type { Adapter } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { Api } from "./api.ts";
import { lookUp } from "./look-up.ts";
import { listOf, named } from "./objects.ts";
import { type RevenueCatSettings, readSettings } from "./settings.ts";
import { verifyDelivery, WEBHOOK_EVENTS } from "./webhooks.ts";

export type { RevenueCatSettings };

/** Under RevenueCat's 480 calls a minute. */
const REQUESTS_PER_SECOND = 7;

/**
 * One RevenueCat project. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { apps: revenuecat({ projectId, secretKey, v1SecretKey, webhookAuthorization }) }, … })
 */
export function revenuecat(settings: RevenueCatSettings): Adapter {
  const account = readSettings(settings);
  return storeAdapter({
    provider: "revenuecat",
    label: account.label ?? "RevenueCat",
    mode: account.mode,
    secrets: [
      account.secretKey,
      account.v1SecretKey,
      ...account.webhookAuthorization,
      ...(account.webhookSecret ?? []),
    ],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND,
    webhookEvents: WEBHOOK_EVENTS,

    merchantId: account.projectId,
    async identify(io) {
      const api = new Api(account, io);
      const customers = await api.find(["customers"], listOf(named), "?limit=1");
      if (!customers) throw new ProviderError("credentials", "RevenueCat has no such project. Check projectId.");
      // The v1 key can be tried only on a customer who exists, or it would make one.
      for (const { id } of customers.items.slice(0, 1)) await api.receipts(id);
      return account.projectId;
    },
    verify: (delivery) => verifyDelivery(account, delivery),
    purchases: {
      lookUp: (query, io) => lookUp(new Api(account, io), query, io.now()),
      readProof: ({ customerId }) => ({ customerIds: [customerId] }),
      indicative: true,
      relays: true,
      allowSandbox: account.allowSandbox,
    },
  });
}
