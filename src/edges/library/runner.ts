import type { Engine } from "../../core/engine/engine.ts";
import { takeHandOvers } from "../../core/engine/hand-over.ts";
import type { QueueWorker } from "../../core/engine/worker.ts";
import { allFinished } from "../../platform/collections.ts";
import type { Leased } from "../../platform/database/queue.ts";
import { messageOf } from "../../platform/errors.ts";
import { isoTime, SECOND } from "../../platform/time.ts";
import { clockWatch } from "./clock-watch.ts";
import { listenForHints } from "./hints.ts";

const POLL_MS = SECOND;

/** Which workers have rows due, asked in one statement so that an idle process costs next to nothing. */
function dueWorkers(engine: Engine, workers: QueueWorker[]): () => Promise<QueueWorker[]> {
  const values: unknown[] = [];
  const tests = workers.map(({ anyDue }) => {
    const first = values.length;
    values.push(...anyDue.values);
    // A queue's own parameters start at $3. Here they follow the time and those of the workers before it.
    return anyDue.sql.replace(/\$(\d+)/g, (parameter, number) =>
      number === "1" ? parameter : `$${first + Number(number) - 1}`,
    );
  });
  const sql = `select array[${tests.join(", ")}] as due`;
  return async () => {
    const [row] = await engine.db.query<{ due: (boolean | null)[] }>(sql, [isoTime(engine.clock.now()), ...values]);
    return workers.filter((_, index) => row?.due[index]);
  };
}

async function workOnHandedOver(worker: QueueWorker, coming: Promise<Leased[]>): Promise<number> {
  const rows = await coming;
  if (rows.length > 0) await worker.workOn(rows);
  return rows.length;
}

/** Runs the workers until nothing is due or the time is up. Gives the number of rows worked on. */
export async function drain(engine: Engine, workers: QueueWorker[], budgetMs: number): Promise<number> {
  const fault = engine.clock.fault();
  if (fault) throw fault;
  const deadline = engine.clock.now() + budgetMs;
  const findDue = dueWorkers(engine, workers);
  const running = new Map<QueueWorker, Promise<void>>();
  // Rows that are due but locked by another process are that process's work.
  const idle = new Set<QueueWorker>();
  let total = 0;
  const start = (worker: QueueWorker, batch: Promise<number>, claimed: boolean): void => {
    const work = batch.then((rows) => {
      total += rows;
      if (rows > 0) idle.clear();
      else if (claimed) idle.add(worker);
      running.delete(worker);
    });
    work.catch(() => {}); // The race below reports it.
    running.set(worker, work);
  };
  try {
    using _taking = takeHandOvers(engine, (name, rows) => {
      const worker = workers.find((each) => each.name === name);
      if (!worker || running.has(worker) || engine.clock.now() > deadline) return false;
      start(worker, workOnHandedOver(worker, rows), false);
      return true;
    });
    for (;;) {
      const totalBefore = total;
      const due = engine.clock.now() <= deadline ? await findDue() : [];
      for (const worker of due) if (!running.has(worker) && !idle.has(worker)) start(worker, worker.runOnce(), true);
      if (running.size > 0) await Promise.race(running.values());
      else if (total === totalBefore) return total;
    }
  } finally {
    await allFinished([...running.values()]);
  }
}

interface Lane {
  worker: QueueWorker;
  wanted: boolean;
  claiming: boolean;
  batches: number;
}

export interface Runner {
  wake(worker: string): void;
  /** Claims nothing more, and waits for what is in hand. */
  stop(): Promise<void>;
}

/** Keeps the workers going. No failure ends it: what was claimed comes back when its lease lapses. */
export function startRunner(engine: Engine, workers: QueueWorker[]): Runner {
  const lanes = new Map<string, Lane>(
    workers.map((worker) => [worker.name, { worker, wanted: false, claiming: false, batches: 0 }]),
  );
  const stopping = new AbortController();
  const inHand = new Set<Promise<unknown>>();

  function track(worker: string, work: Promise<unknown>): void {
    const tracked = work
      .catch((error) => engine.log.error({ worker, error: messageOf(error) }, "work failed, and will be tried again"))
      .finally(() => inHand.delete(tracked));
    inHand.add(tracked);
  }

  function run(lane: Lane, batch: Promise<unknown>): void {
    lane.batches++;
    const finished = batch.finally(() => {
      lane.batches--;
      wake(lane.worker.name);
    });
    track(lane.worker.name, finished);
  }

  const taking = takeHandOvers(engine, (name, rows) => {
    const lane = lanes.get(name);
    if (!lane || lane.batches >= lane.worker.batchesMax) return false;
    run(lane, workOnHandedOver(lane.worker, rows));
    return true;
  });

  async function fill(lane: Lane): Promise<void> {
    lane.claiming = true;
    try {
      while (lane.wanted && lane.batches < lane.worker.batchesMax && !stopping.signal.aborted) {
        await lane.worker.giveWay?.();
        lane.wanted = false;
        const batch = await lane.worker.claim();
        if (batch.size === 0) continue;
        lane.wanted ||= batch.full;
        run(lane, batch.work());
      }
    } finally {
      lane.claiming = false;
    }
  }

  function wake(name: string): void {
    const lane = lanes.get(name);
    if (!lane) return;
    lane.wanted = true;
    if (!lane.claiming && lane.batches < lane.worker.batchesMax) track(name, fill(lane));
  }

  async function poll(): Promise<void> {
    const findDue = dueWorkers(engine, workers);
    const hints = listenForHints(engine, wake);
    const isClockFit = clockWatch(engine);
    let reachable = true;
    while (!stopping.signal.aborted) {
      try {
        if (await isClockFit()) for (const { name } of await findDue()) wake(name);
        await hints.keepListening();
        reachable = true;
      } catch (error) {
        if (reachable) engine.log.error({ error: messageOf(error) }, "waiting for the database");
        reachable = false;
      }
      await engine.clock.sleep(POLL_MS, stopping.signal);
    }
    await hints.stop();
  }

  track("poll", poll());
  return {
    wake,
    async stop() {
      stopping.abort();
      taking[Symbol.dispose]();
      while (inHand.size > 0) await Promise.all(inHand);
    },
  };
}
