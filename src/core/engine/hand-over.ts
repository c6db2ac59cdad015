// A row that is written already leased to this process needs no claim, which saves a statement and a commit.
// If the process dies, the lease lapses like any other.
import { LEASE_MS, type Leased } from "../../platform/database/queue.ts";
import { cachedPer, type Engine } from "./engine.ts";

/** Starts the named worker on `rows` once they come. It gives false if that worker is busy, or is not its own. */
type Runner = (worker: string, rows: Promise<Leased[]>) => boolean;

const runnersOf = cachedPer((_engine: Engine) => new Set<Runner>());

/** Lets a runner of workers take rows that are handed over, until the result is disposed of. */
export function takeHandOvers(engine: Engine, runner: Runner): Disposable {
  runnersOf(engine).add(runner);
  return { [Symbol.dispose]: () => void runnersOf(engine).delete(runner) };
}

/** Must be called once: with the leased rows after their commit, or with none if it failed. */
export type HandOver<Row extends Leased> = (rows: Row[]) => void;

/** Keeps a place at this process's worker for rows that are about to be written. Null if they must wait in the table. */
export function bookWorker<Row extends Leased>(engine: Engine, worker: string): HandOver<Row> | null {
  const { clock, accounts } = engine;
  if (clock.fault() || accounts.watch.fault) return null;
  const { promise, resolve } = Promise.withResolvers<Row[]>();
  if (
    !runnersOf(engine)
      .values()
      .some((runner) => runner(worker, promise))
  )
    return null;
  // A lease that is already old could lapse before its first renewal, so those rows are left to a later claim.
  const latest = clock.now() + LEASE_MS / 2;
  return (rows) => resolve(clock.now() <= latest ? rows : []);
}
