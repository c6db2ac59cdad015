import type { OrderRecord } from "../../core/rules/record.ts";
import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import type { MembershipRow } from "./membership.ts";
import { readMembership } from "./read.ts";
import { readCardOf, type ShownCard } from "./terms.ts";

/** What one of a membership's orders is for, as its pay page and its mail tell it. */
export interface Bill {
  membership: MembershipRow;
  purpose: "joining" | "renewal" | "change";
  period: { startsAt: Instant; endsAt: Instant } | null;
  /** It is the order of the present period, so the membership's next date follows it. */
  isCurrent: boolean;
  card: ShownCard | null;
  /** The card was declined for this order, or may not be charged for it. */
  cardFailed: boolean;
  /** When the grace ends, if the order stays unpaid. */
  accessUntil: Instant | null;
}

// An order that a change of plan made is no renewal, even where it begins a period.
const PERIOD = `
  select ${instant("starts_at")} as "startsAt", ${instant("ends_at")} as "endsAt",
    not exists (select from paidonce.membership_periods where membership_id = p.membership_id and number < p.number) as "isFirst"
  from paidonce.membership_periods p where order_id = $1
    and not exists (select from paidonce.membership_changes where membership_id = p.membership_id and order_id = p.order_id)`;

/** Null for an order that is not a membership's. */
export async function readBill(sql: Sql, { order, attempts }: OrderRecord): Promise<Bill | null> {
  if (order?.kind !== "membership" || order.reference === null) return null;
  const membership = await readMembership(sql, order.reference);
  const [period = null] = await sql.query<NonNullable<Bill["period"]> & { isFirst: boolean }>(PERIOD, [order.id]);
  const card = await readCardOf(sql, membership);
  const current = membership.period?.orderId === order.id ? membership.period : null;
  const isUnpaid = current !== null && order.status === "pending";
  const tries = attempts.filter(({ kind, cardId }) => kind === "card" && cardId === card?.id);
  const wasBarred = tries.length === 0 && (current?.asked ?? 0) > 0 && membership.nextTryAt === null;
  return {
    membership,
    purpose: period ? (period.isFirst ? "joining" : "renewal") : "change",
    period,
    isCurrent: current !== null,
    card,
    cardFailed: isUnpaid && card !== null && (wasBarred || tries.some(({ declines }) => declines.length > 0)),
    accessUntil: isUnpaid ? current.graceUntil : null,
  };
}
