import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { openKinds } from "../../support/money.ts";
import { iso } from "../reports/support.ts";
import { dayOf, expectReportToMatchProvider, finishRefunds, switchingShop } from "./support.ts";

/** Their refunds and disputes come with no time, so they are dated as their payments. */
const UNDATED = ["stitch", "myfatoorah"];

test.each(PROVIDER_NAMES)("a shop that took payments on %s moves over", async (provider) => {
  const world = await switchingShop({ providers: [provider] });
  const { payments, simulator, clock, since, found } = world;
  const [kept, partly, wholly, disputed] = [world.sell(), world.sell(20_000, "old-17"), world.sell(), world.sell()];
  await world.pass(2 * DAY);
  const refunds = simulator.refund(partly, 5000) !== null && simulator.refund(wholly, 10_000) !== null;
  const dispute = simulator.dispute(disputed);
  if (dispute) simulator.settleDispute(dispute, "lost");
  finishRefunds(world);
  await world.settle();
  await world.pass(2 * HOUR);
  await world.pass(10 * DAY);

  // Until the import, neither its webhooks nor a reconciliation make anything of the other system's money.
  const [before] = await payments.reconcile({ from: iso(since) });
  expect(before).toMatchObject({ status: "succeeded", counts: { matched: 0, repaired: 0, mismatched: 0 } });
  expect(before.counts.notOurs).toBeGreaterThanOrEqual(4);
  const statuses = await world.sql("select distinct status from paidonce.events");
  expect(statuses.filter(({ status }) => status !== "not_applicable" && status !== "duplicated")).toEqual([]);
  const expected = { status: "succeeded", counts: { imported: 4, unreadable: 0, cases: 0 } };
  const dry = await world.importAll({ dryRun: true });
  expect(dry).toMatchObject({ ...expected, grossMinor: { [simulator.currency]: 50_000 } });
  expect(await world.sql("select id from paidonce.payments union all select id from paidonce.cases")).toEqual([]);

  expect(await world.importAll()).toEqual({ ...dry, dryRun: false, to: expect.any(String) });
  expect((await world.importAll()).counts).toMatchObject({ imported: 0, alreadyImported: 4 });
  await world.pass(2 * HOUR);
  expect(await world.sql("select id from paidonce.notices union all select id from paidonce.cases")).toEqual([]);
  expect(await found(partly)).toMatchObject([{ kind: "imported", status: "paid", refundedMinor: refunds ? 5000 : 0 }]);
  expect(await found(wholly)).toMatchObject([{ status: refunds ? "refunded" : "paid" }]);
  expect(await found(disputed)).toMatchObject([{ disputedMinor: dispute ? 10_000 : 0 }]);
  expect(await found("old-17")).toEqual(await found(partly));
  await expectReportToMatchProvider(world);
  const { data } = await payments.reports.payments({ from: iso(since), to: iso(clock.now() + DAY), by: "day" });
  const daysWith = (field: "grossMinor" | "refundsMinor") => [
    ...new Set(data.flatMap((row) => (row[field] > 0 ? row.period : []))),
  ];
  expect(daysWith("grossMinor")).toEqual([dayOf(since)]);
  expect(daysWith("refundsMinor")).toEqual(refunds ? [dayOf(since + (UNDATED.includes(provider) ? 0 : 2 * DAY))] : []);

  // From now on it is followed as any other payment is.
  const [order] = await found(kept);
  const byHand = refunds ? undefined : ({ paidFrom: "provider", reference: "slip-1" } as const);
  await payments.refunds.create({ key: "first", paymentId: order.payments[0].id, amountMinor: 1000, byHand });
  finishRefunds(world);
  const laterDispute = simulator.dispute(partly, 3000);
  await world.pass(HOUR);
  expect(world.heardOf(order)).toEqual(["refund.succeeded"]);
  expect(await openKinds(world)).toEqual(laterDispute ? ["dispute_open"] : []);
  if (!refunds) return;

  world.dropWebhooks();
  const from = iso(provider === "stitch" ? since : clock.now());
  simulator.refund(kept, 2000);
  finishRefunds(world);
  clock.advance(5 * DAY);
  const [after] = await payments.reconcile({ from });
  expect(after.counts).toMatchObject({ repaired: 1, mismatched: 0, notOurs: 0 });
  await expectReportToMatchProvider(world);
});
