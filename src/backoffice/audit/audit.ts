import type { Engine } from "../../core/engine/engine.ts";
import type { Audit, Violation } from "../../core/shapes/accounts.ts";
import { ACCESS_INVARIANTS } from "./access.ts";
import { GUARD_INVARIANTS } from "./guards.ts";
import type { Invariant } from "./invariant.ts";
import { INVOICE_INVARIANTS } from "./invoices.ts";
import { LEDGER_INVARIANTS } from "./ledger.ts";
import { ORDER_INVARIANTS } from "./orders.ts";
import { PAYOUT_INVARIANTS } from "./payouts.ts";
import { PURCHASE_INVARIANTS } from "./purchases.ts";
import { REPORT_INVARIANTS } from "./reports.ts";
import { STATEMENT_INVARIANTS } from "./statements.ts";
import { WORK_INVARIANTS } from "./work.ts";

export const INVARIANTS: Invariant[] = [
  ...ORDER_INVARIANTS,
  ...LEDGER_INVARIANTS,
  ...PAYOUT_INVARIANTS,
  ...STATEMENT_INVARIANTS,
  ...REPORT_INVARIANTS,
  ...INVOICE_INVARIANTS,
  ...WORK_INVARIANTS,
  ...ACCESS_INVARIANTS,
  ...PURCHASE_INVARIANTS,
  ...GUARD_INVARIANTS,
];

const ROWS_MAX = 20;

/** Checks every invariant in one snapshot. It blocks no writer, so it can run beside the service. */
export function audit({ db }: Pick<Engine, "db">): Promise<Audit> {
  return db.snapshot(async (tx) => {
    // JIT costs more than it saves. Damaged data misleads the planner, and a nested loop over it is quadratic.
    await tx.query("select set_config('jit', 'off', true), set_config('enable_nestloop', 'off', true)");
    const violations: Violation[] = [];
    for (const { name, description, brokenBy } of INVARIANTS) {
      const found = await tx.query<{ row: Violation["rows"][number]; count: number }>(
        `select to_json(broken) as row, count(*) over () as count from (${brokenBy}) broken order by id limit ${ROWS_MAX}`,
      );
      const [first] = found;
      if (first)
        violations.push({ invariant: name, description, count: first.count, rows: found.map(({ row }) => row) });
    }
    return { ok: violations.length === 0, checked: INVARIANTS.length, violations };
  });
}
