import type { Engine } from "../../core/engine/engine.ts";
import { readRecord } from "../../core/records/load.ts";
import { addressOf, buyerNotice } from "../../core/records/mail.ts";
import { SHOP, shopNotice, writeNotices } from "../../core/records/notices.ts";
import { commit, type RecordTransaction } from "../../core/records/transaction.ts";
import { orderView } from "../../core/records/views.ts";
import { planCharge } from "../../core/rules/charges.ts";
import type { Rule } from "../../core/rules/decide.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { cancelOrder } from "../../core/rules/order-status.ts";
import type { Cause, OrderRecord } from "../../core/rules/record.ts";
import { insertOrder } from "../../flows/orders/create.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { notFound } from "../../platform/errors.ts";
import { setGrants } from "../entitlements/grants.ts";
import { type ChargeableCard, chargeableCard } from "./cards.ts";
import { MEMBERSHIPS, type MembershipRow, membershipView } from "./membership.ts";
import type { Action, MembershipDraft } from "./rules/draft.ts";
import { nextAction } from "./rules/next.ts";
import { entitlementsOf, standingOf, statusOf } from "./rules/standing.ts";

export interface MembershipChange {
  id: string;
  cause: Cause;
  /** Runs first, in the same transaction. */
  before?(tx: Sql): Promise<void>;
  /** Records what somebody asked for. It throws to refuse. */
  request?(draft: MembershipDraft, tx: Sql): void | Promise<void>;
}

const LOCK = `select ${MEMBERSHIPS.fields} from paidonce.memberships where id = $1 for no key update`;
const WRITE = MEMBERSHIPS.update("$1");
const ADD_PERIOD = `
  insert into paidonce.membership_periods (membership_id, number, order_id, starts_at, ends_at)
  values ($1, $2, $3, ${timestamp("$4")}, ${timestamp("$5")})`;

/** The longest chain is a new order and then its charge. More than this is a bug, and rolls back. */
const ACTIONS_MAX = 5;

/**
 * The only way that a membership changes. One transaction locks it, does all that the rules call for, and writes its
 * order, the plan to charge it, the access and the notices. Whoever changes one of its orders takes this lock first
 * too. No provider is called here: the operations worker sends the charge once its plan has committed.
 */
export function changeMembership(
  engine: Engine,
  { id, cause, before, request }: MembershipChange,
): Promise<Pick<MembershipDraft, "membership" | "record">> {
  const work = async (tx: RecordTransaction): Promise<MembershipDraft> => {
    await before?.(tx);
    const [membership] = await tx.query<MembershipRow>(LOCK, [id]);
    if (!membership) throw notFound("membership", id);
    const orderId = membership.period?.orderId;
    const record = orderId ? await readRecord(tx, { orderId }) : null;
    const now = engine.clock.now();
    const draft: MembershipDraft = { membership, record, card: null, now, ids: engine.ids, notices: [] };
    await request?.(draft, tx);
    await follow(engine, tx, draft, cause);
    await save(engine, tx, draft);
    if (draft.notices.length > 0) tx.workers.add(`notices:${SHOP}`);
    return draft;
  };
  return commit(engine, work, { runsOperations: request !== undefined });
}

async function follow(engine: Engine, tx: RecordTransaction, draft: MembershipDraft, cause: Cause): Promise<void> {
  const { membership } = draft;
  const changeOrder = async (rule: Rule<void>): Promise<OrderRecord> => {
    const key = { orderId: required(membership.period?.orderId, "the period's order") };
    return (await tx.changeOne({ key, cause, rule })).record;
  };

  for (let actions = 0; actions < ACTIONS_MAX; actions++) {
    const card = await cardFor(engine, tx, draft);
    draft.card = card;
    const action = nextAction(draft);
    if (action.do === "wait") {
      membership.dueAt = action.until;
      return;
    }
    if (action.do === "create_order") draft.record = await createOrder(engine, tx, membership, action);
    else if (action.do === "cancel_order")
      draft.record = await changeOrder((record) => cancelOrder(record, action.reason));
    else {
      const { account, id } = required(card, "the card");
      draft.record = await changeOrder((record) => planCharge(record, account, action.attemptId, id));
    }
  }
  throw new Error(`The rules for ${membership.id} did not come to rest.`);
}

async function cardFor(engine: Engine, tx: Sql, draft: MembershipDraft): Promise<ChargeableCard | null> {
  const { membership, record } = draft;
  if (!membership.cardId || !record || standingOf(record) !== "unpaid") return null;
  if (record.attempts.some(({ status }) => status === "processing")) return null;
  return chargeableCard(engine, tx, membership.cardId, orderOf(record));
}

async function createOrder(
  engine: Engine,
  tx: Sql,
  membership: MembershipRow,
  { key, expiresAt }: Extract<Action, { do: "create_order" }>,
): Promise<OrderRecord> {
  const { id, mode, amountMinor, currency, returnUrl, metadata } = membership;
  const { number, startsAt, endsAt } = required(membership.period, "the period");
  const customer = { id: membership.customerId, email: membership.customerEmail };
  const description = membership.description ?? `Membership: ${membership.entitlement}`;
  const facts = { key, mode, amountMinor, currency, customer, description, returnUrl, metadata, expiresAt };
  const record = await insertOrder(engine, { ...facts, kind: "membership", reference: id }, tx);
  await tx.query(ADD_PERIOD, [id, number, orderOf(record).id, startsAt, endsAt]);
  return record;
}

async function save(engine: Engine, tx: Sql, draft: MembershipDraft): Promise<void> {
  const { membership, record, now } = draft;
  const { id, mode, customerId } = membership;
  membership.status = statusOf(draft);
  const notices = draft.notices.map(({ id: noticeId, type, ...more }) =>
    shopNotice(
      { id: noticeId, type, stream: id, sequence: ++membership.noticeCount },
      { order: record && orderView(engine, record), membership: membershipView(engine, membership), ...more },
      now,
    ),
  );
  await tx.query(WRITE, [toJson([MEMBERSHIPS.changes(membership)])]);
  const order = record?.order;
  const mail =
    order && addressOf(order)
      ? notices
          .filter(({ type }) => type === "membership.payment_due")
          .map((notice) => buyerNotice(engine, notice, { message: "renewal", orderId: order.id }, now))
      : [];
  await writeNotices(tx, [...notices, ...mail]);
  const entitlements = entitlementsOf(draft);
  await setGrants(engine, tx, [{ source: "membership", sourceId: id, mode, customerId, entitlements }]);
}
