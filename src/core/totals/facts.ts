import { Table } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import { methodName } from "../rules/ledger.ts";
import type { OrderRecord } from "../rules/record.ts";

export interface DeclineRow {
  attemptId: string;
  accountId: number;
  mode: Mode;
  currency: string;
  method: string;
  recordedAt: Instant;
}

export interface LateFactRow {
  paymentId: string;
  fact: "fee" | "method";
  method: string;
  learntAt: Instant;
}

export const DECLINES = new Table<DeclineRow>("declines", {
  fixed: {
    attemptId: "text",
    accountId: "integer",
    mode: "text",
    currency: "text",
    method: "text",
    recordedAt: "time",
  },
});

export const LATE_FACTS = new Table<LateFactRow>("late_facts", {
  fixed: { paymentId: "text", fact: "text", method: "text", learntAt: "time" },
});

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
