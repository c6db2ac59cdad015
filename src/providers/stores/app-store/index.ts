import { storeAdapter } from "../../adapter-kit/stores.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { Api } from "./api.ts";
import { openEnvironments } from "./environments.ts";
import { lookUp } from "./look-up.ts";
import { listChanged, readProof, verifyDelivery } from "./notifications.ts";
import { type AppStoreSettings, readSettings } from "./settings.ts";
import { Verifier } from "./verifier.ts";

export type { AppStoreSettings };

/** Under Apple's 50 calls a second, of which the sandbox allows a tenth. */
const REQUESTS_PER_SECOND = { live: 40, test: 4 };

/**
 * One app in Apple's App Store. It needs the package `@apple/app-store-server-library`. Throws `invalid_config` if
 * that is missing or a setting is wrong.
 * @example createPayments({ accounts: { ios: appStore({ bundleId, appAppleId, issuerId, keyId, privateKey }) }, … })
 */
export function appStore(settings: AppStoreSettings): Adapter {
  const account = readSettings(settings);
  const verifier = new Verifier(account);
  const api = (io: ProviderIo): Api => new Api(account, verifier, io);
  return storeAdapter({
    provider: "app-store",
    label: account.label ?? "App Store",
    mode: account.mode,
    secrets: [...new Set([account.privateKey, settings.privateKey])],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND[account.mode],
    // Apple sends every kind, and offers no choice.
    webhookEvents: [],

    merchantId: account.bundleId,
    async identify(io) {
      await openEnvironments(api(io));
      return account.bundleId;
    },
    verify: (delivery) => verifyDelivery(verifier, delivery),
    purchases: {
      lookUp: (query, io) => lookUp(api(io), query),
      readProof: ({ proof }) => readProof(verifier, proof),
      listChanged: (window, io) => listChanged(api(io), window),
      indicative: true,
      relays: false,
      allowSandbox: account.allowSandbox,
    },
  });
}
