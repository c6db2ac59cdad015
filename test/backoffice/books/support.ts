import { testClock } from "../../../src/kit/testing/clock.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { AUDITOR } from "../../edges/console/support.ts";
import { referenceOf, refund } from "../../support/money.ts";
import { createWorld, type WorldOptions } from "../../support/world.ts";
import { creditsOf, csvOf, payOut, reconcile } from "../payouts/support.ts";

export const JANUARY = { from: "2031-01-01", to: "2031-01-31" };
export const FEBRUARY = { from: "2031-02-01", to: "2031-02-28" };

export const BANKS = { main: { currency: "USD" } };

export function openShop(start: string, options: Partial<WorldOptions> = {}) {
  const clock = testClock({ start: Date.parse(start) });
  const usual = { reconcileDaily: false, banks: BANKS, console: { operators: [AUDITOR] } };
  return createWorld({ providers: ["stripe"], clock, ...usual, ...options });
}

/**
 * The simulator charges 2.9% and 30 cents. January has sales of 100, 200 and 50, a refund of 25 and a reserve of 10,
 * which are paid out and banked, and then a sale of 40 that stays. February has a sale of 10 and a refund of 5.
 */
export async function twoMonths(options?: Partial<WorldOptions>) {
  const world = await openShop("2031-01-20T12:00Z", options);
  const { simulator, payments, clock } = world;
  const first = await world.paidOrder({ reference: "A-1" });
  await world.paidOrder({ amountMinor: 20_000 });
  const disputed = await world.paidOrder({ amountMinor: 5000 });
  await refund(world, first, 2500);
  simulator.settleDispute(simulator.dispute(referenceOf(disputed)), "lost");
  simulator.adjustBalance({ kind: "reserve", amountMinor: -1000 });
  await world.settle();
  const { providerReference } = await payOut(world);
  clock.advance(5 * DAY);
  const rent = { at: clock.now(), amountMinor: -90_000, text: "Rent" };
  await payments.statements.import({ bank: "main", file: csvOf([...creditsOf(simulator, providerReference), rent]) });
  const kept = await world.paidOrder({ amountMinor: 4000 });
  clock.advance(HOUR);
  await reconcile(world);
  clock.advance(10 * DAY);
  await world.paidOrder({ amountMinor: 1000 });
  await refund(world, kept, 500);
  await world.settle();
  return world;
}
