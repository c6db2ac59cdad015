import { markRestore } from "../../billing/invoices/series.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { changeRecord } from "../../core/records/change.ts";
import { recordOfPayment } from "../../core/records/load.ts";
import { doubtPlannedOperations } from "../../core/rules/operations.ts";
import { matchLostCheckouts } from "../../core/settlement/lost-checkouts.ts";
import { timestamp } from "../../platform/database/table.ts";
import { PaidonceError } from "../../platform/errors.ts";

/**
 * Stops refunds, charges, captures and notices from leaving, in every process, until `resume`. Webhooks are still
 * taken and settled. It is the first step after a restore, so whatever was planned is treated as possibly sent.
 */
export async function pause(engine: Engine): Promise<void> {
  const { db, clock } = engine;
  await db.query(`update paidonce.installation set paused_at = coalesce(paused_at, ${timestamp("$1")})`, [clock.now()]);
  const planned = await db.query<{ orderId: string | null; id: string }>(
    `select distinct order_id as "orderId", payment_id as id from paidonce.operations where due_at is not null and status = 'planned'`,
  );
  for (const place of planned)
    await changeRecord(engine, recordOfPayment(place), { cause: "operator" }, doubtPlannedOperations);
}

export async function isPaused({ db }: Pick<Engine, "db">): Promise<boolean> {
  return (await db.query("select from paidonce.installation where paused_at is not null")).length > 0;
}

/** Refuses until every account has been reconciled since the pause, unless forced. */
export async function resume(engine: Engine, options: { force?: boolean } = {}): Promise<void> {
  const { db, accounts, clock } = engine;
  if (!options.force) accounts.refuseSetAside();
  const behind = await db.query<{ id: number }>(
    `select a.id from paidonce.accounts a, paidonce.installation i
     where a.id = any($1) and i.paused_at is not null and (a.reconciled_to is null or a.reconciled_to < i.paused_at) order by a.id`,
    [accounts.all.map(({ id }) => id)],
  );
  if (behind.length > 0 && !options.force) {
    const names = behind.map(({ id }) => `"${accounts.nameOf(id)}"`).join(", ");
    throw new PaidonceError(
      "transition_refused",
      `Not reconciled since the pause: ${names}. Run \`paidonce reconcile\` first, or resume with force.`,
    );
  }
  await matchLostCheckouts(engine);
  await db.plainTransaction(async (tx) => {
    await markRestore(engine, tx);
    await tx.query(
      `update paidonce.refunds set maybe_ours = true
       where origin = 'provider' and created_at >= (select paused_at from paidonce.installation)`,
    );
    await tx.query(
      `update paidonce.installation set paused_at = null, resumed_at = ${timestamp("$1")} where paused_at is not null`,
      [clock.now()],
    );
  });
}
