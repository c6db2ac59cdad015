import { z } from "zod";
import { INTERVALS } from "../../core/shapes/enums.ts";
import type { Plan } from "../../core/shapes/memberships.ts";
import { sku, taxPercent } from "../../flows/orders/lines.ts";
import { amountMinor, text } from "../../platform/input.ts";
import type { MembershipRow } from "./membership.ts";

export const planFields = {
  /** The price of one seat for one period. */
  amountMinor: amountMinor(0),
  /** How many seats. The default is 1. */
  quantity: z.int().min(1).max(1_000_000).optional(),
  interval: z.enum(INTERVALS),
  /** How many intervals make a period: 3 with `month` is a quarter. The default is 1. */
  intervalCount: z.int().min(1).max(60).optional(),
  /** The name of what it lets the customer use. */
  entitlement: text(100),
  /** A lower price for each seat, which holds for the first `periods` that are billed. */
  intro: z.strictObject({ amountMinor: amountMinor(0), periods: z.int().min(1).max(1000) }).nullish(),
  description: text(1000).nullish(),
  sku: sku.nullish(),
  /** The rate of tax that the price includes. */
  taxPercent: taxPercent.nullish(),
};

export const planInput = z.strictObject(planFields).partial();

/** The parts of a plan that are to change. */
export type PlanAsked = z.output<typeof planInput>;

export function planOf(row: Plan): Plan {
  const { amountMinor, quantity, interval, intervalCount, entitlement, intro, description, sku, taxPercent } = row;
  return { amountMinor, quantity, interval, intervalCount, entitlement, intro, description, sku, taxPercent };
}

/** The plan that the next period is billed on. */
export function nextPlanOf(row: MembershipRow): Plan {
  return row.scheduledChange?.plan ?? planOf(row);
}

/** What a seat costs in the next period that is billed on this plan. */
export function seatMinor({ amountMinor, intro }: Plan): number {
  return Math.min(amountMinor, intro?.amountMinor ?? Infinity);
}

export function priceMinor(plan: Plan): number {
  return seatMinor(plan) * plan.quantity;
}

export function sameInterval(one: Plan, other: Plan): boolean {
  return one.interval === other.interval && one.intervalCount === other.intervalCount;
}

/** An introductory price belongs to the price and interval that it was given with. */
export function keepsIntro(plan: Plan, next: Plan, asked: PlanAsked): boolean {
  return asked.intro === undefined && next.amountMinor === plan.amountMinor && sameInterval(plan, next);
}

/** What is left out stays, unless it would be wrong on the new plan: a quarter's count on years, or the old name. */
export function changedPlan(plan: Plan, asked: PlanAsked): Plan {
  const renamed = asked.entitlement !== undefined && asked.entitlement !== plan.entitlement;
  const next: Plan = {
    ...planOf(plan),
    ...(asked.interval && asked.interval !== plan.interval && { intervalCount: 1 }),
    ...(renamed && { description: null, sku: null }),
    ...Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined)),
  };
  return keepsIntro(plan, next, asked) ? next : { ...next, intro: asked.intro ?? null };
}

export function nameOf({ description, entitlement }: Plan): string {
  return description ?? `Membership: ${entitlement}`;
}
