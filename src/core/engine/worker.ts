import { allFinished } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import type { Leased, Queue } from "../../platform/database/queue.ts";
import { messageOf } from "../../platform/errors.ts";
import { type BackOff, backOffMs } from "../../platform/retry.ts";
import type { Instant } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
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
  /** Works on rows that are leased to this process already. */
  workOn(rows: Leased[]): Promise<void>;
  /** Lets more urgent work go first. A long-running process waits for it before each claim. */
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
  const workOn = (rows: Row[]): Promise<void> => queue.holding(engine, rows, () => work(rows));
  const claim = async (): Promise<Batch> => {
    await engine.clock.keepInStep();
    await engine.accounts.watch.keepFresh();
    const fault = engine.clock.fault() ?? engine.accounts.watch.fault;
    const rows = fault ? [] : await queue.claim(engine.db, engine.clock.now(), sizeMax, ...values);
    return { size: rows.length, full: rows.length >= sizeMax, work: () => workOn(rows) };
  };
  return {
    name,
    batchesMax,
    giveWay: plan.giveWay,
    anyDue: { sql: queue.anyDueSql, values },
    claim,
    workOn,
    async runOnce() {
      const batch = await claim();
      if (batch.size > 0) await batch.work();
      return batch.size;
    },
  };
}

/** How one kind of work backs off after a failure, and what it logs. */
export interface Retry<Row> extends BackOff {
  level: "warn" | "error";
  message: string;
  logged(row: Row): Record<string, unknown>;
}

/** When to try again. An outage of the database says nothing about the row, so that wait doesn't grow. */
export function nextTryAt(error: unknown, tries: number, backOff: BackOff, now: Instant): Instant {
  const asked = error instanceof ProviderError ? error.retryAt : undefined;
  return asked ?? now + backOffMs(isDatabaseDown(error) ? 1 : tries, backOff);
}

/** Works on claimed rows side by side, and releases them all. One whose work throws is logged, and falls due again. */
export async function workOnEach<Row extends Leased>(
  { db, clock, log }: Engine,
  queue: Queue<Row>,
  rows: Row[],
  retry: NoInfer<Retry<Row>>,
  work: (row: Row) => Promise<unknown>,
): Promise<void> {
  const done = rows.map(async (row) => {
    try {
      await work(row);
      return row;
    } catch (error) {
      // Being throttled is part of any backlog.
      if (!(error instanceof ProviderError && error.kind === "throttled"))
        log[retry.level]({ ...retry.logged(row), error: messageOf(error) }, retry.message);
      return { ...row, retryAt: nextTryAt(error, row.tries, retry, clock.now()) };
    }
  });
  await queue.release(db, await allFinished(done));
}

export function accountWorkerName(kind: string, accountId: number | null): string {
  return `${kind}:${accountId}`;
}
