import pLimit from "p-limit";
import { required } from "../../platform/collections.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { PROVIDER_NAMES, STORE_NAMES, type StoreName } from "../../providers/list.ts";
import { type Drill, type Outcome, playDrill } from "../drills/drill.ts";
import { openStage } from "../drills/stage.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { adapterFor, createStoreSimulator } from "../testing/simulators.ts";
import { type OrderRecord, recordOf } from "./records.ts";

/** How a story went, with its orders as they stood at its end. */
export interface Performance {
  outcome: Outcome;
  records: OrderRecord[];
}

/** Where stories are played. It has its own database and clock, so that a story's week never passes for a visitor. */
export interface Theatre {
  stage: Sandbox;
  play(story: Drill): Promise<Performance>;
  /** By the story's name. */
  latest: ReadonlyMap<string, Performance>;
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

export async function openTheatre(database: string): Promise<Theatre> {
  const stage = await openStage({
    providers: PROVIDER_NAMES,
    stores: await usableStores(),
    database,
    reconcileDaily: false,
  });
  const latest = new Map<string, Performance>();
  const oneAtATime = pLimit(1);

  async function play(story: Drill): Promise<Performance> {
    const fitting = PROVIDER_NAMES.find((name) => !story.whyNot?.(required(stage.accounts[name], "The account")));
    const outcome = await playDrill(story, { stage, provider: required(fitting, `A provider for "${story.name}"`) });
    const performance = { outcome, records: await Promise.all(outcome.orderIds.map((id) => recordOf(stage, id))) };
    latest.set(story.name, performance);
    return performance;
  }
  return { stage, latest, play: (story) => oneAtATime(play, story) };
}
