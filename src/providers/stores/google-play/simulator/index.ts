import {
  buildStoreSimulator,
  type SimulatorOptions,
  STORE_PRODUCTS,
  type StorePurchase,
  type StoreSimulator,
} from "../../../simulator-kit/index.ts";
import { Identity, PACKAGE_NAME } from "./identity.ts";
import { digits, PUSH_POLICY, publish } from "./pushes.ts";
import { apiRoutes, googleError, type Play } from "./routes.ts";
import { isSubscription } from "./views.ts";

const REASONS = {
  400: "invalid",
  401: "authError",
  404: "notFound",
  429: "rateLimitExceeded",
  500: "backendError",
  503: "backendError",
};

/**
 * Google Play, its accounts service and Pub/Sub at one address, with state and in their wire formats.
 * @example const simulator = googlePlaySimulator(); await simulator.listen(); simulator.buy({ customerId });
 */
export function googlePlaySimulator(options: SimulatorOptions = {}): StoreSimulator {
  return buildStoreSimulator(options, (world, records) => {
    const identity = new Identity(world);
    const play: Play = { world, records, tokens: new Map(), endedAt: new Map() };
    const entitlements = Object.fromEntries(
      Object.entries(STORE_PRODUCTS).map(([id, sold]) => [id, sold.entitlements]),
    );
    return {
      provider: "google-play",
      label: "Google Play",
      store: "play_store",
      upgradeReplaces: true,
      needsAcknowledging: true,
      sells: ["alongWith", "rental"],
      settings: () => ({ packageName: PACKAGE_NAME, ...identity.settings(), entitlements }),
      routes: [...identity.routes(), ...apiRoutes(play)],
      authorized: (call) => identity.authorized(call),
      failure: ({ status, message }) => googleError(status, REASONS[status], message),
      webhooks: PUSH_POLICY,
      proof: ({ reference }) => reference,
      name() {
        const reference = `${world.random(24)}.AO-J1O${world.random(96)}`;
        const first = `GPA.${[4, 4, 4, 5].map((length) => digits(world, length)).join("-")}`;
        play.tokens.set(first, reference);
        return { reference, transactionIdAt: (place) => (place === 0 ? first : `${first}..${place - 1}`) };
      },
      changed(change) {
        noteEnd(play, change.purchase);
        if (change.purchase.replaces) noteEnd(play, records.get(change.purchase.replaces));
        publish(world, identity, change);
      },
    };
  });
}

function noteEnd({ endedAt, world }: Play, purchase: StorePurchase): void {
  const { reference, state } = purchase;
  if (isSubscription(purchase) && (state === "expired" || state === "revoked")) {
    endedAt.set(reference, endedAt.get(reference) ?? world.now());
  } else endedAt.delete(reference);
}
