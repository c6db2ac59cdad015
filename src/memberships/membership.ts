import { Table } from "../database/table.ts";
import type { Links } from "../engine/links.ts";
import { type Instant, isoTime } from "../platform/time.ts";
import type { Mode } from "../providers/snapshot.ts";
import type { Interval, Schedule } from "./calendar.ts";

export const MEMBERSHIP_STATUSES = [
  "scheduled",
  "trialing",
  "pending",
  "active",
  "past_due",
  "suspended",
  "paused",
  "ended",
] as const;

export type MembershipStatus = (typeof MEMBERSHIP_STATUSES)[number];

export type EndReason = "cancelled" | "cancelled_at_period_end" | "unpaid";

/** Why a period needs the member: there is no card, it was declined, or it may not be charged. */
export type PaymentDueReason = "no_card" | "declined" | "card_unusable";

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
  /** The latest attempt whose saved card has been taken up, so that it never overrides a later choice. */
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

/** A sum that a customer pays each week, month or year, for one entitlement. */
export interface Membership {
  id: string;
  key: string;
  mode: Mode;
  /** For whether the customer may use it now, read their `entitlements`. */
  status: MembershipStatus;
  customerId: string;
  cardId: string | null;
  entitlement: string;
  /** The price of the next period. */
  amountMinor: number;
  currency: string;
  interval: Interval;
  timeZone: string;
  graceDays: number;
  description: string | null;
  metadata: Record<string, unknown>;
  /** The latest period. One with no `orderId` is free. */
  period: { number: number; startsAt: string; endsAt: string; orderId: string | null } | null;
  /** Where the member can pay the period, while it is unpaid. */
  payUrl: string | null;
  /** When the card will be tried again. */
  nextTryAt: string | null;
  /** When the next period is billed. Null if it is paused or ending. */
  renewsAt: string | null;
  cancelAtPeriodEnd: boolean;
  startsAt: string;
  pausedAt: string | null;
  endedAt: string | null;
  endReason: EndReason | null;
  createdAt: string;
}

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
