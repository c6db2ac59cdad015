import pLimit from "p-limit";
import { required } from "../../platform/collections.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { PROVIDER_NAMES, STORE_NAMES, type StoreName } from "../../providers/list.ts";
import { type Drill, type Outcome, playDrill } from "../drills/drill.ts";
import { GatewayRun } from "../drills/gateways/run.ts";
import { openDrillSandbox } from "../drills/sandbox.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { adapterFor, createStoreSimulator } from "../testing/simulators.ts";
import { BANKS } from "./bank.ts";
import { type OrderRecord, recordOf } from "./records.ts";

/** How a story went, with its orders as they stood at its end. */
export interface StoryResult {
  outcome: Outcome;
  records: OrderRecord[];
}

/** Plays the demo's stories. It has its own database and clock, so that a story's week never passes for a visitor. */
export interface StoryRunner {
  sandbox: Sandbox;
  play(story: Drill): Promise<StoryResult>;
  /** By the story's name. */
  latest: ReadonlyMap<string, StoryResult>;
}

/** An adapter refuses to be made where it needs an optional package that is not installed. */
async function usableStores(): Promise<StoreName[]> {
  const usable: StoreName[] = [];
  for (const name of STORE_NAMES) {
    try {
      await adapterFor(await createStoreSimulator(name));
      usable.push(name);
    } catch (error) {
      if (!(error instanceof PaidonceError && error.code === "invalid_config")) throw error;
    }
  }
  return usable;
}

export async function openStoryRunner(database: string): Promise<StoryRunner> {
  const sandbox = await openDrillSandbox({
    providers: PROVIDER_NAMES,
    stores: await usableStores(),
    database,
    banks: BANKS,
    reconcileDaily: false,
  });
  const latest = new Map<string, StoryResult>();
  const oneAtATime = pLimit(1);

  async function play(story: Drill): Promise<StoryResult> {
    const fitting = PROVIDER_NAMES.find((name) => !story.whyNot?.(required(sandbox.accounts[name], "The account")));
    const provider = required(fitting, `A provider for "${story.name}"`);
    const outcome = await playDrill(story, new GatewayRun(provider, { sandbox }));
    const result = { outcome, records: await Promise.all(outcome.orderIds.map((id) => recordOf(sandbox, id))) };
    latest.set(story.name, result);
    return result;
  }
  return { sandbox, latest, play: (story) => oneAtATime(play, story) };
}
