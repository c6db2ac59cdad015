import type { Links } from "../../core/engine/links.ts";
import type { EndReason, MembershipStatus } from "../../core/shapes/enums.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import { Table } from "../../platform/database/table.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import type { Schedule } from "./calendar.ts";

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

export interface MembershipRow extends Schedule {
  id: string;
  key: string;
  request: Record<string, string | number | null>;
  mode: Mode;
  customerId: string;
  customerEmail: string | null;
  entitlement: string;
  description: string | null;
  returnUrl: string | null;
  metadata: Record<string, unknown> | null;
  amountMinor: number;
  currency: string;
  graceDays: number;
  cardId: string | null;
  /** The last attempt whose saved card became the membership's. It is not applied twice, which would undo a later choice. */
  cardSavedBy: string | null;
  status: MembershipStatus;
  startsAt: Instant;
  anchorNumber: number;
  period: Period | null;
  nextTryAt: Instant | null;
  cancelAtPeriodEnd: boolean;
  pausedAt: Instant | null;
  endedAt: Instant | null;
  endReason: EndReason | null;
  noticeCount: number;
  createdAt: Instant;
  dueAt: Instant | null;
}

export const MEMBERSHIPS = new Table<MembershipRow>("memberships", {
  fixed: {
    id: "text",
    key: "text",
    request: "json",
    mode: "text",
    customerId: "text",
    customerEmail: "text",
    entitlement: "text",
    description: "text",
    returnUrl: "text",
    metadata: "json",
    currency: "text",
    interval: "text",
    timeZone: "text",
    graceDays: "integer",
    startsAt: "time",
    createdAt: "time",
  },
  changing: {
    amountMinor: "bigint",
    cardId: "text",
    cardSavedBy: "text",
    status: "text",
    anchorAt: "time",
    anchorNumber: "integer",
    period: "json",
    nextTryAt: "time",
    cancelAtPeriodEnd: "boolean",
    pausedAt: "time",
    endedAt: "time",
    endReason: "text",
    noticeCount: "integer",
    dueAt: "time",
  },
});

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
