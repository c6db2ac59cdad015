import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import type { Replayed } from "../../core/shapes/support.ts";
import { makeAllDue } from "../../flows/attempts/sweeper.ts";
import { eventFilters, outcomesOf, requeueFailedEvents } from "../../inbox/events.ts";
import { validate } from "../../platform/errors.ts";
import { SECOND } from "../../platform/time.ts";
import { drain } from "./runner.ts";
import { workersOf } from "./workers.ts";

/** Fits inside the one minute that cron and most serverless hosts allow. */
const RUN_ONCE_BUDGET_MS = 50 * SECOND;

export async function runOnce(engine: Engine, options: { budgetMs?: number } = {}): Promise<{ worked: number }> {
  return { worked: await drain(engine, workersOf(engine), options.budgetMs ?? RUN_ONCE_BUDGET_MS) };
}

/** Leaves out the report's sums, the search table, the daily clean-ups, and the daily reconciliation, which has its own command. */
function drainUrgentWork(engine: Engine, notices = true): Promise<number> {
  return drain(
    engine,
    workersOf(engine).filter(
      ({ name }) =>
        !/^(reconcile:|(reports|search|payloads|erasures)$)/.test(name) && (notices || !name.startsWith("notices:")),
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

export const replayInput = z.strictObject({ notices: z.boolean().optional(), ...eventFilters });

export async function replayFailed(
  engine: Engine,
  options: z.input<typeof replayInput> = {},
  by?: Acting,
): Promise<Replayed> {
  const { notices, ...filters } = validate(replayInput, options);
  const eventIds = await requeueFailedEvents(engine, filters, by);
  if (eventIds.length > 0) await drainUrgentWork(engine, notices);
  return outcomesOf(engine, eventIds);
}
