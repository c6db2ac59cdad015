import { NEXT_STAMP } from "../database/queue.ts";
import { timestamp } from "../database/table.ts";
import type { Engine } from "../engine/engine.ts";
import { allFinished } from "../platform/collections.ts";
import { ProviderError } from "../providers/provider-error.ts";
import { lookAt } from "../settlement/look-up.ts";
import { attemptJson, type FoundAttempt } from "../settlement/subjects.ts";

// Anyone with the pay link can ask. After a few free ones the gap grows as a square, up to half an hour, so however
// hard a page is reloaded, an attempt costs about twenty-five calls in its first hour and two an hour after that.
const SPEND_RATION = `
  update paidonce.attempts t set prompts = prompts + 1, prompted_at = ${timestamp("$2")}
  where (t.prompts < 3 or t.prompted_at <= ${timestamp("$2")} - least((t.prompts - 2) ^ 2, 1800) * interval '1 second')`;

const RATION = `${SPEND_RATION}
    and t.id = any(array(
    select id from paidonce.attempts where order_id = $1 and status <> 'succeeded' and action is not null
    order by position desc limit 3))
    and (t.payable or t.due_at is not null)
  returning ${NEXT_STAMP} as stamp, ${attemptJson("t.id")} as asked`;

/**
 * A browser's return, or a widget's callback. It only says "look at this": nothing that it carries is read.
 * If the provider can't be asked now, the sweeper asks later.
 */
export async function promptLookUp(engine: Engine, orderId: string): Promise<void> {
  const allowed = await engine.db.query<{ stamp: number; asked: FoundAttempt }>(RATION, [orderId, engine.clock.now()]);
  await allFinished(
    allowed.map(async ({ stamp, asked }) => {
      const account = engine.accounts.all.find(({ id }) => id === asked.accountId);
      if (!account) return;
      await lookAt(engine, account, { asked, stamp, priority: "buyer", cause: { cause: "return" } }).catch((error) => {
        if (!(error instanceof ProviderError)) throw error;
        engine.log.warn({ orderId, account: account.name, error: error.message }, "a buyer's look-up failed");
      });
    }),
  );
}

/** Takes one turn from the attempt's ration, for another call that a buyer asks for. False if there is none yet. */
export async function spendRation({ db, clock }: Engine, attemptId: string): Promise<boolean> {
  return (await db.query(`${SPEND_RATION} and t.id = $1 returning t.id`, [attemptId, clock.now()])).length > 0;
}

/** A buyer who comes back from an open checkout may have paid on it, and is owed word of the outcome. */
export async function noteReturn({ db }: Engine, orderId: string): Promise<void> {
  await db.query("update paidonce.attempts set returned = true where order_id = $1 and holds_slot and not returned", [
    orderId,
  ]);
}
