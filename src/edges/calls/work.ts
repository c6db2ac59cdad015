import { z } from "zod";
import { isPaused as isWorkPaused, pause as pauseWork, resume as resumeWork } from "../../backoffice/restore/pause.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { Worker } from "../../core/engine/worker.ts";
import { flag, int, shape } from "../../core/shapes/parts.ts";
import { HOUR } from "../../platform/time.ts";
import { runOnce as runDueWork, sweep as sweepNow } from "../library/run-due.ts";
import { workersOf } from "../library/workers.ts";
import { Call, call } from "./call.ts";

const Worked = shape("Worked", z.object({ worked: int }));
const Pause = shape("Pause", z.object({ paused: flag }));

/**
 * Does the look-ups that are due, and all that follows from them. With `all`, every unfinished attempt is due.
 * With `notices: false` it leaves notices queued, and so never waits for the shop.
 */
export const sweep = call(sweepNow, {
  name: "sweep",
  address: "POST /v1/sweep",
  scope: "work",
  summary: "Do the look-ups that are due",
  takes: z.strictObject({ notices: z.boolean().optional(), all: z.boolean().optional() }),
  gives: Worked,
});

/** Does all work that is due, for a host with no resident process. It starts nothing new after `budgetMs` (50 s). */
export const runOnce = call(runDueWork, {
  name: "runOnce",
  address: "POST /v1/run-once",
  scope: "work",
  summary: "Do all work that is due, for a cron host",
  takes: z.strictObject({ budgetMs: z.int().min(1).max(HOUR).optional() }),
  gives: Worked,
  purpose: "work",
});

/** The workers one by one, for a host that schedules them apart. */
export const workers = new Call((engine: Engine): Worker[] => workersOf(engine), { purpose: "work" });

/** Stops money calls and notices from leaving, in every process. It is the first step after a restore. */
export const pause = call(pauseWork, {
  name: "pause",
  address: "POST /v1/pause",
  scope: "manage",
  summary: "Stop money calls and notices from leaving",
  gives: Pause,
  serve: (engine) => pauseWork(engine).then(() => ({ paused: true })),
});

/** Refused until every account has been reconciled since the pause, unless forced. */
export const resume = call(resumeWork, {
  name: "resume",
  address: "POST /v1/resume",
  scope: "manage",
  summary: "Let them leave again",
  takes: z.strictObject({ force: z.boolean().optional() }),
  gives: Pause,
  serve: (engine, { input }) => resumeWork(engine, input).then(() => ({ paused: false })),
});

export const isPaused = call(isWorkPaused, {
  name: "getPause",
  address: "GET /v1/pause",
  scope: "read",
  summary: "Tell whether outgoing work is paused",
  gives: Pause,
  serve: async (engine) => ({ paused: await isWorkPaused(engine) }),
});
