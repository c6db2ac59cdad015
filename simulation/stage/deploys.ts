import { DAY, HOUR, MINUTE } from "../../src/platform/time.ts";
import type { Adapter } from "../../src/providers/contract/adapter.ts";
import type { Account } from "./account.ts";
import { LOADED_PROVIDERS } from "./providers.ts";
import type { World } from "./world.ts";

const CONFIG_CHANGES = [
  "another merchant's key",
  "a rotated key",
  "the test keys",
  "no ship handler",
  "confirm dropped or added",
  "an account removed",
] as const;

/** How a release differs from the shop's usual one. Each is rolled back after a while. */
export interface Change {
  kind: (typeof CONFIG_CHANGES)[number] | "a clock that is far off";
  /** The account whose key is changed, or that is removed. */
  account: Account;
  skewMs: number;
}

const FAR_OFF_MS = [10 * MINUTE, 2 * HOUR, 2 * HOUR, -2 * HOUR, DAY];

/** Over the time of the faults, restarts one process or all with a change, and then rolls it back. */
export async function deployChanges(world: World, seed: number): Promise<void> {
  const { dice, troubles, history } = world;
  const kinds: Change["kind"][] = troubles.includes("deploys") ? [...CONFIG_CHANGES] : [];
  if (troubles.includes("clocks")) kinds.push("a clock that is far off");
  // Seeds of one provider take the changes in turn.
  const first = Math.floor(seed / LOADED_PROVIDERS.length);
  for (let turn = first; turn < first + 3 && kinds.length > 0; turn++) {
    await world.wait(dice.between(1, 2));
    const kind = kinds[turn % kinds.length] as Change["kind"];
    const skewMs = kind === "a clock that is far off" ? dice.pick(FAR_OFF_MS) : 0;
    const change = { kind, account: dice.pick(world.accounts), skewMs };
    const everywhere = dice.chance(0.5);
    history.fault(`deploy with ${kind}`, null, `${everywhere ? "every" : "one"} process, ${change.account.name}`);
    const chosen = everywhere ? undefined : world.anyProcess();
    world.restart((process) => everywhere || process === chosen, change);
    await world.wait(dice.between(3, 6));
    history.note(null, "the deploy is rolled back");
    world.restart((process) => process.change === change, null);
  }
}

/** Notes each checkout that it begins. The provider can't, where a checkout is only a form that we sign. */
function wrongAdapter(world: World, account: Account, kind: "test" | "other"): Adapter {
  const twin = world.twinOf(account, kind);
  const adapter = twin.newAdapter();
  const create: Adapter["checkouts"]["create"] = (request, io) => {
    if (twin.isStranger) world.journal.strayed.add(request.attemptId);
    return adapter.checkouts.create(request, io);
  };
  return { ...adapter, checkouts: { ...adapter.checkouts, create } };
}

/** The `accounts` setting of a release. */
export function adaptersFor(world: World, change: Change | null): Record<string, Adapter> {
  const adapters = new Map(world.stores.map((store) => [store.name, store.newAdapter()]));
  for (const account of world.accounts) {
    const kind = change?.account === account ? change.kind : undefined;
    if (change?.kind === "the test keys") adapters.set(account.name, wrongAdapter(world, account, "test"));
    else if (kind === "another merchant's key") adapters.set(account.name, wrongAdapter(world, account, "other"));
    else if (kind !== "an account removed") adapters.set(account.name, account.newAdapter(kind === "a rotated key"));
  }
  return Object.fromEntries(adapters);
}
