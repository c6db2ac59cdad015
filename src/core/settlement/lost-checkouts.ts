import { toJson } from "../../platform/database/table.ts";
import type { Engine } from "../engine/engine.ts";
import { changeRecord } from "../records/change.ts";
import { ATTEMPTS_MAX } from "../rules/attempts.ts";
import { assignPayment } from "../rules/payments.ts";
import { duplicateRefundTime } from "../rules/surplus.ts";

const UNMATCHED = `
  select p.id, p.mode, p.details->>'carriedAttemptId' as "attemptId"
  from paidonce.cases c join paidonce.payments p on p.id = c.payment_id
  where c.order_id is null and c.kind = 'unmatched_payment' and c.status = 'open' and p.order_id is null`;

// A payment whose attempt still exists was put in suspense for another reason, such as being another account's.
const THEIR_ORDERS = `
  select x.id as "paymentId", min(o.id) as "orderId"
  from json_to_recordset($1) as x(id text, mode text, "attemptId" text, prefix text)
  join paidonce.orders o on o.id between x.prefix and x.prefix || 'g' and o.mode = x.mode
  where not exists (select from paidonce.attempts a where a.id = x."attemptId")
  group by x.id having count(*) = 1`;

const FORGOTTEN_CHARGES = `
  select p.id from paidonce.payments p join paidonce.orders o on o.id = $1 and o.mode = p.mode
  where p.order_id is null and p.details->>'carriedAttemptId' = any($2)
    and not exists (select from paidonce.attempts a where a.id = p.details->>'carriedAttemptId')`;

// Only a database that has been paused can have been restored, so no other has its suspense searched.
const MAY_HAVE_LOST = `
  select from paidonce.installation i, paidonce.orders o
  where i.one_row and coalesce(i.paused_at, i.resumed_at) is not null and o.id = $1 and (
    o.created_at <= i.paused_at and exists (
      select from paidonce.accounts a
      where a.id = any($2) and (a.reconciled_to is null or a.reconciled_to < i.paused_at))
    or exists (
      select from (${UNMATCHED}) x
      where x.mode = o.mode and starts_with(x."attemptId", $3)
        and not exists (select from paidonce.attempts a where a.id = x."attemptId")))`;

/**
 * Whether the order may have been paid on a checkout that a restore has lost: an account has yet to be reconciled
 * since the pause, or the payment has been found and has yet to be moved onto the order.
 */
export async function mayHaveLostPayment({ db, accounts, ids }: Engine, orderId: string): Promise<boolean> {
  const accountIds = accounts.all.map(({ id }) => id);
  return (await db.query(MAY_HAVE_LOST, [orderId, accountIds, ids.checkoutPrefixOf(orderId)])).length > 0;
}

/** Moves payments whose checkout a restore has lost out of suspense, onto their orders, where those exist by now. */
export async function matchLostCheckouts(engine: Engine): Promise<void> {
  const { db, ids } = engine;
  const unmatched = await db.query<{ id: string; mode: string; attemptId: string | null }>(UNMATCHED);
  const ours = unmatched.flatMap((row) =>
    ids.isOurs(row.attemptId) ? { ...row, prefix: ids.orderPrefixOf(row.attemptId) } : [],
  );
  if (ours.length === 0) return;
  const matches = await db.query<{ orderId: string; paymentId: string }>(THEIR_ORDERS, [toJson(ours)]);
  for (const { orderId, paymentId } of matches) await moveOntoOrder(engine, paymentId, orderId);
}

/**
 * The same, before an order's saved card is charged. A restore may also have lost any of its numbered charges, and
 * the one that succeeded need not have the number that is planned now.
 */
export async function matchLostPayments(engine: Engine, orderId: string): Promise<void> {
  await matchLostCheckouts(engine);
  const chargeIds = Array.from({ length: ATTEMPTS_MAX }, (_, number) => engine.ids.carried("charge", orderId, number));
  for (const { id } of await engine.db.query<{ id: string }>(FORGOTTEN_CHARGES, [orderId, chargeIds]))
    await moveOntoOrder(engine, id, orderId);
}

async function moveOntoOrder(engine: Engine, paymentId: string, orderId: string): Promise<void> {
  await changeRecord(engine, { orderId, paymentIds: [paymentId] }, { cause: "engine" }, (draft) => {
    const payment = draft.payments.find((each) => each.id === paymentId && each.orderId === null);
    if (!payment) return;
    assignPayment(draft, payment, null);
    const account = engine.accounts.all.find(({ id }) => id === payment.accountId);
    if (account) payment.refundAt = duplicateRefundTime(draft, payment, account);
  });
}
