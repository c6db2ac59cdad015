import { orderOf } from "../../../core/rules/draft.ts";
import type { AttemptRow, OrderRecord } from "../../../core/rules/record.ts";
import type { Plan } from "../../../core/shapes/memberships.ts";
import { required } from "../../../platform/collections.ts";
import type { Period, Tier } from "../membership.ts";
import { addBacking, changeCredit, followReturns } from "./credit.ts";
import type { MembershipDraft, PricedChange } from "./draft.ts";
import { standingOf } from "./standing.ts";

/** Brings a membership up to date with what has been paid for it, and what has gone back. */
export function takeInMoney(draft: MembershipDraft): void {
  const { membership, changeRecord } = draft;
  const change = membership.pendingChange;
  if (change && changeRecord && standingOf(changeRecord) === "covered") {
    const saving = cardSavingAttempt(changeRecord);
    if (saving) membership.cardId = saving.cardId;
    applyChange(draft, change, changeRecord);
  }
  const isCovered = membership.endedAt === null && standingOf(draft.record) === "covered";
  if (isCovered) takeInPayment(draft);
  followReturns(draft);
  if (isCovered && membership.period) {
    const { entitlement, quantity } = paidTier(draft, membership.period);
    membership.period = { ...membership.period, grants: { entitlement, quantity } };
  }
}

/** The attempt with which the member paid an order by its link, and saved a card. */
export function cardSavingAttempt(record: OrderRecord | null): AttemptRow | undefined {
  return record?.attempts.findLast(
    ({ status, cardConsent, cardId }) => status === "succeeded" && cardConsent && cardId,
  );
}

function takeInPayment(draft: MembershipDraft): void {
  const { membership, ids } = draft;
  const { period } = membership;
  const saving = cardSavingAttempt(draft.record);
  if (saving && saving.id !== membership.cardSavedBy) {
    membership.cardId = saving.cardId;
    membership.cardSavedBy = saving.id;
  }
  if (!period?.orderId || period.renewalTold) return;
  membership.period = { ...period, renewalTold: true };
  membership.creditMinor += period.creditChangeMinor ?? 0;
  draft.notices.push({ type: "membership.renewed", id: ids.derive("ntc", "membership.renewed", period.orderId) });
}

/** The price of a seat that the period was billed at, which an intro or a coming price may set apart from the plan's. */
export function billedSeatMinor({ membership, record }: MembershipDraft, period: Period): number {
  return period.seatMinor ?? record?.order?.amountMinor ?? membership.amountMinor;
}

/** The upgrades of this period that are still paid for: those before the first whose whole payment went back. */
function keptUpgrades({ orders }: MembershipDraft, { upgrades = [] }: Period): NonNullable<Period["upgrades"]> {
  const returned = upgrades.findIndex(
    ({ orderId }) => standingOf({ order: orders.get(orderId) ?? null }) !== "covered",
  );
  return returned < 0 ? upgrades : upgrades.slice(0, returned);
}

/** What a covered period's money pays for. */
export function paidTier(draft: MembershipDraft, period: Period): Tier {
  const { entitlement, quantity } = draft.membership;
  const undone = period.upgrades?.[keptUpgrades(draft, period).length];
  return undone?.from ?? { entitlement, quantity, priceMinor: billedSeatMinor(draft, period) * quantity };
}

/** Puts a plan in force. */
export function adoptPlan({ membership, ids, notices }: MembershipDraft, changeId: string, plan: Plan): void {
  Object.assign(membership, plan, { scheduledChange: null });
  notices.push({ type: "membership.changed", id: ids.derive("ntc", "membership.changed", changeId) });
}

/** Makes a change part of the present period, or starts a new one with it. `record` is of the order that paid for it. */
export function applyChange(draft: MembershipDraft, change: PricedChange, record: OrderRecord | null): void {
  const { membership } = draft;
  const { plan, at, seatMinor, intro, value, newPeriodEndsAt } = change;
  const period = required(membership.period, "the period");
  const order = record && orderOf(record);
  changeCredit(draft, change.creditChangeMinor, membership.taxPercent);
  if (order) addBacking(draft, order, order.amountMinor);
  if (order && newPeriodEndsAt !== null) {
    const span = { number: period.number + 1, startsAt: at, endsAt: newPeriodEndsAt, orderId: order.id };
    membership.period = { ...span, graceUntil: null, asked: 0, renewalTold: false, seatMinor, intro, value };
    Object.assign(membership, { anchorAt: at, anchorNumber: span.number });
    draft.record = record;
    draft.cutShort = { number: period.number, by: membership.period };
  } else {
    const upgrade = order ? [{ orderId: order.id, from: paidTier(draft, period) }] : [];
    // Going back to a tier that costs more than the new one would be a reward for a chargeback.
    const upgrades = [...keptUpgrades(draft, period), ...upgrade].filter(
      ({ from }) => from.priceMinor < seatMinor * plan.quantity,
    );
    membership.period = { ...period, seatMinor, intro, value: value ?? period.value, upgrades };
  }
  adoptPlan(draft, change.id, newPeriodEndsAt === null ? plan : afterOnePeriod(plan));
  membership.pendingChange = null;
  draft.changeRecord = null;
}

/** The plan once a period has been billed on it. */
export function afterOnePeriod<Of extends Plan>(plan: Of): Of {
  const { intro } = plan;
  return { ...plan, intro: intro && intro.periods > 1 ? { ...intro, periods: intro.periods - 1 } : null };
}
