import { z } from "zod";
import type { Adapter } from "../contract/adapter.ts";
import { ProviderError } from "../contract/provider-error.ts";
import type { Purchases } from "../contract/purchases.ts";
import type { Mode } from "../contract/snapshot.ts";
import { type AccountSettings, accountSettings } from "./settings.ts";

/** Settings that every store's account takes. */
export interface StoreSettings extends Omit<AccountSettings, "currencies" | "fees"> {
  /** The default is `live`. A `test` account follows sandbox purchases only, and books them as test money. */
  mode?: Mode;
  /** Lets sandbox purchases grant access on a live account, as store review needs. Any tester then gets in free. */
  allowSandbox?: boolean;
}

/** Spread this into a store's own schema. */
export const storeSettings = {
  apiUrl: accountSettings.apiUrl,
  requestsPerSecond: accountSettings.requestsPerSecond,
  label: accountSettings.label,
  mode: z.enum(["live", "test"]).default("live"),
  allowSandbox: z.boolean().default(false),
};

/** The names that each product unlocks, by its id. */
export type ProductEntitlements = Record<string, string[]>;

/** The schema of an `entitlements` setting, for a store that knows only products. */
export const productEntitlements = z.record(z.string(), z.array(z.string().min(1).max(100))).default({});

/** A product that the setting leaves out unlocks its own id, so that nobody pays and gets nothing. */
export function entitlementsFor(setting: ProductEntitlements, productId: string): string[] {
  return (Object.hasOwn(setting, productId) ? setting[productId] : undefined) ?? [productId];
}

/** The part of an adapter that a store has to supply. */
export interface Store
  extends Pick<Adapter, "provider" | "label" | "mode" | "experimental" | "secrets" | "requestsPerSecond">,
    Pick<Adapter, "webhookEvents" | "merchantId" | "identify">,
    Required<Pick<Adapter, "verify">> {
  purchases: Purchases;
}

/** Makes the adapter of a store. It refuses every sum, so it is never offered as a way to pay an order. */
export function storeAdapter(store: Store): Adapter {
  const why = `${store.label} sells only inside an app, and can't take payment for an order.`;
  return {
    ...store,
    refuses: () => why,
    lookUp: async () => null,
    reportsFees: false,
    checkouts: {
      create: () => Promise.reject(new ProviderError("rejected", why)),
      widget: false,
      needsEmail: false,
      watchAfterCloseMs: 0,
      processingMs: 0,
    },
  };
}
