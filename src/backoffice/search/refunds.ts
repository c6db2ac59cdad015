import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords, recordName, recordOfPayment } from "../../core/records/load.ts";
import { refundView } from "../../core/records/views.ts";
import { byId } from "../../core/rules/draft.ts";
import type { Refund } from "../../core/shapes/orders.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { validate } from "../../platform/errors.ts";

export const refundsQuery = z.strictObject({
  ...pageQuery,
  status: z.enum(["pending", "succeeded", "failed"]).optional(),
});

/** A refund is small, but its order's record may not be. */
const RECORDS_AT_ONCE = 25;

export async function listRefunds(engine: Engine, query: z.input<typeof refundsQuery> = {}): Promise<Page<Refund>> {
  const { status, ...page } = validate(refundsQuery, query);
  const { data, next } = await listRows<{ refundId: string; id: string; orderId: string | null }>(engine.db, {
    table: "refunds",
    fields: `id as "refundId", payment_id as id, (select order_id from paidonce.payments where id = t.payment_id) as "orderId"`,
    filters: { "status = ?": status },
    ...page,
  });
  const refunds: Refund[] = [];
  for (let at = 0; at < data.length; at += RECORDS_AT_ONCE) {
    const rows = data.slice(at, at + RECORDS_AT_ONCE);
    const records = await loadRecords(engine.db, rows.map(recordOfPayment));
    for (const row of rows) {
      // A payment that has just been moved out of suspense is no longer in the record that was asked for.
      const record = records.get(recordName(recordOfPayment(row)));
      if (record?.refunds.length) refunds.push(refundView(record, byId(record.refunds, row.refundId)));
    }
  }
  return { data: refunds, next };
}
