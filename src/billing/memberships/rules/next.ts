import type { Plan } from "../../../core/shapes/memberships.ts";
import { DAY, type Instant } from "../../../platform/time.ts";
import { periodAt } from "../calendar.ts";
import { nextPeriodAt, type Period } from "../membership.ts";
import { sameInterval, seatMinor } from "../plan.ts";
import { billFor, planLine } from "./bill.ts";
import { collect } from "./collect.ts";
import { retireBacking } from "./credit.ts";
import { type Action, end, type MembershipDraft, type NewOrder, wait } from "./draft.ts";
import { adoptPlan, afterOnePeriod, takeInMoney } from "./paid.ts";
import { collectChange } from "./pending.ts";
import { graceEndsAt, leewayMs, standingOf } from "./standing.ts";

/** How long a period's order can be paid, if the period lasts that long. No grace is longer. */
export const PAYABLE_DAYS = 30;

/** What a membership needs next, given its period's order and the time. Asking again changes nothing more. */
export function nextAction(draft: MembershipDraft): Action {
  takeInMoney(draft);
  const { membership, record, now } = draft;
  const standing = standingOf(record);
  membership.nextTryAt = null;
  const forChange = collectChange(draft);
  if (forChange) return forChange;
  if (membership.endedAt !== null)
    return standing === "unpaid" ? { do: "cancel_order", reason: "the membership has ended" } : wait();

  const { period } = membership;
  if (period && record && standing === "unpaid") return wakingAtEndOfGrace(draft, collect(draft, period, record));
  const hasTimeLeft = period !== null && standing !== "cancelled" && now < period.endsAt;
  if (membership.cancelAtPeriodEnd) return hasTimeLeft ? wait(period.endsAt) : end(draft, "cancelled_at_period_end");
  if (membership.pausedAt !== null) return wait();
  if (hasTimeLeft) return wait(period.endsAt);

  if (period && standing === "cancelled") {
    // If the order expired before the member was asked to pay it, that was our downtime and is not held against them.
    if (period.asked > 0 || record?.order?.cancelReason !== "expired") return end(draft, "unpaid");
    if (now < period.endsAt) restart(draft);
  }
  if (now < membership.startsAt) return wait(membership.startsAt);
  if (now >= nextPeriodAt(membership)) return openPeriod(draft);
  return beginFreePeriod(draft, { number: 0, startsAt: membership.startsAt, endsAt: membership.anchorAt });
}

/** When the membership's status will next change with time alone. */
function wakingAtEndOfGrace(draft: MembershipDraft, action: Action): Action {
  const graceUntil = graceEndsAt(draft);
  if (action.do !== "wait" || graceUntil === null || graceUntil <= draft.now) return action;
  return wait(Math.min(action.until ?? Infinity, graceUntil));
}

/** Counts dates from now on, so that after a break the member gets a whole period for the price. */
export function restart(draft: MembershipDraft): void {
  const { membership, now } = draft;
  const { period } = membership;
  if (period) membership.anchorNumber = period.number + 1;
  if (period && standingOf(draft.record) === "cancelled")
    membership.intro = planBeforeBilling(membership, period).intro;
  membership.anchorAt = now;
  membership.period = null;
  draft.record = null;
}

/** Gives a plan back the period of its intro that was billed and never paid. */
export function planBeforeBilling(plan: Plan, { intro, seatMinor }: Period): Plan {
  if (!intro || seatMinor === undefined) return plan;
  return { ...plan, intro: { amountMinor: seatMinor, periods: (plan.intro?.periods ?? 0) + 1 } };
}

type Span = Pick<Period, "number" | "startsAt" | "endsAt">;

function beginFreePeriod(draft: MembershipDraft, span: Span): Action {
  draft.membership.period = { ...span, orderId: null, graceUntil: null, asked: 0, renewalTold: false };
  draft.record = null;
  return wait(span.endsAt);
}

/** Opens the period that contains now. Those that passed while nothing was running are not billed. */
function openPeriod(draft: MembershipDraft): Action {
  const { membership, now } = draft;
  const { id, period: last, createdAt, scheduledChange } = membership;
  if (scheduledChange) {
    if (last && !sameInterval(membership, scheduledChange.plan))
      Object.assign(membership, { anchorAt: last.endsAt, anchorNumber: last.number + 1 });
    adoptPlan(draft, scheduledChange.id, scheduledChange.plan);
  }
  retireBacking(draft);
  const { anchorNumber } = membership;
  const { index, startsAt, endsAt } = periodAt(membership, now, last ? last.number + 1 - anchorNumber : 0);
  const span = { number: anchorNumber + index, startsAt, endsAt };
  // Billing the tail of a period would put two charges close together. A start date in the past is the shop's choice.
  if (startsAt >= createdAt && endsAt - now < now - startsAt) return beginFreePeriod(draft, span);

  const key = `membership ${id} ${span.number}`;
  const expiresAt = Math.min(now + PAYABLE_DAYS * DAY, endsAt);
  const hadAccess = last !== null && standingOf(draft.record) === "covered";
  const graceUntil = hadAccess ? Math.min(now + leewayMs(draft), expiresAt) : null;
  return billPeriod(draft, span, { key, expiresAt, graceUntil, seatMinor: seatMinor(membership) });
}

/** Makes this the membership's period, and gives its order. Credit is spent only when that is paid. */
export function billPeriod(
  draft: MembershipDraft,
  span: Span,
  terms: { key: string; expiresAt: Instant; graceUntil: Instant | null; seatMinor: number },
): NewOrder {
  const { membership, ids } = draft;
  const { key, expiresAt, graceUntil, seatMinor } = terms;
  const line = planLine(draft, membership, span, { eachMinor: seatMinor });
  const { creditChangeMinor, ...bill } = billFor(draft, membership, [line]);
  membership.period = {
    ...span,
    orderId: ids.derive("ord", key),
    graceUntil,
    asked: 0,
    renewalTold: false,
    seatMinor,
    intro: membership.intro !== null,
    creditChangeMinor,
    grants: graceUntil === null ? undefined : membership.period?.grants,
  };
  membership.intro = afterOnePeriod(membership).intro;
  return { do: "create_order", key, expiresAt, ...bill };
}
