interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface BatcherOptions<Item, Result> {
  /** Gives one result or error for each item, in order. If it throws, every item gets that error. */
  run(items: Item[]): Promise<(Result | Error)[]>;
  sizeMax: number;
  /** How many batches may run at once. */
  lanes?: number;
}

/** Calls that wait share one run. There is no timer: a batch is whatever arrived while the last one ran. */
export function batcher<Item, Result>({
  run,
  sizeMax,
  lanes = 1,
}: BatcherOptions<Item, Result>): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let running = 0;
  let starting = false;

  async function drain(): Promise<void> {
    starting = false;
    while (queue.length > 0) {
      const batch = queue.splice(0, sizeMax);
      try {
        const results = await run(batch.map(({ item }) => item));
        batch.forEach(({ resolve, reject }, index) => {
          const result = results[index] as Result | Error;
          if (result instanceof Error) reject(result);
          else resolve(result);
        });
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    running--;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (starting || running >= lanes) return;
      starting = true;
      running++;
      // After this turn's I/O, so that requests which arrived together start together.
      setImmediate(drain);
    });
}

/** Callers that come while `work` is running join that run, and get its result. */
export function joinable<Args extends unknown[], Result>(work: (...args: Args) => Promise<Result>): typeof work {
  let running: Promise<Result> | undefined;
  return (...args) => {
    running ??= work(...args).finally(() => {
      running = undefined;
    });
    return running;
  };
}
