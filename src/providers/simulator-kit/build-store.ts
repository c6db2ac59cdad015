import { buildSimulator } from "./build.ts";
import type { SimulatorDefinition, World } from "./definition.ts";
import type { Simulator, SimulatorOptions } from "./simulator.ts";
import type { StoreActions, StorePurchase, StoreSimulator } from "./store.ts";
import { StoreRecords, type StoreRules } from "./store-records.ts";

/** All that is particular to one store: its wire format, over records that the kit keeps. */
export interface StoreDefinition
  extends StoreRules,
    Pick<
      SimulatorDefinition,
      "provider" | "label" | "routes" | "authorized" | "failure" | "responseHeaders" | "webhooks"
    > {
  /** The account's settings, with whatever maps `STORE_PRODUCTS` to entitlements. The kit adds `provider` and `apiUrl`. */
  settings(): Record<string, unknown>;
  proof(purchase: StorePurchase): string;
}

/**
 * Makes a whole store simulator. The kit runs every purchase's life, and the definition shows it on the wire.
 * @example
 * export function acmeSimulator(options: SimulatorOptions = {}): StoreSimulator {
 *   return buildStoreSimulator(options, (world, records) => ({ provider: "acme", routes: routesFor(records), ... }));
 * }
 */
export function buildStoreSimulator(
  options: SimulatorOptions,
  describe: (world: World, records: StoreRecords) => StoreDefinition,
): StoreSimulator {
  let actions: (StoreActions & Pick<StoreSimulator, "proof">) | undefined;
  const simulator: Simulator = buildSimulator(options, (world) => {
    const records = new StoreRecords(world, () => definition);
    const definition: StoreDefinition = describe(world, records);
    actions = {
      ...actionsOn(world, records),
      proof: (reference) => world.act(() => definition.proof(records.get(reference))),
    };
    return {
      ...definition,
      currency: "USD",
      settings: () => ({ mode: world.mode, ...definition.settings() }),
      pay: () => null,
      payPage: () => null,
      books: () => [],
      payElsewhere() {
        throw new Error(`${definition.label} has no checkouts. Use buy().`);
      },
    };
  });
  return Object.assign(simulator, actions);
}

/** Each action happens at one instant, after all that fell due before it. */
export function actionsOn(world: World, records: StoreRecords): StoreActions {
  return {
    buy: (options) => world.act(() => records.buy(options)),
    failBilling: (reference) => world.act(() => records.failBilling(reference)),
    recover: (reference) => world.act(() => records.recover(reference)),
    cancel: (reference) => world.act(() => records.cancel(reference)),
    expire: (reference) => world.act(() => records.expire(reference)),
    refund: (reference, id) => world.act(() => records.refund(reference, id)),
    reverseRefund: (reference, id) => world.act(() => records.reverseRefund(reference, id)),
    revoke: (reference) => world.act(() => records.revoke(reference)),
    upgrade: (reference) => world.act(() => records.upgrade(reference)),
    transfer: (reference, customerId) => world.act(() => records.transfer(reference, customerId)),
    purchases: () => world.act(() => records.purchases()),
    entitled: (customerId) => world.act(() => records.entitled(customerId)),
  };
}
