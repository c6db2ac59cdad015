import type { OrderRecord } from "../../../core/rules/record.ts";
import { netMinor } from "../../../core/rules/sums.ts";
import type { MembershipStatus } from "../../../core/shapes/enums.ts";
import { DAY, HOUR, type Instant } from "../../../platform/time.ts";
import type { Grant } from "../../entitlements/grants.ts";
import { willRenew } from "../membership.ts";
import type { MembershipDraft } from "./draft.ts";

/** `covered` is paid, free, or confirmed on terms by the shop. `returned` is refunded, disputed or reversed in full. */
export type Standing = "covered" | "unpaid" | "cancelled" | "returned";

/** How a period's money stands. A partial refund is goodwill, and takes nothing away. */
export function standingOf(record: Pick<OrderRecord, "order"> | null): Standing {
  const order = record?.order;
  if (!order) return "covered";
  if (order.status === "pending") return "unpaid";
  if (order.status === "cancelled") return "cancelled";
  const owesNothingYet = order.paidMinor === 0 && (order.dueMinor === 0 || order.terms !== null);
  return netMinor(order) > 0 || owesNothingYet ? "covered" : "returned";
}

/** Even with no grace, a renewal that is charged on time must leave no gap. */
const LEEWAY_MIN_MS = HOUR;

/** Enough for a slow first charge, without making every trial a week longer. */
const TRIAL_LEEWAY_MAX_MS = DAY;

/** How long access outlasts the present period while the next is being paid. */
export function leewayMs({ membership: { graceDays, period } }: MembershipDraft): number {
  const graceMs = Math.max(graceDays * DAY, LEEWAY_MIN_MS);
  return period?.number === 0 ? Math.min(graceMs, TRIAL_LEEWAY_MAX_MS) : graceMs;
}

/**
 * When an unpaid renewal stops granting access. A payment that was begun within the grace, such as a bank debit,
 * keeps it going until the payment fails or is overdue.
 */
export function graceEndsAt({ membership: { period }, record }: MembershipDraft): Instant | null {
  const graceUntil = period?.graceUntil ?? null;
  if (graceUntil === null) return null;
  const clearing = record?.attempts.filter(
    ({ status, createdAt }) => status === "processing" && createdAt < graceUntil,
  );
  return Math.max(graceUntil, ...(clearing ?? []).flatMap(({ overdueAt }) => overdueAt ?? []));
}

export function entitlementsOf(draft: MembershipDraft): Grant["entitlements"] {
  const { membership, record } = draft;
  const { period, endReason } = membership;
  if (!period || endReason === "cancelled") return [];
  const name = (period.grants ?? membership).entitlement;
  const standing = standingOf(record);
  if (standing === "covered")
    return [{ name, until: period.endsAt, leewayMs: willRenew(membership) ? leewayMs(draft) : 0 }];
  const graceUntil = graceEndsAt(draft);
  if (standing !== "unpaid" || graceUntil === null) return [];
  return [{ name, until: period.startsAt, leewayMs: Math.max(graceUntil - period.startsAt, 0) }];
}

export function statusOf(draft: MembershipDraft): MembershipStatus {
  const { membership, record, now } = draft;
  const { period, endedAt, pausedAt } = membership;
  if (endedAt !== null) return "ended";
  if (pausedAt !== null) return "paused";
  if (!period) return "scheduled";
  const standing = standingOf(record);
  if (standing === "covered") return period.number === 0 ? "trialing" : "active";
  if (standing !== "unpaid") return "suspended";
  const graceUntil = graceEndsAt(draft);
  if (graceUntil === null) return "pending";
  return period.asked > 0 || now >= graceUntil ? "past_due" : "active";
}
