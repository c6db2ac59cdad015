import type { Mode } from "../../providers/contract/snapshot.ts";

export const INTERVALS = ["week", "month", "year"] as const;

export type Interval = (typeof INTERVALS)[number];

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
