import type { Engine } from "../../core/engine/engine.ts";
import { readRecord } from "../../core/records/load.ts";
import { ORDERS } from "../../core/records/tables.ts";
import type { OrderRecord, OrderRow } from "../../core/rules/record.ts";
import type { Sql } from "../../platform/database/database.ts";
import { notFound } from "../../platform/errors.ts";
import { acceptedSums } from "./cards.ts";
import { MEMBERSHIPS, type MembershipRow } from "./membership.ts";
import { nextPlanOf } from "./plan.ts";
import type { MembershipDraft } from "./rules/draft.ts";
import { cardSavingAttempt, takeInMoney } from "./rules/paid.ts";
import { changeCard } from "./rules/requests.ts";

const LOCK = `select ${MEMBERSHIPS.fields} from paidonce.memberships where id = $1 for no key update`;
const BACKING = `select ${ORDERS.fields} from paidonce.orders where id = any($1)`;

/** Locks a membership, and reads all that its rules may know. What has been paid since is taken in already. */
export async function loadMembership(engine: Engine, tx: Sql, id: string): Promise<MembershipDraft> {
  const [membership] = await tx.query<MembershipRow>(LOCK, [id]);
  if (!membership) throw notFound("membership", id);
  const recordOf = async (orderId?: string | null): Promise<OrderRecord | null> =>
    orderId ? readRecord(tx, { orderId }) : null;
  const orderIds = membership.backing.map(({ orderId }) => orderId);
  const orders = orderIds.length > 0 ? await tx.query<OrderRow>(BACKING, [orderIds]) : [];
  const draft: MembershipDraft = {
    membership,
    record: await recordOf(membership.period?.orderId),
    changeRecord: await recordOf(membership.pendingChange?.orderId),
    orders: new Map(orders.map((order) => [order.id, order])),
    accepts: () => true,
    cutShort: null,
    card: null,
    now: engine.clock.now(),
    ids: engine.ids,
    notices: [],
  };
  takeInMoney(draft);
  const saved = cardSavingAttempt(await recordOf(membership.cardSetupId));
  if (saved && membership.endedAt === null) changeCard(draft, saved.cardId);
  // Only credit makes a period ask for a sum other than its price.
  if (membership.creditMinor !== 0) draft.accepts = await acceptedSums(engine, tx, membership, nextPlanOf(membership));
  return draft;
}
