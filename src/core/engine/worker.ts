import type { Leased, Queue } from "../../platform/database/queue.ts";
import type { Engine } from "./engine.ts";

/** One kind of work, for one account where a provider is involved, so that an outage holds up no other. */
export interface Worker {
  name: string;
  /** Claims one batch of what is due and does it. Gives the number of rows. */
  runOnce(): Promise<number>;
}

interface Batch {
  size: number;
  /** More rows may be due. */
  full: boolean;
  work(): Promise<void>;
}

export interface QueueWorker extends Worker {
  /** How many batches may be in hand at once, so that a slow one doesn't hold up the next. */
  batchesMax: number;
  anyDue: { sql: string; values: unknown[] };
  claim(): Promise<Batch>;
  /** Lets more urgent work go first. A resident process waits for it before each claim. */
  giveWay?(): Promise<void>;
}

export interface WorkerPlan<Row extends Leased> {
  name: string;
  queue: Queue<Row>;
  /** For the queue's own parameters. */
  values?: unknown[];
  sizeMax: number;
  batchesMax?: number;
  giveWay?(): Promise<void>;
  work(rows: Row[]): Promise<void>;
}

export function queueWorker<Row extends Leased>(engine: Engine, plan: WorkerPlan<Row>): QueueWorker {
  const { name, queue, values = [], sizeMax, batchesMax = 4, work } = plan;
  const claim = async (): Promise<Batch> => {
    await engine.clock.keepInStep();
    const rows = engine.clock.fault() ? [] : await queue.claim(engine.db, engine.clock.now(), sizeMax, ...values);
    return {
      size: rows.length,
      full: rows.length >= sizeMax,
      work: () => queue.holding(engine, rows, () => work(rows)),
    };
  };
  return {
    name,
    batchesMax,
    giveWay: plan.giveWay,
    anyDue: { sql: queue.anyDueSql, values },
    claim,
    async runOnce() {
      const batch = await claim();
      if (batch.size > 0) await batch.work();
      return batch.size;
    },
  };
}

export function accountWorkerName(kind: string, accountId: number | null): string {
  return `${kind}:${accountId}`;
}
