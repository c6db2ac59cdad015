import { integer, oneOf, type RowOf, text, time } from "../../platform/columns.ts";
import { Table } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import { methodName } from "../rules/ledger.ts";
import type { OrderRecord } from "../rules/record.ts";

const DECLINE_COLUMNS = {
  fixed: { attemptId: text, accountId: integer, mode: oneOf<Mode>(), currency: text, method: text, recordedAt: time },
};
export interface DeclineRow extends RowOf<typeof DECLINE_COLUMNS> {}

const LATE_FACT_COLUMNS = {
  fixed: { paymentId: text, fact: oneOf<"fee" | "method">(), method: text, learntAt: time },
};
export interface LateFactRow extends RowOf<typeof LATE_FACT_COLUMNS> {}

export const DECLINES = new Table<DeclineRow>("declines", DECLINE_COLUMNS);

export const LATE_FACTS = new Table<LateFactRow>("late_facts", LATE_FACT_COLUMNS);

/** The declines that one decision added. */
export function newDeclines(before: OrderRecord, { order, attempts }: OrderRecord, now: Instant): DeclineRow[] {
  if (!order) return [];
  return attempts.flatMap(({ id, accountId, currency, declines }, index) =>
    declines
      .filter((decline) => !before.attempts[index]?.declines.includes(decline))
      .map(({ method }) => ({
        attemptId: id,
        accountId,
        mode: order.mode,
        currency,
        method: methodName(method),
        recordedAt: now,
      })),
  );
}

/** What one decision learnt about payments that were already recorded. */
export function lateFacts(before: OrderRecord, after: OrderRecord, now: Instant): LateFactRow[] {
  return before.payments.flatMap((old, index) => {
    const { feeMinor, method } = after.payments[index] ?? old;
    const facts: LateFactRow["fact"][] = [];
    if (old.feeMinor === null && feeMinor !== null) facts.push("fee");
    if (!old.method && method) facts.push("method");
    return facts.map((fact) => ({ paymentId: old.id, fact, method: methodName(method), learntAt: now }));
  });
}
