import { randomInt } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { testClock } from "../src/kit/testing/clock.ts";
import { createSimulator } from "../src/kit/testing/simulators.ts";
import { SECOND, systemClock } from "../src/platform/time.ts";
import { type Cluster, startCluster } from "./cluster.ts";
import { Server } from "./fleet.ts";
import { type Evidence, judge, type Verdict } from "./judge.ts";
import { Load } from "./load.ts";
import { CLOCK_STEP_MS, startShop, writeConfig } from "./shop.ts";

export interface Plan {
  /** The built package. */
  dist: string;
  kills: number;
  crashes: number;
  cuts: number;
  /** How often a process is stopped with SIGSTOP, and for how long. */
  freezes: number;
  freezeMs: number;
  buyers: number;
  /** A process is killed at a random moment of this long after it listens. */
  lifeMsMax: number;
  /** Once the faults are over, move every clock on, and so don't wait for leases. */
  skipWaiting?: boolean;
  onProgress?(line: string): void;
}

/** The faults that really happened. */
interface Tally {
  kills: number;
  freezes: number;
  crashes: number;
  cuts: number;
  connectionsCut: number;
  promotions: number;
}

export interface Outcome extends Verdict {
  tally: Tally;
  evidence: Evidence;
  retries: Map<string, number>;
  faultsMs: number;
  recoveryMs: number;
}

const PROCESSES = 3;

/** Several leases, since a purchase may meet a killed process's lease at each of its steps. */
const RECOVERY_MS_MAX = 100 * SECOND;

/** One provider whose refunds have idempotency keys, and one whose refunds have none. */
const PROVIDERS = ["stripe", "paystack"] as const;

export async function runDrill(cleanup: AsyncDisposableStack, plan: Plan): Promise<Outcome> {
  const folder = await mkdtemp(join(tmpdir(), "paidonce-faults-"));
  cleanup.defer(() => rm(folder, { recursive: true, force: true }));
  const clock = testClock();
  const simulators = await Promise.all(PROVIDERS.map((name) => createSimulator(name, { clock })));
  for (const simulator of simulators) {
    await simulator.listen({ manualWebhooks: true });
    cleanup.defer(() => simulator.close());
  }
  const shop = await startShop(cleanup);
  const cluster = await startCluster(cleanup);
  await cluster.query("set synchronous_commit = on; create table shipments (order_id text not null)");
  await writeConfig(folder, { dist: plan.dist, database: cluster.url, shop, simulators });

  const servers = Array.from({ length: PROCESSES }, () => new Server(cleanup, join(plan.dist, "cli/main.js"), folder));
  await Promise.all(servers.map((server) => server.start()));
  const load = new Load(servers, simulators);
  cleanup.defer(() => load.stop());
  load.startBuyers(plan.buyers);

  const startedAt = systemClock.now();
  const tally = await inflictFaults(plan, servers, cluster, load);
  const endedAt = systemClock.now();
  load.finish();
  plan.onProgress?.("The faults are over. Waiting for the work that they left.");

  const evidence = { query: cluster.query, simulators, acknowledged: load.acknowledged, shop };
  let verdict: Verdict;
  let unfinished: number;
  do {
    if (plan.skipWaiting) {
      clock.advance(CLOCK_STEP_MS);
      for (const server of servers) server.signal("SIGUSR2");
    }
    await systemClock.sleep(SECOND);
    unfinished = load.unfinished;
    verdict = await judge(evidence);
  } while (unfinished + verdict.problems.length > 0 && systemClock.now() < endedAt + RECOVERY_MS_MAX);

  const problems = [
    ...servers.flatMap(({ deaths }) => deaths.map((output) => `a process died by itself:\n${output}`)),
    ...load.surprises,
    ...(unfinished > 0 ? [`${unfinished} requests were never answered`] : []),
    ...verdict.problems,
  ];
  const times = { faultsMs: endedAt - startedAt, recoveryMs: systemClock.now() - endedAt };
  return { ...verdict, ...times, problems, tally, evidence, retries: load.retries };
}

/** Each server is killed on its own schedule. The database's faults are spread among the kills. */
async function inflictFaults(plan: Plan, servers: Server[], cluster: Cluster, load: Load): Promise<Tally> {
  const tally: Tally = { kills: 0, freezes: 0, crashes: 0, cuts: 0, connectionsCut: 0, promotions: 0 };
  const spread = (count: number, fault: () => Promise<void>): { atKill: number; fault: typeof fault }[] =>
    Array.from({ length: count }, (_, index) => ({ atKill: Math.floor((plan.kills * (index + 0.5)) / count), fault }));
  const schedule = [
    ...spread(plan.cuts, async () => {
      tally.connectionsCut += cluster.cutConnections();
      tally.cuts++;
    }),
    ...spread(plan.crashes, () => cluster.crash().then(() => void tally.crashes++)),
    ...spread(1, () => cluster.failOver().then(() => void tally.promotions++)),
  ].sort((a, b) => a.atKill - b.atKill);

  /** A fault on an idle system would prove nothing. */
  async function untilBusy(): Promise<void> {
    const before = load.acknowledged.webhooks.size;
    const deadline = systemClock.now() + RECOVERY_MS_MAX;
    while (load.acknowledged.webhooks.size < before + 3) {
      if (systemClock.now() > deadline) throw new Error(`The load stalled. ${load.surprises.slice(0, 3).join("\n")}`);
      await systemClock.sleep(20);
    }
  }
  let databaseFaults = Promise.resolve();
  // One at a time, so that the others take over its work.
  let frozen = false;
  async function keepKilling(server: Server): Promise<void> {
    for (;;) {
      await untilBusy();
      await systemClock.sleep(randomInt(plan.lifeMsMax));
      if (!frozen && tally.freezes < plan.freezes && tally.freezes / plan.freezes <= tally.kills / plan.kills) {
        tally.freezes++;
        frozen = true;
        await server.freeze(plan.freezeMs);
        frozen = false;
        // It wakes with calls and transactions in hand, and must have time to get them wrong.
        await systemClock.sleep(plan.lifeMsMax);
        continue;
      }
      if (tally.kills >= plan.kills) return;
      if (++tally.kills % Math.ceil(plan.kills / 10) === 0)
        plan.onProgress?.(
          `${tally.kills} kills, ${load.acknowledged.orders.size} orders, retries ${[...load.retries].join(" ")}`,
        );
      await server.kill();
      for (const { fault } of schedule.splice(0, schedule.filter(({ atKill }) => atKill < tally.kills).length)) {
        databaseFaults = databaseFaults.then(untilBusy).then(fault);
        databaseFaults.catch(() => {}); // Awaited below.
      }
      await server.start();
    }
  }
  await Promise.all(servers.map(keepKilling));
  await databaseFaults;
  return tally;
}
