import type { Links } from "../../core/engine/links.ts";
import type { EndReason, Interval, MembershipStatus } from "../../core/shapes/enums.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import { bigint, boolean, integer, json, nullable, oneOf, type RowOf, text, time } from "../../platform/columns.ts";
import { Table } from "../../platform/database/table.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";

export interface Period {
  /** A trial is 0. */
  number: number;
  startsAt: Instant;
  endsAt: Instant;
  /** Null for a period that costs nothing: a trial, or the remainder of one that downtime had mostly used up. */
  orderId: string | null;
  /** Access lasts until then while it is unpaid. Null where there was no access to carry on. */
  graceUntil: Instant | null;
  /** Numbers the latest `membership.payment_due` notice, and is 0 before the first. */
  asked: number;
  renewalTold: boolean;
}

const MEMBERSHIP_COLUMNS = {
  fixed: {
    id: text,
    key: text,
    request: json<Record<string, string | number | null>>(),
    mode: oneOf<Mode>(),
    customerId: text,
    customerEmail: nullable(text),
    entitlement: text,
    description: nullable(text),
    returnUrl: nullable(text),
    metadata: nullable(json<Record<string, unknown>>()),
    currency: text,
    interval: oneOf<Interval>(),
    timeZone: text,
    graceDays: integer,
    startsAt: time,
    createdAt: time,
  },
  changing: {
    amountMinor: bigint,
    cardId: nullable(text),
    /** The last attempt whose saved card became the membership's. It is not applied twice, which would undo a later choice. */
    cardSavedBy: nullable(text),
    status: oneOf<MembershipStatus>(),
    anchorAt: time,
    anchorNumber: integer,
    period: nullable(json<Period>()),
    nextTryAt: nullable(time),
    cancelAtPeriodEnd: boolean,
    pausedAt: nullable(time),
    endedAt: nullable(time),
    endReason: nullable(oneOf<EndReason>()),
    noticeCount: integer,
    dueAt: nullable(time),
  },
};
export interface MembershipRow extends RowOf<typeof MEMBERSHIP_COLUMNS> {}

export const MEMBERSHIPS = new Table<MembershipRow>("memberships", MEMBERSHIP_COLUMNS);

export function willRenew({ endedAt, pausedAt, cancelAtPeriodEnd }: MembershipRow): boolean {
  return endedAt === null && pausedAt === null && !cancelAtPeriodEnd;
}

export function nextPeriodAt({ period, anchorAt }: MembershipRow): Instant {
  return period?.endsAt ?? anchorAt;
}

export function membershipView({ links }: { links: Links }, row: MembershipRow): Membership {
  const { period, status } = row;
  const unpaidOrderId = status === "pending" || status === "past_due" ? period?.orderId : null;
  return {
    id: row.id,
    key: row.key,
    mode: row.mode,
    status,
    customerId: row.customerId,
    cardId: row.cardId,
    entitlement: row.entitlement,
    amountMinor: row.amountMinor,
    currency: row.currency,
    interval: row.interval,
    timeZone: row.timeZone,
    graceDays: row.graceDays,
    description: row.description,
    metadata: row.metadata ?? {},
    period: period && {
      number: period.number,
      startsAt: isoTime(period.startsAt),
      endsAt: isoTime(period.endsAt),
      orderId: period.orderId,
    },
    payUrl: unpaidOrderId ? links.pay(unpaidOrderId) : null,
    nextTryAt: isoTime(row.nextTryAt),
    renewsAt: willRenew(row) ? isoTime(nextPeriodAt(row)) : null,
    cancelAtPeriodEnd: row.cancelAtPeriodEnd,
    startsAt: isoTime(row.startsAt),
    pausedAt: isoTime(row.pausedAt),
    endedAt: isoTime(row.endedAt),
    endReason: row.endReason,
    createdAt: isoTime(row.createdAt),
  };
}
