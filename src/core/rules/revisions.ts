import { PaidonceError } from "../../platform/errors.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { Rule } from "./decide.ts";
import type { OrderRecord } from "./record.ts";

/** Grows with every change that a person should know of before acting. A payment in suspense has no order, so its own changes are counted. */
export function revisionOf({ order, refunds, disputes, cases }: OrderRecord): number {
  if (order) return order.revision;
  return sumOf([...refunds, ...disputes], ({ changes }) => changes + 1) + sumOf(cases, ({ actions }) => actions.length);
}

export function orderChanged(since = ""): PaidonceError {
  const what = `The order has changed since you saw it, so nothing was done.${since && ` ${since}`}`;
  return new PaidonceError("order_changed", `${what} Look at it again before you act.`);
}

/** Refuses a rule that was chosen from an older revision. Repeating one that was applied changes nothing, and passes. */
export function unlessChanged<Result>(revision: number | undefined, rule: Rule<Result>): Rule<Result> {
  return (draft) => {
    if (revision === undefined || revision === revisionOf(draft)) return rule(draft);
    try {
      const result = rule(draft);
      if (draft.steps.length === 0) return result;
    } catch (error) {
      if (!(error instanceof PaidonceError)) throw error;
    }
    throw orderChanged();
  };
}
