import type { Engine, Platform } from "../../core/engine/engine.ts";
import type { Settings } from "../../core/settings/options.ts";
import { DatabaseClock } from "../../platform/database/clock.ts";
import { Database } from "../../platform/database/database.ts";
import { messageOf } from "../../platform/errors.ts";
import { createLogger } from "../../platform/log.ts";
import { systemNetwork } from "../../platform/network.ts";
import { systemRandom } from "../../platform/random.ts";
import { type Instant, SECOND, systemClock } from "../../platform/time.ts";
import { hintSender } from "./hints.ts";
import { type Purpose, settingHolder } from "./holds.ts";
import { openEngine, withAccounts } from "./open.ts";
import { type Runner, startRunner } from "./runner.ts";
import { workersOf } from "./workers.ts";

const PROVE_EVERY_MS = 15 * SECOND;

export interface Lifecycle {
  platform: Platform;
  /** Opens the engine on first use. After a failure the next call tries again. */
  ready(purpose?: Purpose): Promise<Engine>;
  start(options?: { workers?: boolean }): Promise<void>;
  stop(): Promise<void>;
}

export function createLifecycle(settings: Settings): Lifecycle {
  const { logger: log = createLogger(), random = systemRandom, network = systemNetwork } = settings;
  const db = new Database(settings.database, log);
  const clock = new DatabaseClock(db, settings.clock ?? systemClock, settings.databaseClock ?? settings.clock);
  const hints = hintSender(db);
  let runner: Runner | undefined;
  let opening: Promise<void> | undefined;
  const wake = (worker: string): void => (runner ? runner.wake(worker) : hints.send(worker));
  const platform = { db, clock, random, network, log, settings, wake };

  let engine: Engine;
  let holdSettings: ReturnType<typeof settingHolder>;
  let provedAt: Instant;
  let proving: Promise<void> | undefined;
  let pulse: NodeJS.Timeout | undefined;

  const open = async (): Promise<void> => {
    await clock.keepInStep();
    engine = await openEngine(platform);
    provedAt = clock.now();
    holdSettings = settingHolder(provedAt, () => runner !== undefined);
    const fault = clock.fault();
    if (fault) log.error({ code: fault.code }, fault.message);
    // An idle process still holds its settings and proves its keys. A test's clock is not kept by timers.
    if (!settings.clock) pulse = setInterval(() => ready().catch(() => {}), PROVE_EVERY_MS).unref();
  };

  /** Workers and caches belong to one engine's accounts, so a key that is proven at last brings a new engine. */
  const proveAgain = async (): Promise<void> => {
    const proven = await withAccounts(engine);
    if (proven.accounts.setAside.length >= engine.accounts.setAside.length) return;
    engine = proven;
    log.info({ accounts: proven.accounts.all.map(({ name }) => name) }, "a key was proven, and its account is in use");
    const earlier = runner;
    if (!earlier) return;
    runner = startRunner(proven, workersOf(proven));
    await earlier.stop();
  };

  const keepProving = (): Promise<void> | undefined => {
    if (engine.accounts.setAside.length === 0 || clock.now() - provedAt < PROVE_EVERY_MS) return proving;
    provedAt = clock.now();
    proving ??= proveAgain()
      .catch((error) => log.error({ error: messageOf(error) }, "an account stays set aside"))
      .finally(() => {
        proving = undefined;
      });
    return proving;
  };

  const ready = async (purpose?: Purpose): Promise<Engine> => {
    // Opening skips the queue for connections, because the callers that wait for it may each be holding one.
    opening ??= db.unqueued(open).catch((error) => {
      opening = undefined;
      throw error;
    });
    await opening;
    await clock.keepInStep();
    const { watch } = engine.accounts;
    await watch.keepFresh();
    if (watch.fault) throw watch.fault;
    // Other callers are not kept waiting for a provider that may still be down.
    const proof = keepProving();
    if (purpose === "work") await proof;
    await holdSettings(engine, purpose);
    return engine;
  };
  return {
    platform,
    ready,
    async start({ workers = true } = {}) {
      await ready(workers ? "work" : undefined);
      if (workers) runner ??= startRunner(engine, workersOf(engine));
    },
    async stop() {
      await opening?.catch(() => {});
      clearInterval(pulse);
      await proving;
      await runner?.stop();
      runner = undefined;
      await hints.flushed();
      await db.close();
    },
  };
}
