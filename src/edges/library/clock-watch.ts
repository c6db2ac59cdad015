import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import { MINUTE } from "../../platform/time.ts";

const PROBLEM = { kind: "clock_wrong", about: "clock" } as const;

const COMPLAIN_EVERY_MS = MINUTE;

/** Tells whether this process's clock is right enough to work by. While it isn't, the log and a case say so. */
export function clockWatch(engine: Engine): () => Promise<boolean> {
  const { clock, log } = engine;
  let complainedAt: number | undefined;
  // A case may be left from before the restart that mended the clock. A process that is still wrong opens it again.
  let mayHaveCase = true;
  return async () => {
    await clock.keepInStep();
    const fault = clock.fault();
    if (!fault) {
      if (mayHaveCase) await clearCase(engine, PROBLEM);
      mayHaveCase = false;
      complainedAt = undefined;
      return true;
    }
    if (Math.abs(clock.now() - (complainedAt ?? -Infinity)) >= COMPLAIN_EVERY_MS) {
      complainedAt = clock.now();
      mayHaveCase = true;
      log.error({ code: fault.code }, fault.message);
      await raiseCase(engine, { ...PROBLEM, orderId: null, summary: fault.message, evidence: {} });
    }
    return false;
  };
}
