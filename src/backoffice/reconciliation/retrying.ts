import type { Engine } from "../../core/engine/engine.ts";
import type { ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";

/** One throttled or failed call should not throw away a long run. Only reads come through here. */
export async function retrying<Result>(engine: Engine, work: () => Promise<Result>): Promise<Result> {
  for (let triesLeft = 3; ; triesLeft--) {
    try {
      return await work();
    } catch (error) {
      const passing = error instanceof ProviderError && (error.kind === "throttled" || error.kind === "unavailable");
      if (!passing || triesLeft === 0) throw error;
      engine.log.debug({ error: error.message }, "reconciliation is trying a call again");
    }
  }
}

export function persistent(engine: Engine, io: ProviderIo): ProviderIo {
  return {
    now: io.now,
    request: (request) =>
      retrying(engine, async () => {
        const response = await io.request(request);
        if (response.status < 500) return response;
        throw new ProviderError("unavailable", `the provider answered with status ${response.status}`);
      }),
  };
}
