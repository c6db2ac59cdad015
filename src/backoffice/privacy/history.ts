import { keptAfter, SHOWN_FIELDS, type Shown, shownAfter } from "../../core/records/shown.ts";
import type { Step } from "../../core/rules/record.ts";
import type { Order } from "../../core/shapes/orders.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import { blankOrderView, blankStep } from "./blank.ts";

/** Each row may hold a whole order of the largest size. */
const ROWS_AT_ONCE = 25;

const READ = `
  select revision, steps, ${SHOWN_FIELDS} from paidonce.history
  where order_id = $1 and revision > $2 order by revision limit ${ROWS_AT_ONCE}`;

const UPDATE = `
  update paidonce.history t set steps = x.steps, order_shown = x."orderShown", order_changes = x."orderChanges"
  from json_to_recordset($2) as x(revision integer, steps json, "orderShown" json, "orderChanges" json)
  where t.order_id = $1 and t.revision = x.revision`;

/** Blanks a locked order's history. Changes are worked out afresh, between the blanked orders. */
export async function eraseHistory(tx: Sql, orderId: string): Promise<void> {
  let shown: Order | null = null;
  let blanked: Order | null = null;
  for (let after = 0; ; ) {
    const rows = await tx.query<Shown & { revision: number; steps: Step[] }>(READ, [orderId, after]);
    for (const row of rows) {
      after = row.revision;
      row.steps = row.steps.map(blankStep);
      shown = shownAfter(shown, row);
      if (!shown || !(row.orderShown || row.orderChanges)) continue;
      const earlier = row.orderChanges ? blanked : null;
      blanked = blankOrderView(shown);
      Object.assign(row, keptAfter(earlier, blanked));
    }
    if (rows.length > 0) await tx.query(UPDATE, [orderId, toJson(rows)]);
    if (rows.length < ROWS_AT_ONCE) return;
  }
}
