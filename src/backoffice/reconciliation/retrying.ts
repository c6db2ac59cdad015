import type { Engine } from "../../core/engine/engine.ts";
import { retry } from "../../platform/retry.ts";
import type { ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";

/** One throttled or failed call should not throw away a long run. Only reads come through here. */
export function retrying<Result>(engine: Engine, work: () => Promise<Result>): Promise<Result> {
  return retry(work, (error, tries) => {
    const temporary = error instanceof ProviderError && (error.kind === "throttled" || error.kind === "unavailable");
    if (!temporary || tries > 3) return false;
    engine.log.debug({ error: error.message }, "reconciliation is trying a call again");
    return true;
  });
}

export function retryingIo(engine: Engine, io: ProviderIo): ProviderIo {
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
