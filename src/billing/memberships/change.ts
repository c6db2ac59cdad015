import type { Engine } from "../../core/engine/engine.ts";
import { SHOP, shopNotice, writeNotices } from "../../core/records/notices.ts";
import { commit, type RecordTransaction } from "../../core/records/transaction.ts";
import { orderView } from "../../core/records/views.ts";
import { planCharge } from "../../core/rules/charges.ts";
import type { Rule } from "../../core/rules/decide.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { cancelOrder } from "../../core/rules/order-status.ts";
import type { Cause } from "../../core/rules/record.ts";
import { BUYER } from "../../core/settings/destinations.ts";
import { insertOrder } from "../../flows/orders/create.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { setGrants } from "../entitlements/grants.ts";
import { type ChargeableCard, chargeableCard } from "./cards.ts";
import { reviewDuplicates } from "./duplicates.ts";
import { loadMembership } from "./load.ts";
import { MEMBERSHIPS, membershipView, type Period, type Told } from "./membership.ts";
import { cardExpiry, cardForNews, mailFor } from "./news.ts";
import type { Action, MembershipDraft, NewOrder } from "./rules/draft.ts";
import { knownOf, noteNews } from "./rules/news.ts";
import { nextAction } from "./rules/next.ts";
import { entitlementsOf, standingOf, statusOf } from "./rules/standing.ts";
import { reviewUnused } from "./unused.ts";

export interface MembershipChange {
  id: string;
  cause: Cause;
  /** Runs first, in the same transaction. */
  before?(tx: Sql): Promise<void>;
  /** Records what somebody asked for. It throws to refuse. */
  request?(draft: MembershipDraft, tx: RecordTransaction, cause: Cause): void | Promise<void>;
}

const WRITE = MEMBERSHIPS.update("$1");
const ADD_PERIOD = `
  insert into paidonce.membership_periods (membership_id, number, order_id, starts_at, ends_at)
  values ($1, $2, $3, ${timestamp("$4")}, ${timestamp("$5")})`;
const CUT_SHORT = `
  update paidonce.membership_periods set ends_at = ${timestamp("$3")} where membership_id = $1 and number = $2`;

/** The longest chain is a change given up, a new order and then its charge. More than this is a bug, and rolls back. */
const ACTIONS_MAX = 6;

/**
 * The only way that a membership changes. One transaction locks it, does all that the rules call for, and writes its
 * order, the plan to charge it, the access and the notices. Whoever changes one of its orders takes this lock first
 * too. No provider is called here: the operations worker sends the charge once its plan has committed.
 */
export function changeMembership(
  engine: Engine,
  { id, cause, before, request }: MembershipChange,
): Promise<Pick<MembershipDraft, "membership" | "record" | "changeRecord">> {
  const work = async (tx: RecordTransaction): Promise<MembershipDraft> => {
    await before?.(tx);
    const draft = await loadMembership(engine, tx, id);
    const known = draft.membership.told ?? knownOf(draft.membership);
    await keepNewPeriod(tx, draft);
    await request?.(draft, tx, cause);
    await follow(engine, tx, draft, cause);
    await save(engine, tx, draft, known);
    if (draft.notices.length > 0) tx.workers.add(`notices:${SHOP}`);
    return draft;
  };
  return commit(engine, work, { runsOperations: request !== undefined });
}

async function follow(engine: Engine, tx: RecordTransaction, draft: MembershipDraft, cause: Cause): Promise<void> {
  for (let actions = 0; actions < ACTIONS_MAX; actions++) {
    const card = await cardFor(engine, tx, draft);
    draft.card = card;
    const action = nextAction(draft);
    await keepNewPeriod(tx, draft);
    if (action.do === "wait") {
      draft.membership.dueAt = action.until;
      return;
    }
    await perform(engine, tx, draft, action, { cause, card });
  }
  throw new Error(`The rules for ${draft.membership.id} did not come to rest.`);
}

/** Does to an order what the rules call for, and shows them the result. */
export async function perform(
  engine: Engine,
  tx: RecordTransaction,
  draft: MembershipDraft,
  action: Exclude<Action, { do: "wait" }>,
  { cause, card }: { cause: Cause; card: ChargeableCard | null },
): Promise<void> {
  const { membership } = draft;
  if (action.do === "create_order") return createOrder(engine, tx, draft, action);
  const orderId = action.orderId ?? required(membership.period?.orderId, "the period's order");
  const rule: Rule<void> = (record) => {
    if (action.do === "cancel_order") return cancelOrder(record, action.reason);
    const { account, id } = required(card, "the card");
    planCharge(record, account, action.attemptId, id);
  };
  const { record } = await tx.changeOne({ key: { orderId }, cause, rule });
  if (orderId === membership.period?.orderId) draft.record = record;
  if (orderId === membership.pendingChange?.orderId) draft.changeRecord = record;
}

async function cardFor(engine: Engine, tx: Sql, draft: MembershipDraft): Promise<ChargeableCard | null> {
  const { membership } = draft;
  const record = [draft.changeRecord, draft.record].find((each) => standingOf(each) === "unpaid");
  if (!membership.cardId || !record) return null;
  if (record.attempts.some(({ status }) => status === "processing")) return null;
  return chargeableCard(engine, tx, membership.cardId, orderOf(record));
}

async function createOrder(engine: Engine, tx: Sql, draft: MembershipDraft, order: NewOrder): Promise<void> {
  const { membership } = draft;
  const { id, mode, currency, returnUrl, locale, metadata } = membership;
  const { key, amountMinor, description, lines, expiresAt } = order;
  const customer = { id: membership.customerId, email: membership.customerEmail };
  const facts = {
    key,
    mode,
    amountMinor,
    currency,
    customer,
    description,
    lines,
    returnUrl,
    locale,
    metadata,
    expiresAt,
  };
  const record = await insertOrder(engine, { ...facts, kind: "membership", reference: id }, tx);
  if (orderOf(record).id === membership.pendingChange?.orderId) draft.changeRecord = record;
  else {
    draft.record = record;
    await addPeriod(tx, id, required(membership.period, "the period"));
  }
}

async function addPeriod(tx: Sql, id: string, { number, orderId, startsAt, endsAt }: Period): Promise<void> {
  await tx.query(ADD_PERIOD, [id, number, orderId, startsAt, endsAt]);
}

/** Stores the period that a change of interval has just begun, and the early end of the one before. */
async function keepNewPeriod(tx: Sql, draft: MembershipDraft): Promise<void> {
  const { membership, cutShort } = draft;
  if (cutShort === null) return;
  await tx.query(CUT_SHORT, [membership.id, cutShort.number, cutShort.by.startsAt]);
  await addPeriod(tx, membership.id, cutShort.by);
  draft.cutShort = null;
}

async function save(engine: Engine, tx: RecordTransaction, draft: MembershipDraft, known: Told): Promise<void> {
  const { membership, record, now } = draft;
  const { id, mode, customerId } = membership;
  membership.status = statusOf(draft);
  const card = await cardForNews(tx, membership);
  noteNews(draft, known, cardExpiry(card));
  const notices = draft.notices.map(({ id: noticeId, type, ...more }) =>
    shopNotice(
      { id: noticeId, type, stream: id, sequence: ++membership.noticeCount },
      { order: record && orderView(engine, record), membership: membershipView(engine, membership), ...more },
      now,
    ),
  );
  await tx.query(WRITE, [toJson([MEMBERSHIPS.changes(membership)])]);
  const mail = await mailFor(engine, tx, draft, notices, { known, card });
  if (mail.length > 0) tx.workers.add(`notices:${BUYER}`);
  await writeNotices(tx, [...notices, ...mail]);
  const entitlements = entitlementsOf(draft);
  await setGrants(engine, tx, [{ source: "membership", sourceId: id, mode, customerId, entitlements }]);
  await reviewDuplicates(engine, tx, membership);
  await reviewUnused(engine, tx, draft);
}
