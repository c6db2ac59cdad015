import type { AttemptRow } from "../../../core/rules/record.ts";
import { DAY } from "../../../platform/time.ts";
import { periodAt } from "../calendar.ts";
import { nextPeriodAt, type Period } from "../membership.ts";
import { collect } from "./collect.ts";
import { type Action, end, type MembershipDraft, wait } from "./draft.ts";
import { graceEndsAt, leewayMs, standingOf } from "./standing.ts";

/** How long a period's order can be paid, if the period lasts that long. No grace is longer. */
export const PAYABLE_DAYS = 30;

/** What a membership needs next, given its period's order and the time. Asking again changes nothing more. */
export function nextAction(draft: MembershipDraft): Action {
  const { membership, record, now } = draft;
  const standing = standingOf(record);
  membership.nextTryAt = null;
  if (membership.endedAt !== null)
    return standing === "unpaid" ? { do: "cancel_order", reason: "the membership has ended" } : wait();
  if (standing === "covered") takeInPayment(draft);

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

/** The attempt with which the member paid the period by its link, and saved a card. */
export function cardSavingAttempt({ record }: MembershipDraft): AttemptRow | undefined {
  return record?.attempts.findLast(
    ({ status, cardConsent, cardId }) => status === "succeeded" && cardConsent && cardId,
  );
}

function takeInPayment(draft: MembershipDraft): void {
  const { membership, ids } = draft;
  const { period } = membership;
  const saving = cardSavingAttempt(draft);
  if (saving && saving.id !== membership.cardSavedBy) {
    membership.cardId = saving.cardId;
    membership.cardSavedBy = saving.id;
  }
  if (!period?.orderId || period.renewalTold) return;
  membership.period = { ...period, renewalTold: true };
  draft.notices.push({ type: "membership.renewed", id: ids.derive("ntc", "membership.renewed", period.orderId) });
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
  if (membership.period) membership.anchorNumber = membership.period.number + 1;
  membership.anchorAt = now;
  membership.period = null;
  draft.record = null;
}

function beginFreePeriod(draft: MembershipDraft, span: Pick<Period, "number" | "startsAt" | "endsAt">): Action {
  draft.membership.period = { ...span, orderId: null, graceUntil: null, asked: 0, renewalTold: false };
  draft.record = null;
  return wait(span.endsAt);
}

/** Opens the period that contains now. Those that passed while nothing was running are not billed. */
function openPeriod(draft: MembershipDraft): Action {
  const { membership, now, ids } = draft;
  const { id, period: last, anchorNumber, createdAt } = membership;
  const { index, startsAt, endsAt } = periodAt(membership, now, last ? last.number + 1 - anchorNumber : 0);
  const span = { number: anchorNumber + index, startsAt, endsAt };
  // Billing the tail of a period would put two charges close together. A start date in the past is the shop's choice.
  if (startsAt >= createdAt && endsAt - now < now - startsAt) return beginFreePeriod(draft, span);

  const key = `membership ${id} ${span.number}`;
  const expiresAt = Math.min(now + PAYABLE_DAYS * DAY, endsAt);
  const hadAccess = last !== null && standingOf(draft.record) === "covered";
  const graceUntil = hadAccess ? Math.min(now + leewayMs(draft), expiresAt) : null;
  membership.period = { ...span, orderId: ids.derive("ord", key), graceUntil, asked: 0, renewalTold: false };
  return { do: "create_order", key, expiresAt };
}
