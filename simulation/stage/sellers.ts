import { STORE_NAMES, STORES } from "../../src/providers/list.ts";
import type { Simulator } from "../../src/providers/simulator-kit/simulator.ts";
import { STORE_PRODUCTS, type StoreActions, type StoreSimulator } from "../../src/providers/simulator-kit/store.ts";

/** What a provider's own subscriptions can do. Their payments are refunded like its others. */
export type Billing = Omit<StoreActions, "refund" | "reverseRefund" | "revoke">;

/** An account that sells and renews by itself. */
export interface Seller {
  name: string;
  actions: Billing;
  /** Null for a provider's own subscriptions. */
  store: StoreSimulator | null;
  relays: boolean;
}

/** Every store, loaded before any run begins. */
export const LOADED_STORES = await Promise.all(
  STORE_NAMES.map(async (name) => ({
    name,
    newSimulator: await STORES[name].simulator(),
    newAdapter: await STORES[name].adapter(),
  })),
);

/** The `entitlements` setting of an account that has billing. */
export const PRODUCT_ENTITLEMENTS = Object.fromEntries(
  Object.entries(STORE_PRODUCTS).map(([id, { entitlements }]) => [id, entitlements]),
);

export function billingOf(simulator: Simulator): Billing | undefined {
  return (simulator as { billing?: Billing }).billing;
}
