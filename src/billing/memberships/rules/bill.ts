import type { Plan } from "../../../core/shapes/memberships.ts";
import type { Instant } from "../../../platform/time.ts";
import type { OrderLine } from "../../../providers/contract/adapter.ts";
import { dayOf } from "../calendar.ts";
import { nameOf } from "../plan.ts";
import type { MembershipDraft } from "./draft.ts";

/** What an order asks for. The lines add up to the amount. */
export interface Bill {
  amountMinor: number;
  description: string;
  lines: OrderLine[];
}

/** A sum's share for part of the time, to the nearest minor unit. The product can be past what a number holds. */
export function shareOf(amountMinor: number, partMs: number, wholeMs: number): number {
  return Number((2n * BigInt(amountMinor) * BigInt(partMs) + BigInt(wholeMs)) / (2n * BigInt(wholeMs)));
}

/** Leaves room for the dates in a line's 250 characters. */
const NAME_MAX = 180;

function lineOf({ taxPercent }: Pick<Plan, "taxPercent">, name: string, unitAmountMinor: number): OrderLine {
  return { name, quantity: 1, unitAmountMinor, ...(taxPercent !== null && { taxPercent }) };
}

/** The line for a plan's seats from one time to another. Their price is for each seat, or else for all together. */
export function planLine(
  { membership: { timeZone } }: MembershipDraft,
  plan: Plan,
  span: { startsAt: Instant; endsAt: Instant },
  price: { eachMinor: number } | { allMinor: number },
): OrderLine {
  const name = nameOf(plan).slice(0, NAME_MAX).toWellFormed();
  const dates = `${dayOf(span.startsAt, timeZone)} – ${dayOf(span.endsAt, timeZone)}`;
  const line =
    "eachMinor" in price
      ? { ...lineOf(plan, `${name} (${dates})`, price.eachMinor), quantity: plan.quantity }
      : lineOf(plan, `${name}${plan.quantity > 1 ? ` × ${plan.quantity}` : ""} (${dates})`, price.allMinor);
  return plan.sku === null ? line : { ...line, sku: plan.sku };
}

/**
 * Sets the membership's credit against these lines. What the provider would not take, such as a few cents, is left
 * for the next period. Gives also what the credit will change by once the bill is paid.
 */
export function billFor(
  { membership: { creditMinor, backing }, accepts }: MembershipDraft,
  plan: Plan,
  lines: OrderLine[],
): Bill & { creditChangeMinor: number } {
  const costMinor = lines.reduce((sum, line) => sum + line.quantity * line.unitAmountMinor, 0);
  const owedMinor = costMinor > 0 ? Math.max(costMinor - creditMinor, 0) : 0;
  // Some providers take a currency only in tens or in whole units.
  const rounded = [1, 10, 100, 1000].map((step) => owedMinor - (owedMinor % step));
  const amountMinor = rounded.find((each) => each > 0 && accepts(each)) ?? 0;
  const afterMinor = creditMinor + amountMinor - costMinor;
  const credited = Math.max(afterMinor, 0) - Math.max(creditMinor, 0);
  const carried = Math.min(afterMinor, 0) - Math.min(creditMinor, 0);
  const { taxPercent = plan.taxPercent } = backing.findLast((each) => each.creditMinor > 0) ?? {};
  const adjustments = [
    credited < 0 ? lineOf({ taxPercent }, "Credit used", credited) : lineOf(plan, "Credit for later periods", credited),
    lineOf(plan, carried < 0 ? "Left for the next period" : "Left from earlier", carried),
  ];
  return {
    amountMinor,
    description: nameOf(plan),
    lines: [...lines, ...adjustments.filter(({ unitAmountMinor }) => unitAmountMinor !== 0)],
    creditChangeMinor: amountMinor - costMinor,
  };
}
