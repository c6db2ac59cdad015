import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords, recordName, recordOfPayment } from "../../core/records/load.ts";
import { withOwners } from "../../core/records/owners.ts";
import { refundView } from "../../core/records/views.ts";
import { byId } from "../../core/rules/draft.ts";
import type { ListedRefund, Refund } from "../../core/shapes/orders.ts";
import { amountBetween, amountsQuery, between, listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { datesOf, datesQuery } from "../../platform/dates.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";

export const refundsQuery = z.strictObject({
  ...pageQuery,
  status: z.enum(["pending", "succeeded", "failed"]).optional(),
  account: id.optional(),
  ...amountsQuery,
  ...datesQuery,
});

/** A refund is small, but its order's record may not be. */
const RECORDS_AT_ONCE = 25;

export async function listRefunds(
  engine: Engine,
  query: z.input<typeof refundsQuery> = {},
): Promise<Page<ListedRefund>> {
  const wanted = validate(refundsQuery, query);
  const { status, account, currency, cursor, limit } = wanted;
  const ofPayment = (column: string): string => `(select ${column} from paidonce.payments where id = t.payment_id)`;
  const { data, next } = await listRows<{ refundId: string; id: string; orderId: string | null }>(engine.db, {
    table: "refunds",
    fields: `id as "refundId", payment_id as id, ${ofPayment("order_id")} as "orderId"`,
    filters: {
      "status = ?": status,
      ...between("created_at", datesOf(wanted)),
      ...amountBetween(wanted),
      [`${ofPayment("currency")} = ?`]: currency,
      [`${ofPayment("account_id")} = ?`]: account && engine.accounts.named(account).id,
    },
    cursor,
    limit,
  });
  const refunds: Refund[] = [];
  const orderIds = new Map(data.map(({ refundId, orderId }) => [refundId, orderId]));
  for (let at = 0; at < data.length; at += RECORDS_AT_ONCE) {
    const rows = data.slice(at, at + RECORDS_AT_ONCE);
    const records = await loadRecords(engine.db, rows.map(recordOfPayment));
    for (const row of rows) {
      // A payment that has just been moved out of suspense is no longer in the record that was asked for.
      const record = records.get(recordName(recordOfPayment(row)));
      if (record?.refunds.length) refunds.push(refundView(record, byId(record.refunds, row.refundId)));
    }
  }
  return { data: await withOwners(engine.db, refunds, ({ id }) => ({ orderId: orderIds.get(id) })), next };
}
