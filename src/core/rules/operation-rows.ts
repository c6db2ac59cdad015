import { describeAmount } from "../../platform/money/amounts.ts";
import { type Draft, note } from "./draft.ts";
import type { OperationRow } from "./record.ts";

type NewOperation = Pick<OperationRow, "id" | "kind" | "accountId" | "amountMinor" | "currency"> &
  Partial<OperationRow>;

/** Every call that moves money is committed as planned before it is made, so that a crash can't lose track of it. */
export function planOperation(draft: Draft, facts: NewOperation): void {
  draft.operations.push({
    status: "planned",
    orderId: draft.order?.id ?? null,
    attemptId: null,
    paymentId: null,
    releasesRest: false,
    sends: 0,
    mayResend: true,
    problem: null,
    createdAt: draft.now,
    firstSentAt: null,
    sentAt: null,
    deadline: null,
    escalateAt: null,
    dueAt: draft.now,
    ...facts,
  });
}

export function isUnfinished({ status }: OperationRow): boolean {
  return status !== "succeeded" && status !== "refused";
}

export function describeOperation({ kind, amountMinor, currency }: OperationRow): string {
  return `${kind} of ${describeAmount(amountMinor, currency)}`;
}

export function finishOperation(
  draft: Draft,
  operation: OperationRow,
  status: "succeeded" | "refused",
  problem: string | null = null,
): void {
  if (operation.status === status) return;
  Object.assign(operation, { status, problem, dueAt: null, escalateAt: null } satisfies Partial<OperationRow>);
  const outcome = status === "succeeded" ? "reached the provider." : `was not carried out: ${problem}`;
  note(draft, "operation", `The ${describeOperation(operation)} ${outcome}`);
}
