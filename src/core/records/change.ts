import { required } from "../../platform/collections.ts";
import { isDatabaseDown, isStatementError, type Sql } from "../../platform/database/database.ts";
import { notFound } from "../../platform/errors.ts";
import { HOUR } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { followShop } from "../rules/confirmation.ts";
import { decide, type Rule } from "../rules/decide.ts";
import { RefusedTransition } from "../rules/draft.ts";
import type { Cause, OrderRecord } from "../rules/record.ts";
import { moveBalances } from "./balances.ts";
import { loadRecords, lockRecords, type RecordKey, recordName } from "./load.ts";
import { Changes } from "./write.ts";

export interface Change<Result> {
  key: RecordKey;
  cause: Cause;
  rule: Rule<Result>;
}

export interface Changed<Result> {
  /** The book just after this change. */
  record: OrderRecord;
  result: Result;
}

export type Outcome<Result> = Changed<Result> | Error;

export interface ChangeOptions<Item, Result> {
  /** Further statements that must commit with the changes that went through. */
  alsoWrite?(tx: Sql, done: { item: Item; changed: Changed<Result> }[]): Promise<void>;
  /** The caller is about to run the operations that this plans, so their worker need not be woken. */
  runsOperations?: boolean;
}

/** A batch whose books come to more is halved, like one that fails. */
const BATCH_BYTES_MAX = 4 * 1024 * 1024;

/**
 * One transaction locks, loads, decides and writes a batch. A single change is a batch of one. A change that fails
 * is split off and holds up no other. No provider call and no code of the shop's runs in here.
 */
export async function changeRecords<Item extends Change<Result>, Result>(
  engine: Engine,
  items: Item[],
  options: ChangeOptions<Item, Result> = {},
  firstTry = true,
): Promise<Outcome<Result>[]> {
  if (items.length === 0) return [];
  try {
    const { outcomes, all } = await engine.db.transaction(async (tx) => {
      const bytesMax = items.length > 1 ? BATCH_BYTES_MAX : undefined;
      const { outcomes, changes } = await changeWithin<Item, Result>(engine, tx, items, bytesMax);
      const done = items.flatMap((item, index) => {
        const changed = outcomes[index];
        return changed === undefined || changed instanceof Error ? [] : [{ item, changed }];
      });
      await options.alsoWrite?.(tx, done);
      const caseChanges = await moveBalances(engine, tx, changes.ledger);
      if (caseChanges.length === 0) return { outcomes, all: [changes] };
      return { outcomes, all: [changes, (await changeWithin(engine, tx, caseChanges)).changes] };
    });
    for (const changes of all) announce(engine, changes, options.runsOperations);
    return outcomes;
  } catch (error) {
    if (isDatabaseDown(error)) throw error;
    if (items.length > 1) {
      const half = Math.ceil(items.length / 2);
      const first = await changeRecords(engine, items.slice(0, half), options);
      return [...first, ...(await changeRecords(engine, items.slice(half), options))];
    }
    // A book with no row yet has nothing to lock, so two processes can both try to begin it.
    const lostRace = isStatementError(error) && error.code === "23505";
    return lostRace && firstTry ? changeRecords(engine, items, options, false) : [error as Error];
  }
}

export async function changeRecord<Result>(
  engine: Engine,
  key: RecordKey,
  cause: Cause,
  rule: Rule<Result>,
  options?: ChangeOptions<Change<Result>, Result>,
): Promise<Changed<Result>> {
  const [outcome] = await changeRecords<Change<Result>, Result>(engine, [{ key, cause, rule }], options);
  if (outcome instanceof Error) throw outcome;
  return required(outcome, "the outcome");
}

/** For a caller with a transaction of its own. It moves no balance, and the caller announces after committing. */
export async function changeWithin<Item extends Change<Result>, Result>(
  engine: Engine,
  tx: Sql,
  items: Item[],
  bytesMax?: number,
): Promise<{ outcomes: Outcome<Result>[]; changes: Changes }> {
  const keys = items.map(({ key }) => key);
  const { confirmation, duplicateHours } = await lockRecords(tx, keys);
  // A statement of its own, so that it sees all that the lock's last holder committed.
  const loaded = await loadRecords(tx, keys, bytesMax);
  const rows = [...loaded.values()].flatMap(({ attempts, payments }) => [...attempts, ...payments]);
  // Notices name the account for good, and a newer process may have added one.
  if (rows.some(({ accountId }) => accountId !== null && !engine.accounts.stored(accountId)))
    await engine.accounts.reread(tx);
  const records = new Map(loaded);
  const now = engine.clock.now();
  const changes = new Changes(engine, now);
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
    return result instanceof RefusedTransition ? result : { record, result };
  });
  for (const [name, before] of loaded) changes.compare(before, records.get(name) ?? before);
  await changes.write(tx);
  return { outcomes, changes };
}

export function announce(engine: Engine, { workers, openedCases }: Changes, runsOperations = false): void {
  for (const worker of workers) if (!runsOperations || !worker.startsWith("operations:")) engine.wake(worker);
  // With no alerts, the log is all that tells a person.
  const level = engine.settings.alerts ? "warn" : "error";
  for (const { id, kind, orderId, summary } of openedCases) engine.log[level]({ caseId: id, kind, orderId }, summary);
}
