import { createHmac } from "node:crypto";
import { type Instant, MINUTE } from "../../../../platform/time.ts";
import { buildStoreSimulator } from "../../../simulator-kit/build-store.ts";
import type { SimulatorOptions } from "../../../simulator-kit/simulator.ts";
import type { StoreSimulator } from "../../../simulator-kit/store.ts";
import { unixSeconds } from "../../../simulator-kit/wire.ts";
import { eventsFor } from "./events.ts";
import { type Customers, failure, routes } from "./routes.ts";
import { appUserId, PROJECT_ID } from "./views.ts";

/**
 * RevenueCat, with state and in its wire format. It reports App Store purchases, unless `sameAs` names another's.
 * @example const simulator = revenuecatSimulator(); await simulator.listen(); simulator.buy({ customerId });
 */
export function revenuecatSimulator(options: SimulatorOptions = {}): StoreSimulator {
  return buildStoreSimulator(options, (world, records) => {
    const customers: Customers = new Map();
    const keys = {
      secretKey: `sk_${world.random(28)}`,
      v1SecretKey: `sk_${world.random(28)}`,
      webhookAuthorization: `Bearer ${world.random(32)}`,
      webhookSecret: world.random(48),
    };
    const headersFor = (body: string, now: Instant): Record<string, string> => {
      const signature = createHmac("sha256", keys.webhookSecret)
        .update(`${unixSeconds(now)}.${body}`)
        .digest("hex");
      return {
        authorization: keys.webhookAuthorization,
        "x-revenuecat-webhook-signature": `t=${unixSeconds(now)},v1=${signature}`,
      };
    };
    return {
      provider: "revenuecat",
      label: "RevenueCat",
      store: "app_store",
      upgradeReplaces: false,
      needsAcknowledging: false,
      settings: () => ({ projectId: PROJECT_ID, ...keys }),
      routes: routes(world, records, customers),
      authorized: ({ path, headers }) =>
        headers.authorization === `Bearer ${path.startsWith("/v1/") ? keys.v1SecretKey : keys.secretKey}`,
      failure,
      webhooks: {
        retryDelaysMs: [5, 10, 20, 40, 80].map((minutes) => minutes * MINUTE),
        timeoutMs: MINUTE,
        acknowledges: ({ status }) => status === 200,
      },
      name() {
        const first = 10 ** 15 + Number.parseInt(world.random(10), 16) * 1000;
        return { reference: `rc${world.random(24)}`, transactionIdAt: (place) => String(first + place) };
      },
      changed(change) {
        const { purchase } = change;
        customers.set(appUserId(purchase), (customers.get(appUserId(purchase)) ?? new Set()).add(purchase.reference));
        for (const fields of eventsFor(change)) {
          const event = { id: world.random(32), event_timestamp_ms: world.now(), ...fields };
          const body = JSON.stringify({ api_version: "1.0", event });
          world.raise({ type: event.type, attemptId: null, sign: (now) => ({ body, headers: headersFor(body, now) }) });
        }
      },
      // The app has nothing to hand over but who it is logged in as.
      proof: appUserId,
    };
  });
}
