import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, causeOf, explained, revisionSeen } from "../../core/records/acting.ts";
import { changeRecord } from "../../core/records/change.ts";
import { type RecordKey, readRecord } from "../../core/records/load.ts";
import type { Rule } from "../../core/rules/decide.ts";
import type { OrderRecord } from "../../core/rules/record.ts";
import { unlessChanged } from "../../core/rules/revisions.ts";
import { runOperationNow } from "./run.ts";

/** Tries the record's planned operations at once, and tells whether there were any. Workers finish what this can't. */
export async function runPlanned(engine: Engine, record: OrderRecord): Promise<boolean> {
  const planned = record.operations.filter(({ status }) => status === "planned");
  for (const operation of planned) await runOperationNow(engine, operation);
  return planned.length > 0;
}

/** A decision of the shop's: it commits, then whatever calls it planned are made. Gives the order's record as it then stands. */
export async function command(
  engine: Engine,
  key: RecordKey,
  by: ActingOnOrder | undefined,
  rule: Rule<void>,
): Promise<OrderRecord> {
  const revision = revisionSeen(by);
  const { record } = await changeRecord(engine, key, causeOf(by), unlessChanged(revision, rule), {
    runsOperations: true,
  }).catch((error) => explained(engine, key, revision, error));
  return (await runPlanned(engine, record)) ? readRecord(engine.db, key) : record;
}
