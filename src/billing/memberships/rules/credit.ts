import type { OrderRow } from "../../../core/rules/record.ts";
import { netMinor } from "../../../core/rules/sums.ts";
import { required } from "../../../platform/collections.ts";
import type { Backing, Period } from "../membership.ts";
import type { MembershipDraft } from "./draft.ts";

// Credit is money that a member paid for time that they gave up. If that money goes back, the credit goes with it.

/** What the shop holds for an order. A surplus is the member's, and a provider's discount was never paid. */
function heldMinor(order: OrderRow): number {
  return Math.max(Math.min(netMinor(order), order.dueMinor), 0);
}

function returnedMinor({ orders }: MembershipDraft, { orderId, countedMinor }: Backing): number {
  return countedMinor - heldMinor(required(orders.get(orderId), "the order behind the credit"));
}

/** Takes refunds and chargebacks out of the credit that their orders gave, and puts back those that came to nothing. */
export function followReturns(draft: MembershipDraft): void {
  const { membership } = draft;
  membership.backing = membership.backing.map((backing) => {
    const dueMinor = Math.min(Math.max(returnedMinor(draft, backing), 0), backing.creditMinor);
    const takenMinor = Math.min(dueMinor - backing.takenMinor, Math.max(membership.creditMinor, 0));
    membership.creditMinor -= takenMinor;
    return { ...backing, takenMinor: backing.takenMinor + takenMinor };
  });
}

/** Works out what the period's time since its last change was really paid with, and counts later returns from here. */
export function valuePeriod(draft: MembershipDraft, period: Period): NonNullable<Period["value"]> {
  const { membership, record } = draft;
  const order = record?.order;
  const { from, amountMinor } = period.value ?? {
    from: period.startsAt,
    amountMinor: order ? heldMinor(order) - (period.creditChangeMinor ?? 0) : 0,
  };
  let lostMinor = 0;
  membership.backing = membership.backing.map((backing) => {
    if (!backing.current) return backing;
    const sinceMinor = returnedMinor(draft, backing) - backing.takenMinor;
    lostMinor += sinceMinor;
    return { ...backing, countedMinor: backing.countedMinor - sinceMinor };
  });
  if (order && !period.value) addBacking(draft, order, heldMinor(order));
  const value = { from, amountMinor: Math.max(amountMinor - lostMinor, 0) };
  membership.period = { ...period, value };
  return value;
}

export function addBacking({ membership, orders }: MembershipDraft, order: OrderRow, countedMinor: number): void {
  orders.set(order.id, order);
  const backing = { orderId: order.id, countedMinor, creditMinor: 0, takenMinor: 0, current: true };
  membership.backing = [...membership.backing, backing];
}

export function changeCredit({ membership }: MembershipDraft, byMinor: number, taxPercent: string | null): void {
  membership.creditMinor += byMinor;
  membership.backing = membership.backing.map((backing) =>
    backing.current && byMinor > 0 ? { ...backing, creditMinor: backing.creditMinor + byMinor, taxPercent } : backing,
  );
}

/** As a period opens, earlier orders stay of interest only for the credit that they gave. */
export function retireBacking({ membership }: MembershipDraft): void {
  membership.backing = membership.backing
    .filter(({ creditMinor, takenMinor }) => creditMinor > 0 && (membership.creditMinor > 0 || takenMinor > 0))
    .map((backing) => ({ ...backing, current: false }));
}
