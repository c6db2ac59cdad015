import type { Links } from "../../core/engine/links.ts";
import type { EndReason, Interval, MembershipStatus } from "../../core/shapes/enums.ts";
import type { Membership, Plan } from "../../core/shapes/memberships.ts";
import { bigint, boolean, integer, json, nullable, oneOf, type RowOf, text, time } from "../../platform/columns.ts";
import { Table } from "../../platform/database/table.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import { nextPlanOf, planOf, priceMinor } from "./plan.ts";
import type { PendingChange } from "./rules/draft.ts";

/** What a member has for a price. */
export interface Tier extends Pick<Plan, "entitlement" | "quantity"> {
  priceMinor: number;
}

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
  /** The price of a seat that it is billed at, and whether that is the plan's intro. */
  seatMinor?: number;
  intro?: boolean;
  /** What the membership's credit changes by when its order is paid. */
  creditChangeMinor?: number;
  /** What its money pays for. While it is unpaid, that is what the grace carries on. */
  grants?: Pick<Plan, "entitlement" | "quantity">;
  /** Once the plan has been changed in it: what its time from then on was paid with. */
  value?: { from: Instant; amountMinor: number };
  /** The orders that paid for a change, each with what the member had before. */
  upgrades?: { orderId: string; from: Tier }[];
  /** How often a card has been charged for a change. */
  changeCharges?: number;
}

/** An order whose money a change of plan has counted. */
export interface Backing {
  orderId: string;
  /** What the shop held for it then. */
  countedMinor: number;
  /** The credit that rests on it, and how much of that has been taken back. */
  creditMinor: number;
  takenMinor: number;
  /** The rate at which that credit was invoiced. */
  taxPercent?: string | null;
  /** It also pays for the present period. */
  current: boolean;
}

/** What the shop and the member have been told, so that each turn is told once. */
export interface Told {
  started: boolean;
  course: "resumed" | "paused" | "cancelled";
  price: string;
  /** How often the course and the price have changed. */
  turns: number;
  prices: number;
  /** What each type of warning has been given about. */
  warnings: Record<string, string[]>;
}

const MEMBERSHIP_COLUMNS = {
  fixed: {
    id: text,
    key: text,
    request: json<Record<string, string | number | null>>(),
    mode: oneOf<Mode>(),
    customerId: text,
    customerEmail: nullable(text),
    returnUrl: nullable(text),
    locale: nullable(text),
    metadata: nullable(json<Record<string, unknown>>()),
    currency: text,
    timeZone: text,
    graceDays: integer,
    startsAt: time,
    createdAt: time,
  },
  changing: {
    amountMinor: bigint,
    quantity: integer,
    interval: oneOf<Interval>(),
    intervalCount: integer,
    entitlement: text,
    intro: nullable(json<NonNullable<Plan["intro"]>>()),
    description: nullable(text),
    sku: nullable(text),
    taxPercent: nullable(text),
    allowDuplicate: boolean,
    creditMinor: bigint,
    backing: json<Backing[]>(),
    scheduledChange: nullable(json<{ id: string; plan: Plan }>()),
    pendingChange: nullable(json<PendingChange>()),
    cardId: nullable(text),
    /** The last attempt whose saved card became the membership's. It is not applied twice, which would undo a later choice. */
    cardSavedBy: nullable(text),
    /** The order on which the member is saving a card for it. */
    cardSetupId: nullable(text),
    told: nullable(json<Told>()),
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

/** What the next period will ask for, after the credit that the present one leaves. */
export function nextChargeMinor(row: MembershipRow): number {
  const { period } = row;
  const promisedMinor = period && !period.renewalTold && row.pausedAt === null ? (period.creditChangeMinor ?? 0) : 0;
  return Math.max(priceMinor(nextPlanOf(row)) - row.creditMinor - promisedMinor, 0);
}

export function membershipView({ links }: { links: Links }, row: MembershipRow): Membership {
  const { period, status, pendingChange } = row;
  const unpaidOrderId = status === "pending" || status === "past_due" ? period?.orderId : pendingChange?.orderId;
  return {
    id: row.id,
    key: row.key,
    mode: row.mode,
    status,
    customerId: row.customerId,
    cardId: row.cardId,
    ...planOf(row),
    currency: row.currency,
    timeZone: row.timeZone,
    graceDays: row.graceDays,
    locale: row.locale,
    metadata: row.metadata ?? {},
    period: period && {
      number: period.number,
      startsAt: isoTime(period.startsAt),
      endsAt: isoTime(period.endsAt),
      orderId: period.orderId,
      entitlement: (period.grants ?? row).entitlement,
      quantity: (period.grants ?? row).quantity,
    },
    creditMinor: row.creditMinor,
    nextChargeMinor: willRenew(row) ? nextChargeMinor(row) : null,
    scheduledChange: row.scheduledChange?.plan ?? null,
    pendingChange: pendingChange && {
      plan: pendingChange.plan,
      orderId: pendingChange.orderId,
      dueMinor: pendingChange.amountMinor,
      expiresAt: isoTime(pendingChange.expiresAt),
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
