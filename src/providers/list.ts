import type { Adapter } from "./contract/adapter.ts";
import type { Simulator, SimulatorOptions } from "./simulator-kit/simulator.ts";
import type { StoreSimulator } from "./simulator-kit/store.ts";

interface Provider<Simulated = Simulator> {
  /** The adapter's factory, which checks its own settings. */
  adapter(): Promise<(settings: never) => Adapter>;
  simulator(): Promise<(options?: SimulatorOptions) => Simulated>;
}

/** The one list of providers. Each loads only when it is asked for. */
export const PROVIDERS = {
  stripe: {
    adapter: async () => (await import("./gateways/stripe/index.ts")).stripe,
    simulator: async () => (await import("./gateways/stripe/simulator/index.ts")).stripeSimulator,
  },
  paystack: {
    adapter: async () => (await import("./gateways/paystack/index.ts")).paystack,
    simulator: async () => (await import("./gateways/paystack/simulator/index.ts")).paystackSimulator,
  },
  razorpay: {
    adapter: async () => (await import("./gateways/razorpay/index.ts")).razorpay,
    simulator: async () => (await import("./gateways/razorpay/simulator/index.ts")).razorpaySimulator,
  },
  stitch: {
    adapter: async () => (await import("./gateways/stitch/index.ts")).stitch,
    simulator: async () => (await import("./gateways/stitch/simulator/index.ts")).stitchSimulator,
  },
  myfatoorah: {
    adapter: async () => (await import("./gateways/myfatoorah/index.ts")).myfatoorah,
    simulator: async () => (await import("./gateways/myfatoorah/simulator/index.ts")).myfatoorahSimulator,
  },
  ikhokha: {
    adapter: async () => (await import("./gateways/ikhokha/index.ts")).ikhokha,
    simulator: async () => (await import("./gateways/ikhokha/simulator/index.ts")).ikhokhaSimulator,
  },
  klarna: {
    adapter: async () => (await import("./gateways/klarna/index.ts")).klarna,
    simulator: async () => (await import("./gateways/klarna/simulator/index.ts")).klarnaSimulator,
  },
  payfast: {
    adapter: async () => (await import("./gateways/payfast/index.ts")).payfast,
    simulator: async () => (await import("./gateways/payfast/simulator/index.ts")).payfastSimulator,
  },
} satisfies Record<string, Provider>;

/** A built-in provider, as an account's `provider` names it. */
export type ProviderName = keyof typeof PROVIDERS;

/** Every built-in provider that takes payment for orders. */
export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[];

const stores = {
  "google-play": {
    adapter: async () => (await import("./stores/google-play/index.ts")).googlePlay,
    simulator: async () => (await import("./stores/google-play/simulator/index.ts")).googlePlaySimulator,
  },
  "app-store": {
    adapter: async () => (await import("./stores/app-store/index.ts")).appStore,
    simulator: async () => (await import("./stores/app-store/simulator/index.ts")).appStoreSimulator,
  },
  revenuecat: {
    adapter: async () => (await import("./stores/revenuecat/index.ts")).revenuecat,
    simulator: async () => (await import("./stores/revenuecat/simulator/index.ts")).revenuecatSimulator,
  },
} satisfies Record<string, Provider<StoreSimulator>>;

/** A built-in store, as an account's `provider` names it. */
export type StoreName = keyof typeof stores;

/** The one list of stores. They sell inside apps and have no checkouts, so they are kept apart from the providers. */
export const STORES: Record<StoreName, Provider<StoreSimulator>> = stores;

/** Every built-in store. */
export const STORE_NAMES = Object.keys(STORES) as StoreName[];

export function isStore(name: string): name is StoreName {
  return Object.hasOwn(STORES, name);
}

/** All that an account's `provider` may name. */
export const ADAPTERS: Record<ProviderName | StoreName, Pick<Provider, "adapter">> = { ...PROVIDERS, ...STORES };

export const ADAPTER_NAMES = [...PROVIDER_NAMES, ...STORE_NAMES];
