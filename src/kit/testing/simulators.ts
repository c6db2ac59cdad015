import { invalidFields } from "../../platform/errors.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import {
  isStore,
  PROVIDER_NAMES,
  PROVIDERS,
  type ProviderName,
  STORE_NAMES,
  STORES,
  type StoreName,
} from "../../providers/list.ts";
import type { Simulator, SimulatorOptions } from "../../providers/simulator-kit/simulator.ts";
import type { StoreSimulator } from "../../providers/simulator-kit/store.ts";

/** A simulator has no rate limit unless a test sets one, so its account need not wait either. */
export const REQUESTS_PER_SECOND = 100_000;

function providerNamed(name: unknown): (typeof PROVIDERS)[ProviderName] {
  if (PROVIDER_NAMES.includes(name as ProviderName)) return PROVIDERS[name as ProviderName];
  const message = `${JSON.stringify(name)} has no simulator. Choose from ${PROVIDER_NAMES.join(", ")}`;
  throw invalidFields("invalid_config", [{ field: "provider", message }]);
}

/**
 * One provider's simulator, with keys of its own. It serves nothing until `listen()`.
 * @example
 * const simulator = await createSimulator(name);
 * await simulator.listen();
 */
export async function createSimulator(name: ProviderName, options?: SimulatorOptions): Promise<Simulator> {
  return (await providerNamed(name).simulator())(options);
}

/** One store's simulator. It serves nothing until `listen()`. */
export async function createStoreSimulator(name: StoreName, options?: SimulatorOptions): Promise<StoreSimulator> {
  if (isStore(name)) return (await STORES[name].simulator())(options);
  const message = `${JSON.stringify(name)} is no store. Choose from ${STORE_NAMES.join(", ")}`;
  throw invalidFields("invalid_config", [{ field: "stores", message }]);
}

/** The real adapter, pointed at a simulator and holding its keys. `more` is laid over the account's settings. */
export async function adapterFor(
  simulator: Pick<Simulator, "settings">,
  more: Record<string, unknown> = {},
): Promise<Adapter> {
  const { provider, ...settings } = simulator.settings;
  const name = provider as StoreName;
  const factory = await (isStore(name) ? STORES[name] : providerNamed(provider)).adapter();
  return factory({ ...settings, requestsPerSecond: REQUESTS_PER_SECOND, ...more } as never);
}
