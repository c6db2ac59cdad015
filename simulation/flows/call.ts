import { PaidonceError, type Payments } from "../../src/index.ts";
import { SECOND } from "../../src/platform/time.ts";
import { NoAnswer } from "../stage/process.ts";
import type { World } from "../stage/world.ts";

export type Action<Result> = (payments: Payments) => Promise<Result>;

/** Whoever is told that the provider is down gives up after this many tries. */
const PROVIDER_TRIES = 3;

/** Calls the library as a careful shop does: the same call again until it is answered. Gives null for a refusal. */
export async function call<Result>(
  world: World,
  about: string,
  what: string,
  action: Action<Result>,
): Promise<Result | null> {
  for (let tries = 1; ; tries++) {
    const process = world.anyProcess();
    try {
      const result = await (process?.serve(action) ?? Promise.reject(new NoAnswer("no process is up")));
      world.history.note(about, `${what}: done`);
      return result;
    } catch (error) {
      if (
        !(error instanceof NoAnswer || error instanceof PaidonceError) ||
        ("code" in error && error.code === "invalid_request" && !process?.change)
      ) {
        world.history.surprise(about, `${what} threw: ${(error as Error).stack}`);
        return null;
      }
      world.history.note(about, `${what}: ${error.message}`);
      if (error instanceof PaidonceError) {
        if (error.status < 500 || (error.code === "provider_unavailable" && tries >= PROVIDER_TRIES)) return null;
      }
    }
    await (tries === 1 ? world.scheduler.clock().sleep((world.dice.chance(0.1) ? 1 : 25) * SECOND) : world.wait(1));
  }
}
