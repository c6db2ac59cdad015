import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { makeAllDue } from "../../flows/attempts/sweeper.ts";
import { requeueFailedEvents } from "../../inbox/events.ts";
import { SECOND } from "../../platform/time.ts";
import { drain } from "./runner.ts";
import { workersOf } from "./workers.ts";

/** Fits inside the one minute that cron and most serverless hosts allow. */
const RUN_ONCE_BUDGET_MS = 50 * SECOND;

export async function runOnce(engine: Engine, options: { budgetMs?: number } = {}): Promise<{ worked: number }> {
  return { worked: await drain(engine, workersOf(engine), options.budgetMs ?? RUN_ONCE_BUDGET_MS) };
}

/** Leaves out the report's sums, the daily clean-ups, and the daily reconciliation, which has its own command. */
function drainUrgentWork(engine: Engine, notices = true): Promise<number> {
  return drain(
    engine,
    workersOf(engine).filter(
      ({ name }) =>
        !/^(reconcile:|(reports|payloads|erasures)$)/.test(name) && (notices || !name.startsWith("notices:")),
    ),
    Infinity,
  );
}

export async function sweep(
  engine: Engine,
  options: { all?: boolean; notices?: boolean } = {},
): Promise<{ worked: number }> {
  if (options.all) await makeAllDue(engine);
  return { worked: await drainUrgentWork(engine, options.notices) };
}

export async function replayFailed(
  engine: Engine,
  options: { notices?: boolean } = {},
  by?: Acting,
): Promise<{ replayed: number }> {
  const replayed = await requeueFailedEvents(engine, by);
  if (replayed > 0) await drainUrgentWork(engine, options.notices);
  return { replayed };
}
