import type { Engine } from "../../core/engine/engine.ts";
import { type RecordKey, readRecord, recordOfPayment } from "../../core/records/load.ts";
import { paymentView } from "../../core/records/views.ts";
import { byId } from "../../core/rules/draft.ts";
import type { Payment } from "../../core/shapes/orders.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";

export async function locatePayment({ db }: Engine, paymentId: string): Promise<RecordKey> {
  const [row] = await db.query<{ id: string; orderId: string | null }>(
    'select id, order_id as "orderId" from paidonce.payments where id = $1',
    [validate(id, paymentId)],
  );
  if (!row) throw notFound("payment", paymentId);
  return recordOfPayment(row);
}

export async function getPayment(engine: Engine, paymentId: string): Promise<Payment> {
  const record = await readRecord(engine.db, await locatePayment(engine, paymentId));
  return paymentView(engine, record, byId(record.payments, paymentId));
}
