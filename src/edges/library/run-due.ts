import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { makeAllDue } from "../../flows/attempts/sweeper.ts";
import { requeueFailedEvents } from "../../inbox/events.ts";
import { SECOND } from "../../platform/time.ts";
import { drain } from "./runner.ts";
import { workersOf } from "./workers.ts";

/** Fits inside the one minute that cron and most serverless hosts allow. */
const RUN_ONCE_BUDGET_MS = 50 * SECOND;

export async function runOnce(engine: Engine, { budgetMs = RUN_ONCE_BUDGET_MS } = {}): Promise<{ worked: number }> {
  return { worked: await drain(engine, workersOf(engine), budgetMs) };
}

/** All but the report's sums, the daily rounds and the daily reconciliation, which is a command of its own. */
function drainPromptWork(engine: Engine, notices: boolean): Promise<number> {
  return drain(
    engine,
    workersOf(engine).filter(
      ({ name }) =>
        !/^(reconcile:|(reports|payloads|erasures)$)/.test(name) && (notices || !name.startsWith("notices:")),
    ),
    Infinity,
  );
}

export async function sweep(engine: Engine, { all = false, notices = true } = {}): Promise<{ worked: number }> {
  if (all) await makeAllDue(engine);
  return { worked: await drainPromptWork(engine, notices) };
}

export async function replayFailed(
  engine: Engine,
  { notices = true } = {},
  by?: Acting,
): Promise<{ replayed: number }> {
  const replayed = await requeueFailedEvents(engine, by);
  if (replayed > 0) await drainPromptWork(engine, notices);
  return { replayed };
}
