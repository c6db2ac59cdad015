import type { Engine, Platform } from "../../core/engine/engine.ts";
import type { Settings } from "../../core/settings/options.ts";
import { DatabaseClock } from "../../platform/database/clock.ts";
import { Database } from "../../platform/database/database.ts";
import { createLogger } from "../../platform/log.ts";
import { systemNetwork } from "../../platform/network.ts";
import { systemRandom } from "../../platform/random.ts";
import { systemClock } from "../../platform/time.ts";
import { hintSender } from "./hints.ts";
import { openEngine } from "./open.ts";
import { type Runner, startRunner } from "./runner.ts";
import { workersOf } from "./workers.ts";

export interface Lifecycle {
  platform: Platform;
  /** Opens the engine on first use. After a failure the next call tries again. */
  ready(): Promise<Engine>;
  start(options?: { workers?: boolean }): Promise<void>;
  stop(): Promise<void>;
}

export function createLifecycle(settings: Settings): Lifecycle {
  const { logger: log = createLogger(), random = systemRandom, network = systemNetwork } = settings;
  const db = new Database(settings.database, log);
  const clock = new DatabaseClock(db, settings.clock ?? systemClock, settings.databaseClock ?? settings.clock);
  const hints = hintSender(db);
  let runner: Runner | undefined;
  let opening: Promise<Engine> | undefined;
  const wake = (worker: string): void => (runner ? runner.wake(worker) : hints.send(worker));
  const platform = { db, clock, random, network, log, settings, wake };

  const open = async (): Promise<Engine> => {
    await clock.keepInStep();
    const engine = await openEngine(platform);
    const fault = clock.fault();
    if (fault) log.error({ code: fault.code }, fault.message);
    return engine;
  };
  const ready = (): Promise<Engine> => {
    if (opening) {
      const opened = opening;
      return clock.keepInStep()?.then(() => opened) ?? opened;
    }
    // The first callers may each hold one of the app's connections.
    opening = db.unqueued(open).catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  };
  return {
    platform,
    ready,
    async start({ workers = true } = {}) {
      const engine = await ready();
      if (workers) runner ??= startRunner(engine, workersOf(engine));
    },
    async stop() {
      await opening?.catch(() => {});
      await runner?.stop();
      runner = undefined;
      await hints.flushed();
      await db.close();
    },
  };
}
