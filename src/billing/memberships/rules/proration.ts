import { isDeepStrictEqual } from "node:util";
import { orderOf } from "../../../core/rules/draft.ts";
import type { OrderRecord } from "../../../core/rules/record.ts";
import { holdsMoney } from "../../../core/rules/sums.ts";
import type { Plan } from "../../../core/shapes/memberships.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { DAY, type Instant } from "../../../platform/time.ts";
import { addTo } from "../calendar.ts";
import { nextPeriodAt, type Period, willRenew } from "../membership.ts";
import { changedPlan, keepsIntro, type PlanAsked, planOf, sameInterval, seatMinor } from "../plan.ts";
import { type Bill, billFor, planLine, shareOf } from "./bill.ts";
import { valuePeriod } from "./credit.ts";
import type { Action, MembershipDraft, NewOrder, PricedChange } from "./draft.ts";
import { billPeriod, nextAction, planBeforeBilling } from "./next.ts";
import { adoptPlan, applyChange, billedSeatMinor, paidTier } from "./paid.ts";
import { isUnderWay } from "./pending.ts";
import { assertNotEnded } from "./requests.ts";
import { standingOf } from "./standing.ts";

/** How long the difference can be paid. It is worked out for the time of asking, so it must not wait long. */
const PAYABLE_MS = DAY;

export interface ChangeRequest {
  id: string;
  asked: PlanAsked;
  when: "now" | "period_end";
  /** The time that it is prorated for: now, or that of a recent preview. */
  at: Instant;
}

/** What a request comes to. `actions` must be done before the membership's rules go on. */
export interface ChangeOutcome {
  plan: Plan;
  effectiveAt: Instant;
  bill: Bill | null;
  actions: Exclude<Action, { do: "wait" }>[];
}

/** Records a request to change the plan. It replaces any earlier one that has not taken effect. */
export function changePlan(draft: MembershipDraft, request: ChangeRequest): ChangeOutcome {
  assertNotEnded(draft);
  const { membership, changeRecord, now } = draft;
  const plan = changedPlan(membership, request.asked);
  const { pendingChange: earlier } = membership;
  if (!earlier || !changeRecord) return startChange(draft, request, plan);

  const isUnpaid = standingOf(changeRecord) === "unpaid";
  const wasDeclined = changeRecord.attempts.some(({ kind, status }) => kind === "card" && status !== "processing");
  const stands = isUnderWay(changeRecord) || (!wasDeclined && now < earlier.expiresAt);
  if (isUnpaid && stands && request.when === "now" && isDeepStrictEqual(earlier.plan, plan)) {
    const { amountMinor, description, lines } = orderOf(changeRecord);
    const bill = { amountMinor, description: description ?? "", lines: lines ?? [] };
    return { plan, effectiveAt: earlier.at, bill, actions: [] };
  }
  const withdrawals = isUnpaid ? [withdrawal(changeRecord)] : [];
  membership.pendingChange = null;
  draft.changeRecord = null;
  const outcome = startChange(draft, request, plan);
  return { ...outcome, actions: [...withdrawals, ...outcome.actions] };
}

function withdrawal(record: OrderRecord): Extract<Action, { do: "cancel_order" }> {
  if (isUnderWay(record)) {
    const why = "A payment for this membership is on its way. Change the plan once its outcome is known.";
    throw new PaidonceError("payment_processing", why);
  }
  return { do: "cancel_order", orderId: orderOf(record).id, reason: "the plan was changed" };
}

function startChange(draft: MembershipDraft, request: ChangeRequest, plan: Plan): ChangeOutcome {
  const { membership, record, now } = draft;
  const { period } = membership;
  const standing = standingOf(record);
  const isSame = isDeepStrictEqual(plan, planOf(membership));
  const isNow = request.when === "now";
  if (isNow && period && record && standing === "unpaid") return billAgain(draft, request, plan, period, record);

  const isRunning = period !== null && standing !== "cancelled" && now < period.endsAt;
  if (isNow && isRunning && period.number > 0) return prorate(draft, request, plan, period);

  // Nothing has been paid for, or nothing changes before the next period.
  const atOnce = !period || (isNow && (isRunning || membership.pausedAt !== null));
  membership.scheduledChange = isSame || atOnce ? null : { id: request.id, plan };
  if (atOnce && !isSame) adoptPlan(draft, request.id, plan);
  const effectiveAt = isNow || atOnce ? now : Math.max(nextPeriodAt(membership), now);
  // A period that is overdue opens now, on the new plan.
  const action = standing === "unpaid" ? null : nextAction(draft);
  const order = action?.do === "create_order" ? action : null;
  return { plan, effectiveAt, bill: order, actions: order ? [order] : [] };
}

/** The price of a seat for the present period: what it was billed at, unless the request names another. */
function seatPrice(
  draft: MembershipDraft,
  { asked }: ChangeRequest,
  plan: Plan,
  period: Period,
): Pick<PricedChange, "seatMinor" | "intro"> {
  const stays = keepsIntro(draft.membership, plan, asked) && (period.intro || asked.amountMinor === undefined);
  return stays
    ? { seatMinor: billedSeatMinor(draft, period), intro: period.intro === true }
    : { seatMinor: seatMinor(plan), intro: plan.intro !== null };
}

function endOfPeriodFrom({ membership }: MembershipDraft, at: Instant, plan: Plan): Instant {
  return addTo(at, plan.intervalCount, plan.interval, membership.timeZone);
}

/** Sets what was paid for the time that is left against what the new plan costs. */
function prorate(draft: MembershipDraft, request: ChangeRequest, plan: Plan, period: Period): ChangeOutcome {
  const { membership, record, now, ids } = draft;
  const order = record?.order;
  if (standingOf(record) === "returned" || (order?.paidMinor === 0 && order.dueMinor > 0)) {
    const why = "The present period's money has gone back or has yet to come, so there is nothing to prorate";
    throw new PaidonceError("transition_refused", `${why}. Change the plan from the period's end.`);
  }
  const old = planOf(membership);
  const price = seatPrice(draft, request, plan, period);
  const riseMinor = price.seatMinor * plan.quantity - paidTier(draft, period).priceMinor;
  const staysInPeriod = sameInterval(old, plan);
  if (staysInPeriod && riseMinor === 0) {
    membership.scheduledChange = null;
    const change = { id: request.id, plan, at: now, ...price, creditChangeMinor: 0, newPeriodEndsAt: null };
    if (!isDeepStrictEqual(old, plan)) applyChange(draft, change, null);
    return { plan, effectiveAt: now, bill: null, actions: [] };
  }

  const paid = valuePeriod(draft, period);
  const at = Math.max(request.at, paid.from);
  const left = { startsAt: at, endsAt: period.endsAt };
  const unusedMinor = shareOf(paid.amountMinor, period.endsAt - at, period.endsAt - paid.from);
  const newPeriodEndsAt = staysInPeriod ? null : endOfPeriodFrom(draft, at, plan);
  const restMinor = shareOf(price.seatMinor * plan.quantity, period.endsAt - at, period.endsAt - period.startsAt);
  // A member who was refunded a part is never charged for moving down.
  const cost =
    newPeriodEndsAt === null
      ? planLine(draft, plan, left, { allMinor: riseMinor < 0 ? Math.min(restMinor, unusedMinor) : restMinor })
      : planLine(draft, plan, { startsAt: at, endsAt: newPeriodEndsAt }, { eachMinor: price.seatMinor });
  const { sku: _, ...unused } = planLine(draft, old, left, { allMinor: -unusedMinor });
  const lines = unusedMinor > 0 ? [cost, { ...unused, name: `Unused: ${unused.name}` }] : [cost];
  const { creditChangeMinor, ...bill } = billFor(draft, plan, lines);
  const value = { from: at, amountMinor: cost.quantity * cost.unitAmountMinor };
  const change = { id: request.id, plan, at, ...price, value, creditChangeMinor, newPeriodEndsAt };
  if (bill.amountMinor === 0 && staysInPeriod) {
    applyChange(draft, change, null);
    return { plan, effectiveAt: at, bill, actions: [] };
  }

  const key = `membership ${membership.id} ${request.id}`;
  const expiresAt = Math.min(now + PAYABLE_MS, period.endsAt);
  const terms = { orderId: ids.derive("ord", key), amountMinor: bill.amountMinor, expiresAt };
  membership.pendingChange = { ...change, ...terms, periodNumber: period.number, renewing: willRenew(membership) };
  return { plan, effectiveAt: at, bill, actions: [{ do: "create_order", key, expiresAt, ...bill }] };
}

/** Replaces the order of an unpaid period by one for the new plan. The grace and the time to pay stay as they were. */
function billAgain(
  draft: MembershipDraft,
  request: ChangeRequest,
  plan: Plan,
  period: Period,
  record: OrderRecord,
): ChangeOutcome {
  const { membership, now } = draft;
  const price = seatPrice(draft, request, plan, period);
  membership.scheduledChange = null;
  if (isDeepStrictEqual(plan, planOf(membership)) && price.seatMinor === billedSeatMinor(draft, period)) {
    const { amountMinor, description, lines } = orderOf(record);
    const bill = { amountMinor, description: description ?? "", lines: lines ?? [] };
    return { plan, effectiveAt: now, bill, actions: [] };
  }
  const cancellation = withdrawal(record);
  const payableUntil = orderOf(record).expiresAt ?? period.endsAt;
  if (holdsMoney(record) || now >= payableUntil) {
    const why = holdsMoney(record) ? "is partly paid" : "can no longer be paid";
    const remedy = "Change the plan from the period's end.";
    throw new PaidonceError(
      "transition_refused",
      `The present period's order ${why}, so it can't be replaced. ${remedy}`,
    );
  }
  const span = sameInterval(membership, plan)
    ? { number: period.number + 1, startsAt: period.startsAt, endsAt: period.endsAt }
    : { number: period.number + 1, startsAt: now, endsAt: endOfPeriodFrom(draft, now, plan) };
  if (sameInterval(membership, plan)) membership.anchorNumber++;
  else Object.assign(membership, { anchorAt: now, anchorNumber: span.number });
  adoptPlan(draft, request.id, keepsIntro(membership, plan, request.asked) ? planBeforeBilling(plan, period) : plan);

  const expiresAt = Math.min(payableUntil, span.endsAt);
  const graceUntil = period.graceUntil && Math.min(period.graceUntil, expiresAt);
  const key = `membership ${membership.id} ${request.id}`;
  const order: NewOrder = billPeriod(draft, span, { key, expiresAt, graceUntil, seatMinor: price.seatMinor });
  return { plan, effectiveAt: now, bill: order, actions: [cancellation, order] };
}
