import { expect } from "vitest";
import { testClock } from "../../../src/kit/testing/index.ts";
import { DAY } from "../../../src/platform/time.ts";
import { createWorld, type World, type WorldOptions } from "../../support/world.ts";
import { ALWAYS, iso, total } from "../reports/support.ts";

export const dayOf = (at: number) => iso(at).slice(0, 10);

/** A shop whose reconciliations are run by hand, at noon. `since` is the start of its first day. */
export async function switchingShop(options: WorldOptions) {
  const { clock = testClock() } = options;
  clock.advance(1.5 * DAY - (clock.now() % DAY));
  const world = await createWorld({ reconcileDaily: false, clock, ...options });
  const { simulator, payments } = world;
  const since = clock.now() - (clock.now() % DAY);
  return {
    ...world,
    since,
    sell: (amountMinor = 10_000, attemptId?: string) =>
      simulator.payElsewhere({ amountMinor, currency: simulator.currency, attemptId }),
    importAll: (more = {}, from = payments) =>
      from.importPayments({ account: simulator.provider, from: iso(since), ...more }),
    found: async (q: string) => (await payments.search({ q })).orders,
  };
}

export function finishRefunds({ simulator }: World) {
  for (const { reference, status } of simulator.books().flatMap(({ refunds }) => refunds))
    if (status === "pending") simulator.settleRefund(reference, "succeeded");
}

/** The report, read from its sealed sums where it has them, comes to what the provider's own books do. */
export async function expectReportToMatchProvider({ payments, simulator }: World) {
  const books = simulator.books();
  const refunds = books.flatMap((each) => each.refunds).filter(({ status }) => status === "succeeded");
  const { data } = await payments.reports.payments(ALWAYS);
  const fields = ["payments", "grossMinor", "knownFeesMinor", "refundsMinor", "disputesMinor"] as const;
  expect(fields.map((field) => total(data, field))).toEqual([
    books.length,
    total(books, "amountMinor"),
    total(books, "feeMinor"),
    total(refunds, "amountMinor"),
    total(
      books.flatMap((each) => each.disputes),
      "withdrawnMinor",
    ),
  ]);
}
