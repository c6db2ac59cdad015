import type { Engine } from "../../core/engine/engine.ts";
import { lookAt } from "../../core/settlement/look-up.ts";
import { attemptJson, type FoundAttempt } from "../../core/settlement/subjects.ts";
import { allFinished } from "../../platform/collections.ts";
import { timestamp } from "../../platform/database/table.ts";
import { MINUTE, SECOND } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";

/** The checkouts of order `$1` that its buyer may be using. */
const IN_USE = `(t.payable or t.due_at is not null) and t.id = any(array(
  select id from paidonce.attempts where order_id = $1 and status <> 'succeeded' and action is not null
  order by position desc limit 3))`;

// Anyone with the pay link can ask for a look-up. After a few free ones the gap grows as a square, up to half an hour, so
// however hard a page is reloaded, a budget gives about twenty-five calls in its first hour and two an hour after that.
// Page views have a budget of their own, so that they can't use up the look-up that a buyer's return needs.
const BUDGETS = {
  prompt: `
    update paidonce.attempts t set prompts = prompts + 1, prompted_at = ${timestamp("$2")}
    where (t.prompts < 3 or t.prompted_at <= ${timestamp("$2")} - least((t.prompts - 2) ^ 2, 1800) * interval '1 second')
      and ${IN_USE}
    returning (select nextval('paidonce.stamps')) as stamp, ${attemptJson("t.id")} as asked`,
  read: `
    update paidonce.attempts t set checks = checks + 1, checked_at = ${timestamp("$2")}
    where (t.checks < 3 or t.checked_at <= ${timestamp("$2")} - least((t.checks - 2) ^ 2, 1800) * interval '1 second')
      and ${IN_USE}
    returning (select nextval('paidonce.stamps')) as stamp, ${attemptJson("t.id")} as asked`,
};

const SPEND_ON_ATTEMPT = `
  update paidonce.attempts t set prompts = prompts + 1, prompted_at = ${timestamp("$2")}
  where (t.prompts < 3 or t.prompted_at <= ${timestamp("$2")} - least((t.prompts - 2) ^ 2, 1800) * interval '1 second')
    and t.id = $1
  returning t.id`;

/** When the budget is spent, an answer this recent stands in for a new one. */
const RECENT_MS = MINUTE;

/** A page that is only being read does not wait longer for a slow provider. */
const READ_WAIT_MS = 5 * SECOND;

const MARK_STALE = `update paidonce.attempts t set unanswered_stamp = (select nextval('paidonce.stamps'))`;

const MARK_UNCHECKED_STALE = `${MARK_STALE} where ${IN_USE} and t.unanswered_stamp <= t.stamp
  and (t.id = any($2) or coalesce(t.looked_at, t.created_at) < ${timestamp("$3")} and t.id <> all($4))`;

/**
 * Asks the provider about an order's checkouts, because nothing that a browser reports is trusted. A checkout that
 * can't be looked up now is marked as stale until the sweeper has looked it up.
 */
export async function promptLookUp(
  engine: Engine,
  orderId: string,
  budget: keyof typeof BUDGETS = "prompt",
): Promise<void> {
  const now = engine.clock.now();
  const allowed = await engine.db.query<{ stamp: number; asked: FoundAttempt }>(BUDGETS[budget], [orderId, now]);
  const timeLimit = budget === "read" ? { deadline: now + READ_WAIT_MS } : {};
  const failed = await allFinished(
    allowed.map(async ({ stamp, asked }) => {
      const account = engine.accounts.all.find(({ id }) => id === asked.accountId);
      if (!account) return [asked.id];
      try {
        await lookAt(engine, account, { asked, stamp, priority: "buyer", cause: { cause: "return" }, ...timeLimit });
        return [];
      } catch (error) {
        if (!(error instanceof ProviderError)) throw error;
        engine.log.warn({ orderId, account: account.name, error: error.message }, "a buyer's look-up failed");
        return [asked.id];
      }
    }),
  );
  await engine.db.query(MARK_UNCHECKED_STALE, [
    orderId,
    failed.flat(),
    now - RECENT_MS,
    allowed.map(({ asked }) => asked.id),
  ]);
}

/** Takes one call from the attempt's budget, for another call that a buyer asks for. False if there is none yet. */
export async function spendPromptBudget({ db, clock }: Engine, attemptId: string): Promise<boolean> {
  return (await db.query(SPEND_ON_ATTEMPT, [attemptId, clock.now()])).length > 0;
}

const NOTE_RETURN = `${MARK_STALE}, returned = returned or holds_slot,
  returned_at = case when account_id = any($3) then returned_at else ${timestamp("$2")} end where ${IN_USE}`;

/**
 * A buyer who comes back may have paid, and must be told the outcome. `declinedAt` lists the accounts whose
 * provider sends a declined buyer back in the way that this one came.
 */
export async function noteReturn({ db, clock }: Engine, orderId: string, declinedAt: number[]): Promise<void> {
  await db.query(NOTE_RETURN, [orderId, clock.now(), declinedAt]);
}

/** The buyer is about to try this checkout, so its declines so far say nothing of the outcome. */
export async function noteSent({ db }: Engine, attemptId: string): Promise<void> {
  await db.query("update paidonce.attempts set declines_when_sent = json_array_length(declines) where id = $1", [
    attemptId,
  ]);
}

/** A look-up of our own failed, so what we last heard of the attempt may be out of date. */
export async function noteUnanswered({ db }: Engine, attemptId: string): Promise<void> {
  await db.query(`${MARK_STALE} where t.id = $1 and t.unanswered_stamp <= t.stamp`, [attemptId]);
}
