import { PaidonceError } from "../../platform/errors.ts";
import { type Random, systemRandom } from "../../platform/random.ts";
import { ADAPTER_NAMES, isStore, type ProviderName, type StoreName } from "../../providers/list.ts";
import { serveOnLoopback } from "../../providers/simulator-kit/server.ts";
import type { Simulator } from "../../providers/simulator-kit/simulator.ts";
import type { StoreSimulator } from "../../providers/simulator-kit/store.ts";
import { seededRandom } from "../testing/random.ts";
import { createSimulator, createStoreSimulator, REQUESTS_PER_SECOND } from "../testing/simulators.ts";
import { type Actions, providerActions, storeActions } from "./actions.ts";
import { control } from "./control.ts";

export const SANDBOX_PORT = 8500;
const PROVIDER_MARK = "{provider}";

export interface ServedOptions {
  providers: (ProviderName | StoreName)[];
  /** The control API's. The simulators take those after it, or any that are free. */
  port?: number;
  /** `{provider}` in it becomes each one's name. Without it, webhooks wait for the control API to give an address. */
  webhookUrl?: string;
}

export interface Served extends AsyncDisposable {
  accounts: Record<string, Record<string, unknown>>;
  controlUrl: string;
}

/** Serves simulators and their control API on 127.0.0.1. */
export async function serveSandbox({ providers, port, webhookUrl }: ServedOptions): Promise<Served> {
  const names = new Set(providers);
  if (names.size > 1 && webhookUrl?.includes(PROVIDER_MARK) === false) {
    const message = `Each provider needs a webhook address of its own, so put ${PROVIDER_MARK} in --webhook-url.`;
    throw new PaidonceError("invalid_request", message);
  }
  await using cleanup = new AsyncDisposableStack();
  const actions = new Map<string, Actions>();
  const overview = { accounts: {} as Served["accounts"], controlUrl: "" };
  const serveControl = (at: number): ReturnType<typeof serveOnLoopback> =>
    serveOnLoopback((request) => control(actions, overview, request), at);
  const server = await serveControl(port ?? SANDBOX_PORT).catch((error) => {
    if (error.code !== "EADDRINUSE") throw error;
    if (port === undefined) return serveControl(0);
    throw new PaidonceError("invalid_request", `Port ${port} is in use. Choose another with --port.`);
  });
  cleanup.defer(server.close);
  overview.controlUrl = server.url;

  for (const name of names) {
    const [simulator, itsActions] = await simulatorOf(name);
    const itsPort = Number(new URL(server.url).port) + 1 + ADAPTER_NAMES.indexOf(name);
    await simulator.listen({ port: port === 0 ? 0 : itsPort }).catch(() => simulator.listen());
    cleanup.defer(() => simulator.close());
    simulator.webhookUrl = webhookUrl?.replaceAll(PROVIDER_MARK, name);
    actions.set(name, itsActions);
    overview.accounts[name] = { ...simulator.settings, requestsPerSecond: REQUESTS_PER_SECOND };
  }
  const opened = cleanup.move();
  return { ...overview, [Symbol.asyncDispose]: () => opened.disposeAsync() };
}

/** Keys are drawn from a fixed seed, so that a config outlives a restart. Later ids are not, so that none comes twice. */
async function simulatorOf(name: ProviderName | StoreName): Promise<[Simulator | StoreSimulator, Actions]> {
  let draw = seededRandom(1);
  const random: Random = (length) => draw(length);
  try {
    if (isStore(name)) {
      const store = await createStoreSimulator(name, { random });
      return [store, storeActions(store)];
    }
    const simulator = await createSimulator(name, { random });
    return [simulator, providerActions(simulator)];
  } finally {
    draw = systemRandom;
  }
}
