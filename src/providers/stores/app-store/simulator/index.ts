import { type KeyObject, verify } from "node:crypto";
import { type Instant, SECOND } from "../../../../platform/time.ts";
import { buildStoreSimulator } from "../../../simulator-kit/build-store.ts";
import type { SimulatorOptions } from "../../../simulator-kit/simulator.ts";
import { STORE_PRODUCTS, type StoreSimulator } from "../../../simulator-kit/store.ts";
import { type StoreChange, transactionOf } from "../../../simulator-kit/store-records.ts";
import { notify, webhookPolicy } from "./notifications.ts";
import { failure, routes } from "./routes.ts";
import { newKey, newSigner } from "./signing.ts";
import type { AppStoreQuirks, State } from "./state.ts";
import { APP, transactionView } from "./views.ts";

const API_KEY = { issuerId: "00000000-0000-4000-8000-000000000001", keyId: "SIMULATED1" };

/**
 * Apple's App Store, with state and in its wire format. It signs under a root of its own, which only an account with
 * its `settings` trusts.
 * @example const simulator = appStoreSimulator(); await simulator.listen(); simulator.buy({ customerId });
 */
export function appStoreSimulator(options: SimulatorOptions = {}): StoreSimulator & { quirks: AppStoreQuirks } {
  const quirks = { unreleased: false };
  const simulator = buildStoreSimulator(options, (world, records) => {
    const signer = newSigner(world.random);
    const apiKey = newKey(world.random);
    const privateKey = apiKey.export({ type: "pkcs8", format: "pem" });
    const state: State = {
      world,
      records,
      signer,
      byTransaction: new Map(),
      ofSameBuyer: new Map(),
      byFirstCustomer: new Map(),
      history: [],
    };
    return {
      provider: "app-store",
      label: "App Store",
      store: "app_store",
      upgradeReplaces: false,
      needsAcknowledging: false,
      settings: () => ({
        ...APP,
        ...API_KEY,
        privateKey,
        simulatorRoot: signer.root,
        entitlements: Object.fromEntries(
          Object.entries(STORE_PRODUCTS).map(([id, sold]) => [id, [...sold.entitlements]]),
        ),
      }),
      routes: [...routes(state, false), ...routes(state, true)],
      authorized: ({ path, headers }) =>
        (path.startsWith("/sandbox/") || !quirks.unreleased) &&
        isValidToken(headers.authorization ?? "", apiKey, world.now()),
      failure: (refusal) => failure(state, refusal),
      webhooks: webhookPolicy(world.mode === "test"),
      name() {
        const stem = 2 * 10 ** 14 + Number.parseInt(world.random(11), 16);
        const transactionIdAt = (place: number): string => `${stem}${String(place).padStart(3, "0")}`;
        return { reference: transactionIdAt(0), transactionIdAt };
      },
      changed(change) {
        index(state, change);
        notify(state, change);
      },
      proof: (purchase) => signer.sign(transactionView(purchase, transactionOf(purchase), world.now())),
    };
  });
  return Object.assign(simulator, { quirks });
}

/** Purchases made for one customer count as made with one Apple Account. */
function index(state: State, { type, purchase, transaction }: StoreChange): void {
  state.byTransaction.set(transaction.id, purchase);
  if (type !== "bought") return;
  const buyer = purchase.customerId ?? purchase.reference;
  const all = state.byFirstCustomer.getOrInsert(buyer, []);
  all.push(purchase);
  state.ofSameBuyer.set(purchase, all);
}

function isValidToken(authorization: string, key: KeyObject, now: Instant): boolean {
  const [, header = "", payload = "", signature = ""] =
    /^Bearer ([\w-]+)\.([\w-]+)\.([\w-]{86})$/.exec(authorization) ?? [];
  const bytes = (part: string): Buffer => Buffer.from(part, "base64url");
  const signed = Buffer.from(`${header}.${payload}`);
  if (!signature || !verify("sha256", signed, { key, dsaEncoding: "ieee-p1363" }, bytes(signature))) return false;
  const { alg, kid } = JSON.parse(bytes(header).toString());
  const { iss, aud, bid, exp } = JSON.parse(bytes(payload).toString());
  const isOurs = kid === API_KEY.keyId && iss === API_KEY.issuerId && bid === APP.bundleId;
  return isOurs && alg === "ES256" && aud === "appstoreconnect-v1" && exp * SECOND > now;
}
