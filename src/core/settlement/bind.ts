import { required } from "../../platform/collections.ts";
import { toJson } from "../../platform/database/table.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import type { Account } from "../engine/accounts.ts";
import type { Engine } from "../engine/engine.ts";
import { raiseCase } from "../records/cases.ts";
import { providerPaymentId } from "../rules/payments.ts";
import { attemptIdByCheckout, attemptJson, type FoundAttempt } from "./subjects.ts";

/** Which of our records a snapshot belongs to. The fetched object decides, never the message that led to it. */
export type Binding =
  | { to: "attempt"; orderId: string; attemptId: string }
  /** Payments that we hold already, or that are ours and fit no order, which go to suspense. */
  | { to: "payments"; orderIds: Map<string, string | null>; mayFindAttempt: boolean }
  | { to: "nobody"; why: string; twinId?: number };

export interface Unbound {
  account: Account;
  snapshot: Snapshot | null;
  /** The attempt that was asked about. */
  asked: FoundAttempt | null;
}

interface Candidates {
  byId: FoundAttempt | null;
  byCheckout: FoundAttempt | null;
  payments: { id: string; orderId: string | null; attemptId: string | null }[] | null;
}

const CANDIDATES = `
  select ${attemptJson('x."attemptId"')} as "byId", ${attemptJson(attemptIdByCheckout('x."accountId"', 'x."checkoutId"'))} as "byCheckout",
    (select json_agg(p) from (
      select id, order_id as "orderId", attempt_id as "attemptId" from paidonce.payments where id = any(x."paymentIds")) p) as payments
  from rows from (json_to_recordset($1) as ("accountId" integer, "attemptId" text, "checkoutId" text, "paymentIds" text[]))
    with ordinality as x("accountId", "attemptId", "checkoutId", "paymentIds", place)
  order by x.place`;

export function paymentIdsOf(engine: Engine, { account, snapshot }: Unbound): string[] {
  return snapshot?.payments.map(({ reference }) => providerPaymentId(engine.ids, account.id, reference)) ?? [];
}

/** Asks the database only about snapshots that aren't plainly of the attempt that was asked about. */
export async function bind(engine: Engine, items: Unbound[]): Promise<Binding[]> {
  const plain = items.map(plainBinding);
  const unclear = items.filter((_, index) => plain[index] === null);
  const questions = unclear.map((item) => ({
    accountId: item.account.id,
    attemptId: item.snapshot?.attemptId,
    checkoutId: item.snapshot?.checkoutId,
    paymentIds: paymentIdsOf(engine, item),
  }));
  const answers = unclear.length > 0 ? await engine.db.query<Candidates>(CANDIDATES, [toJson(questions)]) : [];
  let next = 0;
  const bindings = items.map(
    (item, index) => plain[index] ?? choose(engine, item, required(answers[next++], "a snapshot's candidates")),
  );
  for (const [index, binding] of bindings.entries()) {
    if (binding.to === "nobody" && binding.twinId !== undefined)
      await reportTwin(engine, required(items[index], "a snapshot").account, binding.twinId);
  }
  return bindings;
}

function reportTwin(engine: Engine, { id, name }: Account, twinId: number): Promise<void> {
  const twin = engine.accounts.nameOf(twinId);
  const summary = `The key of "${name}" sees the checkouts of "${twin}", so they are one merchant: keep one in the config, and run \`paidonce mend\` for it.`;
  return raiseCase(engine, {
    kind: "account_listed_twice",
    about: `${id}`,
    accountId: id,
    summary,
    evidence: { twin },
  });
}

/** Whether two accounts are one merchant's, since this one can see the other's checkout. Booking it in both would count it twice. */
function isTwinsCheckout({ accounts }: Engine, { account, snapshot }: Unbound, attempt: FoundAttempt): boolean {
  // An account that a newer process has added is not known here yet.
  const { provider, mode } = accounts.stored(attempt.accountId) ?? account;
  const sameCheckout = (snapshot?.checkoutId ?? attempt.checkoutId) === attempt.checkoutId;
  return attempt.accountId !== account.id && provider === account.provider && mode === account.mode && sameCheckout;
}

function toAttempt({ orderId, id }: FoundAttempt): Binding {
  return { to: "attempt", orderId, attemptId: id };
}

function plainBinding({ account, snapshot, asked }: Unbound): Binding | null {
  if (!snapshot) return asked ? toAttempt(asked) : { to: "nobody", why: "The provider does not know it." };
  if (snapshot.mode !== null && snapshot.mode !== account.mode) {
    return { to: "nobody", why: `It is ${snapshot.mode} money, and the account is ${account.mode}.` };
  }
  if (!asked || (snapshot.attemptId === null && snapshot.checkoutId === null)) return null;
  const agrees =
    (snapshot.attemptId ?? asked.id) === asked.id && (snapshot.checkoutId ?? asked.checkoutId) === asked.checkoutId;
  return agrees ? toAttempt(asked) : null;
}

function choose(engine: Engine, item: Unbound, { byId, byCheckout, payments }: Candidates): Binding {
  const { account, snapshot } = item;
  if (byId && !payments && isTwinsCheckout(engine, item, byId)) {
    const why = `It belongs to the account "${engine.accounts.nameOf(byId.accountId)}".`;
    return { to: "nobody", why, twinId: byId.accountId };
  }
  const attempt = byId ?? byCheckout;
  const namesAnother = engine.ids.isOurs(snapshot?.attemptId) && attempt?.id !== snapshot.attemptId;
  const mismatched =
    attempt !== null && (attempt.accountId !== account.id || namesAnother || (byCheckout ?? attempt).id !== attempt.id);
  const booked = payments?.find(({ orderId }) => orderId !== null);
  if (booked?.orderId && booked.attemptId)
    return { to: "attempt", orderId: booked.orderId, attemptId: booked.attemptId };
  if (attempt && !mismatched && !booked) return toAttempt(attempt);
  const foreign = !mismatched && !namesAnother;
  if (foreign && !payments) return { to: "nobody", why: "It carries no id of this installation's." };
  // Importing one payment of somebody else's checkout doesn't make its others ours.
  const ids = foreign && !attempt ? (payments ?? []).map(({ id }) => id) : paymentIdsOf(engine, item);
  const orderIds = new Map(ids.map((id) => [id, payments?.find((stored) => stored.id === id)?.orderId ?? null]));
  return { to: "payments", orderIds, mayFindAttempt: namesAnother && !attempt && !payments };
}
