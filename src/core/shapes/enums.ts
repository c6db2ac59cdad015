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

export const END_REASONS = ["cancelled", "cancelled_at_period_end", "unpaid"] as const;

export type EndReason = (typeof END_REASONS)[number];

/** Why a period needs the member: there is no card, it was declined, or it may not be charged. */
export type PaymentDueReason = "no_card" | "declined" | "card_unusable";

export const EVENT_STATUSES = ["received", "ok", "not_applicable", "duplicated", "failed"] as const;

export type EventStatus = (typeof EVENT_STATUSES)[number];

export const NOTICE_STATUSES = ["pending", "delivered", "parked", "withheld"] as const;
