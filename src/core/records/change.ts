import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import type { Engine } from "../engine/engine.ts";
import type { Rule } from "../rules/decide.ts";
import type { Cause, OrderRecord } from "../rules/record.ts";
import type { RecordKey } from "./load.ts";
import { type CommitOptions, commitBatch, type RecordTransaction } from "./transaction.ts";

export interface Change<Result> {
  key: RecordKey;
  cause: Cause;
  rule: Rule<Result>;
}

export interface Changed<Result> {
  /** The record just after this change. */
  record: OrderRecord;
  result: Result;
}

export type Outcome<Result> = Changed<Result> | Error;

export interface ChangeOptions<Item, Result> extends CommitOptions {
  /** Further statements that must commit with the changes that went through. */
  alsoWrite?(tx: Sql, done: { item: Item; changed: Changed<Result> }[]): Promise<void>;
}

/** A batch whose records come to more is halved, like one that fails. */
const BATCH_BYTES_MAX = 4 * 1024 * 1024;

/** Commits changes that don't depend on each other. One that fails or is refused holds up no other. */
export function changeRecords<Item extends Change<Result>, Result>(
  engine: Engine,
  items: Item[],
  options: ChangeOptions<Item, Result> = {},
): Promise<Outcome<Result>[]> {
  const work = async (tx: RecordTransaction, batch: Item[]): Promise<Outcome<Result>[]> => {
    const outcomes = await tx.change<Result>(batch, batch.length > 1 ? BATCH_BYTES_MAX : undefined);
    const done = batch.flatMap((item, index) => {
      const changed = outcomes[index];
      return changed === undefined || changed instanceof Error ? [] : [{ item, changed }];
    });
    await options.alsoWrite?.(tx, done);
    return outcomes;
  };
  return commitBatch(engine, items, work, options);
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
