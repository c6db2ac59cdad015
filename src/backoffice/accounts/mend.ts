import pLimit from "p-limit";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { lockInstallation } from "../../core/engine/live.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { clearCase } from "../../core/records/cases.ts";
import { callProvider, providerFailure } from "../../core/settlement/provider-calls.ts";
import { attemptJson, type FoundAttempt } from "../../core/settlement/subjects.ts";
import { reopenAllSlots } from "../../core/totals/seal.ts";
import { queueForSearch } from "../../flows/search/fill.ts";
import { allFinished, required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import { BACKGROUND_CALL } from "../reconciliation/reconcile-item.ts";
import { attemptTrace, historyOf, REACHED_PROVIDER, seesAny, type Trace } from "./proof.ts";
import { type AccountRow, fingerprintOf, readAccounts, sameKind, saveAccount } from "./register.ts";

/** What `paidonce mend` did. */
export interface Mended {
  /** The key was another merchant's than the account that it was filed under, and now has its own. */
  split: boolean;
  /** Attempts that were filed under another account, and were moved with their payments, refunds and cards. */
  moved: number;
  /** Orders that stay where they were, because this account has booked their payment too. */
  bookedTwice: string[];
}

const PAGE_SIZE = 200;

const ATTEMPTS = `
  select ${attemptJson("a.id")} as attempt from (
    select id from paidonce.attempts where ${REACHED_PROVIDER} and id > $2 and created_at >= ${timestamp("$3")}
    order by id limit ${PAGE_SIZE}) a order by a.id`;

const BOOKED_TWICE = `
  select distinct p.attempt_id as "attemptId", p.order_id as "orderId" from paidonce.payments p
  join paidonce.payments twin on twin.reference = p.reference and twin.account_id = $2
  where p.order_id = any($1) and p.account_id <> $2`;

// Ledger lines never change, so those that are written already go on naming the old account.
const MOVE = `
  with attempts as (update paidonce.attempts set account_id = $2, due_at = ${timestamp("$4")} where id = any($1)),
  payments as (update paidonce.payments set account_id = $2 where order_id = any($5) and attempt_id = any($1) returning id),
  operations as (update paidonce.operations set account_id = $2
    where order_id = any($5) and (attempt_id = any($1) or payment_id in (select id from payments))),
  cases as (update paidonce.cases set account_id = $2 where order_id = any($5) and account_id = $3),
  cards as (update paidonce.cards set account_id = $2 where attempt_id = any($1) returning customer_id),
  customers as (insert into paidonce.provider_customers (customer_id, account_id, provider_id, claimed_until)
    select customer_id, $2, provider_id, claimed_until from paidonce.provider_customers
    where account_id = $3 and customer_id in (select customer_id from cards) on conflict do nothing)
  update paidonce.accounts set mended_from = array(
    select distinct unnest(mended_from || $3::int || (select mended_from from paidonce.accounts where id = $3)))
  where id = $2`;

// The provider's record of a customer is made again when it is next needed, under the right key.
const FORGET_CUSTOMERS = `
  delete from paidonce.provider_customers c where account_id = $1
    and not exists (select from paidonce.cards where customer_id = c.customer_id and account_id = $1)`;

// These may have been abandoned because the other merchant's key could not find them.
const LOOK_AGAIN = `
  update paidonce.attempts set due_at = ${timestamp("$2")}
  where ${REACHED_PROVIDER} and status <> 'succeeded' and created_at >= ${timestamp("$3")}`;

/**
 * Gives a key its own account, and moves there what the provider shows to belong to it. It asks about each attempt
 * made since `from` on the provider's other accounts. It is harmless to repeat, and to interrupt.
 */
export async function mendAccount(engine: Engine, name: string, from: Instant, by?: Acting): Promise<Mended> {
  const account = engine.accounts.named(name);
  try {
    const stored = (await readAccounts(engine.db)).filter((row) => sameKind(account.adapter, row));
    const filedUnder = required(
      stored.find(({ id }) => id === account.id),
      "the account",
    );
    const own = await ownAccount(engine, account, filedUnder, from);
    const mended: Mended = { split: own !== filedUnder, moved: 0, bookedTwice: [] };
    for (const source of stored) if (source !== own) await takeOwnAttempts(engine, account, source, own, from, mended);
    if (mended.bookedTwice.length === 0) await clearCase(engine, { kind: "account_listed_twice", about: `${own.id}` });
    await keepAction(engine, by, `mended the account "${name}"`, { subjectId: name });
    return mended;
  } catch (error) {
    throw providerFailure(account, error);
  }
}

function sees(engine: Engine, account: Account, traces: Trace[]): Promise<boolean> {
  return callProvider(engine, account, BACKGROUND_CALL, (io) => seesAny(account.adapter, io, traces));
}

/** An account belongs to the merchant who made its earliest records, so a key that can't see those gets a new account. */
async function ownAccount(engine: Engine, account: Account, row: AccountRow, from: Instant): Promise<AccountRow> {
  const { name, adapter } = account;
  const { traces } = await historyOf(engine, row.id, "oldest");
  if (row.fingerprints.length === 1 || (await sees(engine, account, traces))) return row;
  const merchantId = await callProvider(engine, account, BACKGROUND_CALL, (io) => adapter.identify(io));
  const fingerprint = fingerprintOf(engine.ids, adapter);
  return engine.db.plainTransaction(async (tx) => {
    const now = engine.clock.now();
    await lockInstallation(tx);
    await tx.query(
      "update paidonce.accounts set fingerprints = array_remove(fingerprints, $2), merchant_id = nullif(merchant_id, $3) where id = $1",
      [row.id, fingerprint, merchantId],
    );
    await tx.query(LOOK_AGAIN, [row.id, now, from]);
    const known = (await readAccounts(tx)).find(
      (other) => sameKind(adapter, other) && merchantId !== null && other.merchantId === merchantId,
    );
    return saveAccount(tx, { name, adapter, fingerprint, merchantId, provenApart: [row.id], row: known }, now);
  });
}

async function takeOwnAttempts(
  engine: Engine,
  account: Account,
  source: AccountRow,
  own: AccountRow,
  from: Instant,
  mended: Mended,
): Promise<void> {
  const { db, clock } = engine;
  const limit = pLimit(8);
  async function move(tx: Sql, attempts: FoundAttempt[]): Promise<void> {
    const orderIds = attempts.map(({ orderId }) => orderId);
    await tx.query("select from paidonce.orders where id = any($1) order by id for no key update", [orderIds]);
    const twice = await tx.query<{ attemptId: string; orderId: string }>(BOOKED_TWICE, [orderIds, own.id]);
    const ids = attempts.map(({ id }) => id).filter((id) => !twice.some(({ attemptId }) => attemptId === id));
    await tx.query(MOVE, [ids, own.id, source.id, clock.now(), orderIds]);
    await queueForSearch(tx, orderIds);
    await tx.query(FORGET_CUSTOMERS, [source.id]);
    // The stored sums are by account.
    await reopenAllSlots(tx);
    mended.moved += ids.length;
    mended.bookedTwice.push(...twice.map(({ orderId }) => orderId));
  }
  for (let after: string | undefined = ""; after !== undefined; ) {
    const values: unknown[] = [source.id, after, from];
    const page = await db.snapshot((tx) => tx.query<{ attempt: FoundAttempt }>(ATTEMPTS, values));
    const seen = await allFinished(page.map(({ attempt }) => limit(sees, engine, account, [attemptTrace(attempt)])));
    const attempts = page.filter((_, index) => seen[index]).map(({ attempt }) => attempt);
    if (attempts.length > 0) await db.plainTransaction((tx) => move(tx, attempts));
    after = page[PAGE_SIZE - 1]?.attempt.id;
  }
}
