import { required } from "../../platform/collections.ts";
import { isDatabaseDown, isStatementError, type Sql } from "../../platform/database/database.ts";
import { notFound } from "../../platform/errors.ts";
import { retry } from "../../platform/retry.ts";
import { HOUR } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { followShop } from "../rules/confirmation.ts";
import { decide } from "../rules/decide.ts";
import { RefusedTransition } from "../rules/draft.ts";
import { moveBalances } from "./balances.ts";
import type { Change, Changed, Outcome } from "./change.ts";
import { FirstNotices } from "./first-notices.ts";
import { loadRecords, lockRecords, recordName } from "./load.ts";
import { Changes } from "./write.ts";

export interface CommitOptions {
  /** The caller is about to run the operations that this plans, so their worker need not be woken. */
  runsOperations?: boolean;
}

/** Thrown by work that finds it must lock more than it did. Locking that now, out of order, could deadlock. */
export class LostRace extends Error {}

/** Each loss means that a rival has committed, and the next try sees its rows. */
const TRIES_MAX = 3;

/**
 * Runs `work` in one transaction, moves the balances that its ledger lines call for, and after the commit wakes the
 * workers. `work` runs again if it loses a race, so no provider call and no code of the shop's may be in it.
 *
 * Locks are taken in one order: purchases, memberships, records, grants, access, balances.
 */
export async function commit<Result>(
  engine: Engine,
  work: (tx: RecordTransaction) => Promise<Result>,
  { runsOperations }: CommitOptions = {},
): Promise<Result> {
  let firstNotices: FirstNotices | undefined;
  const attempt = async (sql: Sql): Promise<{ tx: RecordTransaction; result: Result }> => {
    firstNotices?.finish(false);
    firstNotices = new FirstNotices(engine);
    const tx = new RecordTransaction(engine, sql, firstNotices);
    const result = await work(tx);
    const ledger = tx.written.flatMap((changes) => changes.ledger);
    await tx.change(await moveBalances(engine, tx, ledger));
    return { tx, result };
  };
  const { tx, result } = await retry(
    () => engine.db.transaction(attempt),
    (error, tries) => isLostRace(error) && tries < TRIES_MAX,
  ).catch((error) => {
    firstNotices?.finish(false);
    throw error;
  });
  firstNotices?.finish(true);
  for (const changes of tx.written) announce(engine, changes, runsOperations);
  for (const worker of tx.workers) engine.wake(worker);
  return result;
}

/** A row that doesn't exist yet can't be locked, so two processes can both try to insert it. */
function isLostRace(error: unknown): boolean {
  return error instanceof LostRace || (isStatementError(error) && error.code === "23505");
}

/** Commits many items together, and gives a result for each. A batch that fails is halved, so one item holds up no other. */
export async function commitBatch<Item, Result>(
  engine: Engine,
  items: Item[],
  work: (tx: RecordTransaction, batch: Item[]) => Promise<(Result | Error)[]>,
  options?: CommitOptions,
): Promise<(Result | Error)[]> {
  if (items.length === 0) return [];
  try {
    return await commit(engine, (tx) => work(tx, items), options);
  } catch (error) {
    if (isDatabaseDown(error)) throw error;
    if (items.length === 1) return [error as Error];
    const half = Math.ceil(items.length / 2);
    const first = await commitBatch(engine, items.slice(0, half), work, options);
    return [...first, ...(await commitBatch(engine, items.slice(half), work, options))];
  }
}

/** A database transaction that can change records, and that remembers what to announce once it commits. */
export class RecordTransaction implements Sql {
  readonly query: Sql["query"];
  readonly written: Changes[] = [];
  /** Workers to wake after the commit, besides those that `written` calls for. */
  readonly workers = new Set<string>();
  readonly #engine: Engine;
  readonly #firstNotices: FirstNotices | undefined;

  constructor(engine: Engine, sql: Sql, firstNotices?: FirstNotices) {
    this.#engine = engine;
    this.#firstNotices = firstNotices;
    this.query = (text, values) => sql.query(text, values);
  }

  /** Like `change`, but one refusal fails the whole transaction. */
  async changeAll<Result>(items: Change<Result>[]): Promise<Changed<Result>[]> {
    return (await this.change(items)).map((outcome) => {
      if (outcome instanceof Error) throw outcome;
      return outcome;
    });
  }

  async changeOne<Result>(item: Change<Result>): Promise<Changed<Result>> {
    return required((await this.changeAll([item]))[0], "the outcome");
  }

  /** Locks, loads, decides and writes, in three statements however many the items. One that is refused gives its error. */
  async change<Result>(items: Change<Result>[], bytesMax?: number): Promise<Outcome<Result>[]> {
    if (items.length === 0) return [];
    const engine = this.#engine;
    const keys = items.map(({ key }) => key);
    const { confirmation, duplicateHours, invoicing, noticeDuties } = await lockRecords(this, keys);
    // A statement of its own, so that it sees all that the lock's last holder committed.
    const loaded = await loadRecords(this, keys, bytesMax);
    const rows = [...loaded.values()].flatMap(({ attempts, payments }) => [...attempts, ...payments]);
    // Notices name the account for good, and a newer process may have added one.
    if (rows.some(({ accountId }) => accountId !== null && !engine.accounts.stored(accountId)))
      await engine.accounts.reread(this);
    const records = new Map(loaded);
    const now = engine.clock.now();
    const changes = new Changes(engine, now, (notices, order) => {
      if (noticeDuties) this.#firstNotices?.add(notices, order, noticeDuties);
    });
    const duplicateWaitMs = duplicateHours === null ? null : Math.round(duplicateHours * HOUR);

    const outcomes = items.map(({ key, cause, rule }): Outcome<Result> => {
      const name = recordName(key);
      const before = records.get(name);
      if (!before) return notFound("order", name);
      let decision: ReturnType<typeof decide<Result>>;
      try {
        decision = decide(before, { now, ids: engine.ids, duplicateWaitMs, ...cause }, (draft) => {
          followShop(draft, confirmation);
          return rule(draft);
        });
      } catch (error) {
        return error as Error;
      }
      const { record, result } = decision;
      records.set(name, record);
      changes.append(before, decision);
      if (invoicing) changes.queueForInvoices(before, record);
      return result instanceof RefusedTransition ? result : { record, result };
    });
    for (const [name, before] of loaded) changes.compare(before, records.get(name) ?? before);
    await changes.write(this);
    this.written.push(changes);
    return outcomes;
  }
}

export function announce(engine: Engine, { workers, openedCases }: Changes, runsOperations = false): void {
  for (const worker of workers) if (!runsOperations || !worker.startsWith("operations:")) engine.wake(worker);
  // With no alerts, the log is all that tells a person.
  const level = engine.settings.alerts ? "warn" : "error";
  for (const { id, kind, orderId, summary } of openedCases) engine.log[level]({ caseId: id, kind, orderId }, summary);
}
