import { z } from "zod";
import { awaitingDocuments, issueNow } from "../../billing/invoices/issue.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName } from "../../core/engine/worker.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { NOTE_START } from "../../core/records/actions.ts";
import { commit } from "../../core/records/transaction.ts";
import { mayYetBePaid } from "../../core/rules/doubts.ts";
import { type Draft, orderOf } from "../../core/rules/draft.ts";
import { cancelOrder } from "../../core/rules/order-status.ts";
import type { Erasure } from "../../core/shapes/customers.ts";
import { promptLookUp } from "../../flows/attempts/prompt.ts";
import { ORDER_EMAIL } from "../../flows/orders/read.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import { type FieldProblem, validate } from "../../platform/errors.ts";
import { emailAddress, id } from "../../platform/input.ts";
import { ERASED } from "./blank.ts";
import { isUnpaidOrder, noticeObstacles, orderObstacles, refuseIfAny } from "./obstacles.ts";
import { eraseNotices, eraseRecords, lockAndRead, ORDERS_AT_ONCE, readRecords } from "./orders.ts";
import { eraseLines } from "./statements.ts";
import { removeStrayPayloads } from "./strays.ts";
import { customerTrace, rememberTraces, traceOf } from "./traces.ts";

export const erasureInput = z
  .strictObject({
    /** All that is kept under this id, whatever its email. */
    customerId: id.optional(),
    /** The orders and memberships with this email, in any case, and the cards that those orders saved. */
    email: emailAddress.optional(),
  })
  .refine(({ customerId, email }) => customerId ?? email, "Give `customerId`, `email` or both");

/** What `customers.erase` takes. With both, it erases what either names. */
export type ErasureInput = z.input<typeof erasureInput>;

/** What is kept about one person and is not yet erased. */
interface PersonalData {
  orderIds: string[];
  membershipIds: string[];
  cardIds: string[];
  /** Emails, and the ids under which providers know the person, their cards and their checkouts. */
  words: string[];
  otherCustomerIds: string[];
  /** With those that were erased before. */
  allOrderIds: string[];
}

const FIND = `
  with memberships as (
    select id, customer_id, customer_email,
      ended_at is null or num_nonnulls(customer_email, description, return_url, metadata) > 0 as unerased
    from paidonce.memberships where customer_id = $1 or lower(customer_email) = lower($2)
  ), details as (
    select id as customer_id, email from paidonce.customers where id = $1 or lower(email) = lower($2)
  ), orders as (
    select id, customer_id, coalesce(customer_email, buyer_email) as email from paidonce.orders
    where customer_id = $1 or (${ORDER_EMAIL} = lower($2) and coalesce(customer_email, buyer_email) is not null)
  ), cards as (
    select id, token from paidonce.cards where consent <> '${ERASED}' and id = any(array(
      select id from paidonce.cards where customer_id = $1
      union select card_id from paidonce.attempts where order_id in (select id from orders) and card_consent is not null)))
  select
    array(select id from orders o where not exists (select from paidonce.erased_orders where order_id = o.id) order by id) as "orderIds",
    array(select id from orders) as "allOrderIds",
    array(select id from memberships where unerased order by id) as "membershipIds",
    array(select id from cards) as "cardIds",
    array(select word from (
      select $2 union select email from details union select email from orders union select customer_email from memberships union select token from cards
      union select unnest(array[id, checkout_id]) from paidonce.attempts where order_id in (select id from orders)
      union select provider_id from paidonce.provider_customers where customer_id = $1) as found(word) where word <> '') as words,
    array(select customer_id from (
      select customer_id from orders union select customer_id from memberships union select customer_id from details) ids
      where customer_id is not null and customer_id is distinct from $1 order by 1) as "otherCustomerIds"`;

// Another membership of the card's owner may be renewing on it.
const LIVE_MEMBERSHIPS = `
  select id from paidonce.memberships where ended_at is null and id = any($1)
  union select m.id from paidonce.cards c join paidonce.memberships m on m.customer_id = c.customer_id and m.card_id = c.id
  where c.id = any($2) and m.ended_at is null order by 1`;

async function membershipObstacles(
  engine: Engine,
  sql: Sql,
  { membershipIds, cardIds }: PersonalData,
): Promise<FieldProblem[]> {
  const rows = await sql.query<{ id: string }>(LIVE_MEMBERSHIPS, [membershipIds, cardIds]);
  const live = rows.map((row) => ({ field: row.id, message: "has not ended. Cancel the membership" }));
  return live.length > 0 ? live : noticeObstacles(engine, sql, membershipIds);
}

const ERASE_MEMBERSHIPS = `
  update paidonce.memberships set customer_email = null, description = null, return_url = null, metadata = null
  where id = any($1)`;

// The token and details stay until the cards worker has told the provider, which may ask whose card it is.
const ERASE_CARDS = `
  update paidonce.cards t set last4 = null, expiry_month = null, expiry_year = null, consent = '${ERASED}',
    due_at = case when removed_at is null then ${timestamp("$2")} else due_at end, removed_at = coalesce(removed_at, ${timestamp("$2")}),
    details = case when token = '' then details else (details::jsonb || jsonb_build_object('providerCustomerId', (
      select provider_id from paidonce.provider_customers c where (c.customer_id, c.account_id) = (t.customer_id, t.account_id))))::json end
  where id = any($1) returning account_id as "accountId"`;

const ERASE_DETAILS = `
  with details as (delete from paidonce.customers where id = $1 or lower(email) = lower($2) returning id),
  links as (delete from paidonce.customer_links where customer_id = $1 or customer_id in (
    select id from details union all select customer_id from paidonce.memberships where id = any($3)))
  select id from details`;

const ERASE_NOTES = `
  update paidonce.actions set text = '${NOTE_START}${ERASED}' where subject_id = any($1) and starts_with(text, '${NOTE_START}')`;

const INVOICES_KEPT = "select count(*) from paidonce.invoices where order_id = any($1)";

const RECORD = `
  insert into paidonce.actions (at, actor, text, subject_id, order_id)
  select ${timestamp("$1")}, $2, $3, subject_id, order_id from unnest($4::text[], $5::text[]) as x(subject_id, order_id)`;

/** What erasing would reach, and what is in its way as things stand. It asks no provider. */
export async function previewErasure(
  engine: Engine,
  input: ErasureInput,
): Promise<{ orders: number; cards: number; obstacles: FieldProblem[] }> {
  const { db } = engine;
  const { customerId = null, email = null } = validate(erasureInput, input);
  const found = required((await db.query<PersonalData>(FIND, [customerId, email]))[0], "the holdings");
  const obstacles = await membershipObstacles(engine, db, found);
  const some = found.orderIds.slice(0, ORDERS_AT_ONCE);
  obstacles.push(...(await orderObstacles(engine, db, await readRecords(db, some))));
  return { orders: found.orderIds.length, cards: found.cardIds.length, obstacles };
}

/**
 * Erases a person's data, and leaves every sum and id. It goes in short transactions, with the orders last because
 * the rest is found through them. So a call that is cut short is finished by making it again.
 */
export async function eraseCustomer(engine: Engine, input: ErasureInput, by?: Acting): Promise<Erasure> {
  const { db, clock } = engine;
  const { customerId = null, email = null } = validate(erasureInput, input);
  const cause = causeOf(by);
  const actor = cause.actor ?? "the shop";
  const keepTrace = (tx: Sql, text: string, subjectIds: string[], orderIds: string[] = []): Promise<unknown> =>
    tx.query(RECORD, [clock.now(), actor, text, subjectIds, orderIds]);

  const found = required(
    (await db.snapshot((tx) => tx.query<PersonalData>(FIND, [customerId, email])))[0],
    "the holdings",
  );
  const { orderIds, membershipIds, cardIds, words, otherCustomerIds } = found;
  const batches: string[][] = [];
  for (let at = 0; at < orderIds.length; at += ORDERS_AT_ONCE) batches.push(orderIds.slice(at, at + ORDERS_AT_ONCE));
  const obstacles = await membershipObstacles(engine, db, found);
  for (const batch of batches) {
    // An unpaid order is about to be cancelled, unless it turns out to have been paid.
    const baskets = (await readRecords(db, batch)).filter(
      (record) => isUnpaidOrder(record) && record.attempts.some(mayYetBePaid),
    );
    for (const record of baskets) await promptLookUp(engine, orderOf(record).id);
    obstacles.push(...(await orderObstacles(engine, db, await readRecords(db, batch))));
    // An invoice needs the details that are about to go.
    await issueNow(engine, batch);
    for (const field of await awaitingDocuments(db, batch))
      obstacles.push({ field, message: "has an invoice or credit note still to be issued. Wait for that" });
  }
  refuseIfAny(obstacles);

  const traces = new Set([...words.flatMap(traceOf), ...(customerId === null ? [] : [customerTrace(customerId)])]);
  await rememberTraces(engine, db, traces);
  const strays = await removeStrayPayloads(engine, traces);
  await eraseLines(db, { emails: words.filter((word) => word.includes("@")) });
  const cards = await db.transaction(async (tx) => {
    refuseIfAny(await membershipObstacles(engine, tx, found));
    await tx.query(ERASE_MEMBERSHIPS, [membershipIds]);
    await eraseNotices(engine, tx, membershipIds);
    await keepTrace(tx, "erased the member's personal data", membershipIds);
    const cards = await tx.query<{ accountId: number }>(ERASE_CARDS, [cardIds, clock.now()]);
    await tx.query("delete from paidonce.provider_customers where customer_id = $1", [customerId]);
    const details = await tx.query<{ id: string }>(ERASE_DETAILS, [customerId, email, membershipIds]);
    await tx.query(ERASE_NOTES, [[customerId, ...details.map((row) => row.id), ...found.allOrderIds]]);
    const count = orderIds.length + membershipIds.length + cards.length + details.length + strays.removed;
    if (customerId !== null && count > 0) await keepTrace(tx, "erased the customer's personal data", [customerId]);
    return cards;
  });
  for (const { accountId } of cards) engine.wake(accountWorkerName("cards", accountId));

  let payloads = strays.removed;
  for (const batch of batches) {
    payloads += await commit(engine, async (tx) => {
      const records = await lockAndRead(tx, batch);
      refuseIfAny(await orderObstacles(engine, tx, records));
      // Without its lines and metadata an unpaid order could not be shipped, so it must not be paid.
      const rule = (draft: Draft): void => cancelOrder(draft, "erasure");
      const baskets = records
        .filter(isUnpaidOrder)
        .map((record) => ({ key: { orderId: orderOf(record).id }, cause, rule }));
      await tx.changeAll(baskets);
      await keepTrace(tx, "erased the buyer's personal data", batch, batch);
      return eraseRecords(engine, tx, await readRecords(tx, batch));
    });
  }
  const counts = { orders: orderIds.length, memberships: membershipIds.length, cards: cards.length, payloads };
  const [kept] = await db.query<{ count: number }>(INVOICES_KEPT, [found.allOrderIds]);
  return { ...counts, payloadsKept: strays.kept, invoicesKept: kept?.count ?? 0, otherCustomerIds };
}
