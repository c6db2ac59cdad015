import { closeUnneededAttempts } from "./attempts.ts";
import { keepTopUpInStep } from "./balances.ts";
import { reviewCases } from "./cases.ts";
import { type Additions, type Draft, draftOf, type Moment, note, RefusedTransition } from "./draft.ts";
import { advanceOrder } from "./order-status.ts";
import type { OrderRecord } from "./record.ts";
import { releaseUnneededReservations } from "./reservations.ts";
import { totalUp } from "./sums.ts";
import { refundDuplicates } from "./surplus.ts";

/** Applies one event or request to a draft of the record. It throws to refuse the request. */
export type Rule<Result> = (draft: Draft) => Result;

export interface Decision<Result> {
  record: OrderRecord;
  added: Additions;
  result: Result | RefusedTransition;
}

/**
 * The only way that an order's record changes. It is pure: it knows no provider, SQL or clock, and leaves `record` as it was.
 * The rule records its facts, and then all that follows from them is worked out, the same way whatever the rule.
 */
export function decide<Result>(record: OrderRecord, moment: Moment, rule: Rule<Result>): Decision<Result> {
  let draft = draftOf(record, moment);
  let result: Result | RefusedTransition;
  try {
    result = rule(draft);
    conclude(draft);
  } catch (error) {
    if (!(error instanceof RefusedTransition)) throw error;
    draft = draftOf(record, moment);
    note(draft, "refused_transition", error.message);
    result = error;
  }
  const { order, steps, added } = draft;
  if (order && steps.length + added.notices.length > 0) {
    added.history.push({ orderId: order.id, revision: ++order.revision, at: draft.now, steps, ...draft.cause });
  }
  return { record: draft, added, result };
}

function conclude(draft: Draft): void {
  const { order } = draft;
  if (order) {
    totalUp(draft, order);
    advanceOrder(draft, order);
    refundDuplicates(draft, order);
    keepTopUpInStep(draft, order);
    closeUnneededAttempts(draft, order);
    releaseUnneededReservations(draft, order);
  }
  reviewCases(draft);
}
