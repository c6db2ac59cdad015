import { SHOP } from "../../../core/records/notices.ts";
import { timestamp } from "../../../platform/database/table.ts";
import { HOUR } from "../../../platform/time.ts";
import type { Drill } from "../drill.ts";
import type { GatewayRun } from "./run.ts";

/** Leaves notices as a crash does that comes after the handler has run and before that is recorded. */
const FORGET_DELIVERY = `
  update paidonce.notices set status = 'pending', handled_at = null, due_at = ${timestamp("$2")}
  where stream = any($1) and status = 'delivered' and destination = '${SHOP}'
    -- The engine would withhold the ship notice of an order that has been refunded since.
    and (type <> 'order.confirmed' or (select shippable from paidonce.orders where id = stream))
  returning type`;

export const redelivery: Drill = {
  name: "redelivery",
  title: "Every notice is delivered twice",
  lesson: "The shop takes a repeated notice without an error, and adds no row for it.",
  async play(run) {
    const { sandbox } = run;
    await raiseNotices(run);
    if (await hasUndelivered(run)) throw new Error("A notice was not taken even the first time.");
    run.isRepeating = true;
    const before = await countRows(run);
    const repeated = await sandbox.sql<{ type: string }>(FORGET_DELIVERY, [run.orderIds, sandbox.clock.now()]);
    await sandbox.settle();
    const types = [...new Set(repeated.map(({ type }) => type))].sort();
    run.say(`${repeated.length} notices are delivered again under the same ids: ${types.join(", ")}.`);
    const grown = [...(await countRows(run))].filter(([table, rows]) => rows > (before.get(table) ?? 0));
    const advice = "Write inside the handler's transaction(), or dedupe by the notice's id.";
    if (grown.length > 0) {
      throw new Error(`A redelivery added rows to ${grown.map(([table]) => table).join(", ")}. ${advice}`);
    }
    if (await hasUndelivered(run)) throw new Error(`A crash can bring any notice twice. ${advice}`);
    run.expect("The ship notice was among them, and no table gained a row", types.includes("order.confirmed"));
  },
};

/** As many types of notice as this provider can cause. */
async function raiseNotices(run: GatewayRun): Promise<void> {
  const { payments, simulator, adapter } = run;
  const { payment } = await run.shippedOrder();
  const dispute = adapter.verify && simulator.dispute(payment.providerReference);
  if (dispute) {
    await run.wait();
    simulator.settleDispute(dispute, "won");
  }
  const refunded = await run.shippedOrder();
  const byHand = adapter.refunds ? undefined : { paidFrom: "bank" as const, reference: refunded.order.id };
  await payments.refunds.create({ key: refunded.order.id, paymentId: refunded.payment.id, byHand });
  await payments.orders.cancel((await run.order()).id);
  await run.wait(HOUR);
}

async function hasUndelivered({ sandbox, orderIds }: GatewayRun): Promise<boolean> {
  const sql = "select from paidonce.notices where stream = any($1) and destination = $2 and status <> 'delivered'";
  return (await sandbox.sql(sql, [orderIds, SHOP])).length > 0;
}

async function countRows({ sandbox }: GatewayRun): Promise<Map<string, number>> {
  const tables = await sandbox.sql<{ name: string }>(
    `select format('%I.%I', schemaname, tablename) as name from pg_tables
     where schemaname not in ('paidonce', 'pg_catalog', 'information_schema')`,
  );
  const counts = new Map<string, number>();
  for (const { name } of tables) {
    const [row] = await sandbox.sql<{ count: string }>(`select count(*) from ${name}`);
    counts.set(name, Number(row?.count));
  }
  return counts;
}
