import { storeAdapter } from "../../adapter-kit/stores.ts";
import { TokenCache } from "../../adapter-kit/tokens.ts";
import type { Adapter, ProviderIo } from "../../contract/adapter.ts";
import { signIn } from "./access-token.ts";
import { Api, dataOf } from "./api.ts";
import { acknowledge, lookUp } from "./look-up.ts";
import { readPush } from "./notifications.ts";
import { opaqueId, voidedPage } from "./objects.ts";
import { PushKeys } from "./push-keys.ts";
import { refusePush } from "./push-token.ts";
import { type GooglePlaySettings, readSettings } from "./settings.ts";
import { listVoided, VOIDED_PATH } from "./voided.ts";

export type { GooglePlaySettings };

/** Under the reported quota of 3000 calls a minute. */
const REQUESTS_PER_SECOND = 40;

/**
 * One app on Google Play. Throws `invalid_config`, naming the field, if a setting is wrong.
 * @example createPayments({ accounts: { android: googlePlay({ packageName, serviceAccountKey, pushServiceAccount }) }, … })
 */
export function googlePlay(settings: GooglePlaySettings): Adapter {
  const account = readSettings(settings);
  const tokens = new TokenCache((io) => signIn(account, io));
  const keys = new PushKeys(account.apiUrl);
  const api = (io: ProviderIo): Api => new Api(account, tokens, io);
  return storeAdapter({
    provider: "google-play",
    label: account.label ?? "Google Play",
    mode: account.mode,
    secrets: [account.serviceAccountKey.pem],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND,
    webhookEvents: ["subscriptions", "voided purchases", "one-time products"],

    merchantId: account.packageName,
    async identify(io) {
      // The only read that needs no token. Like reading orders, it needs the permission for financial data.
      dataOf(await api(io).call("GET", `${VOIDED_PATH}?maxResults=1`), voidedPage);
      return account.packageName;
    },
    verify: async (delivery, io) =>
      (await refusePush(account, keys, delivery, io)) ?? readPush(delivery.body, account.packageName),

    purchases: {
      lookUp: (query, io) => lookUp(api(io), query),
      readProof({ proof }) {
        const reference = opaqueId.safeParse(proof).data;
        return reference
          ? { reference }
          : "The proof must be the purchase token, as Purchase.getPurchaseToken() gives it.";
      },
      acknowledge: (purchase, io) => acknowledge(api(io), purchase),
      listChanged: (window, io) => listVoided(api(io), window),
      indicative: true,
      relays: false,
      allowSandbox: account.allowSandbox,
    },
  });
}
