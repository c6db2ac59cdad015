import { expect, test } from "vitest";
import { testClock } from "../../../src/kit/testing/index.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { mend, openKinds, referenceOf } from "../../support/money.ts";
import { iso } from "../reports/support.ts";
import { dayOf, expectReportToMatchProvider, switchingShop } from "./support.ts";

test("an import takes only its window, and leaves alone what is ours, booked or not", async () => {
  const world = await switchingShop({ providers: ["paystack"] });
  const { clock, found } = world;
  const early = world.sell();
  await world.pass(DAY);
  const from = iso(clock.now());
  const booked = await world.paidOrder();
  const foreign = world.sell();
  world.dropWebhooks();
  const { order: unheard, attempt } = await world.checkout();
  const forgotten = world.sell(700, `${attempt.id.split("-")[0]}-0123456789`);
  clock.advance(MINUTE);
  const to = iso(clock.now());
  const late = world.sell();

  expect((await world.importAll({ from, to })).counts).toMatchObject({ imported: 1, ours: 3 });
  for (const reference of [early, forgotten, late]) expect(await found(reference)).toEqual([]);
  expect(await found(referenceOf(booked))).toEqual([booked]);
  await world.pass(2 * MINUTE);
  expect(world.heardOf(unheard)).toEqual(["order.paid", "order.confirmed"]);
  const [{ id }] = await found(foreign);
  await expect(world.payments.orders.confirm(id, { terms: "please" })).rejects.toThrow("ships nothing");
  await expect(world.attempt({ id })).rejects.toMatchObject({ status: 409 });
  expect((await world.payments.reconciliations.list()).data).toEqual([]);
});

test("imports that are cut short, and that race each other and the report's worker, book each payment once", async () => {
  // The database tells a back-dated entry by its own clock, so these weeks must really be past.
  const world = await switchingShop({ providers: ["paystack"], clock: testClock({ start: Date.now() - 60 * DAY }) });
  const { simulator, clock } = world;
  world.dropWebhooks();
  await world.paidOrder();
  await world.pass(3 * HOUR);
  for (let sale = 0; sale < 130; sale++) {
    world.sell(1000 + sale * 100);
    clock.advance(8 * HOUR);
  }
  const onProgress = ({ counts }) => {
    if (counts.imported > 0) simulator.faults.api = () => "error";
  };
  const cut = await world.importAll({ onProgress });
  expect(cut).toMatchObject({ status: "failed", error: expect.stringContaining("503") });
  mend(simulator);

  const [one, other] = await Promise.all([world.importAll(), world.importAll({}, world.open()), world.settle()]);
  expect(cut.counts.imported + one.counts.imported + other.counts.imported).toBe(130);
  for (const { counts } of [one, other]) expect(counts.imported + counts.alreadyImported).toBe(130);
  await expectReportToMatchProvider(world);
  expect(await world.sql("select from paidonce.reconciliation_seen")).toEqual([]);
});

test("a payment that the list dates after the window's end is imported with the day that it was paid", async () => {
  const world = await switchingShop({ providers: ["stripe"] });
  world.simulator.faults.feeDelayMs = 2 * HOUR;
  world.sell();
  const to = iso(world.clock.now() + MINUTE);
  await world.pass(DAY);
  expect((await world.importAll({ from: to })).counts.imported).toBe(0);
  expect((await world.importAll({ to })).counts.imported).toBe(1);
});

test("old news needs nobody, but an open dispute is a case, and its end is heard", async () => {
  const world = await switchingShop({ providers: ["stripe"] });
  const { simulator } = world;
  const [open, won] = [world.sell(), world.sell()];
  const dispute = simulator.dispute(open) as string;
  simulator.settleDispute(simulator.dispute(won) as string, "won");
  await world.pass(DAY);
  expect((await world.importAll()).counts).toMatchObject({ imported: 2, cases: 1 });
  await world.settle();
  expect([await openKinds(world), await world.sql("select from paidonce.notices")]).toEqual([["dispute_open"], []]);

  world.dropWebhooks();
  simulator.settleDispute(dispute, "lost");
  await world.pass(DAY);
  expect([await openKinds(world), world.heard.map(({ type }) => type)]).toEqual([[], ["dispute.lost"]]);
  await expectReportToMatchProvider(world);
});

test("importing one payment of a checkout does not make its others ours", async () => {
  const world = await switchingShop({ providers: ["payfast"] });
  const first = world.sell(5000, "plan-7");
  await world.pass(DAY);
  await world.importAll();
  const second = world.sell(5000, "plan-7");
  world.simulator.refund(first, 1000);
  await world.payments.reconcile();
  await world.pass(2 * HOUR, HOUR);
  expect(await world.found(first)).toMatchObject([{ refundedMinor: 1000 }]);
  expect([await world.sql("select reference from paidonce.payments"), await openKinds(world)]).toEqual([
    [{ reference: first }],
    [],
  ]);
  expect((await world.importAll()).counts).toMatchObject({ imported: 1, alreadyImported: 1 });
  expect(await world.found(second)).toMatchObject([{ paidMinor: 5000, refundedMinor: 0 }]);
});

test("a provider with no list, an unknown account and a backward window are refused", async () => {
  const world = await switchingShop({ providers: ["stripe"], stores: ["revenuecat"] });
  await expect(world.importAll({ account: "revenuecat" })).rejects.toMatchObject({
    code: "not_supported",
    message: expect.stringContaining("has no list of payments"),
  });
  await expect(world.importAll({ account: "cards" })).rejects.toThrow("is not an account here");
  for (const more of [{ to: iso(world.since) }, { from: iso(world.since + DAY) }, { from: undefined }])
    await expect(world.importAll(more)).rejects.toMatchObject({ fields: [{ field: "from" }] });
});

test("the command shows its progress, includes the day of --to, and fails with its provider", async () => {
  const world = await switchingShop({ providers: ["stripe"], clock: undefined });
  const cli = installation([world.simulator], world.database);
  world.sell(4999);
  const day = dayOf(world.simulator.books()[0].paidAt);
  const command = ["import", "--account", "stripe", "--from", day, "--to", day];
  expect(await cli.json(...command, "--dry-run")).toMatchObject({ dryRun: true, grossMinor: { USD: 4999 } });
  const { stdout, stderr } = await cli.run(...command);
  expect(stderr).toContain("so far 1 imported");
  expect(stdout).toMatch(/1 imported, 0 imported before.*49\.99/s);
  world.simulator.faults.api = () => "unauthorized";
  expect(await cli.run(...command)).toMatchObject({ code: 1, stderr: expect.stringContaining("stopped early") });
});

test.each(["before", "after"])(
  "a refund lost with a restore is not sent again when imported %s resuming",
  async (when) => {
    const world = await switchingShop({ providers: ["payfast"] });
    const { payments, simulator, clock } = world;
    world.dropWebhooks();
    const reference = world.sell();
    clock.advance(HOUR);
    // The backup has neither the import nor this refund, which carries no id of ours.
    simulator.refund(reference, 1000);
    clock.advance(HOUR);
    await payments.pause();
    await payments.reconcile();
    if (when === "before") await world.importAll();
    await payments.resume();
    if (when === "after") await world.importAll();

    const [order] = await world.found(reference);
    await payments.refunds.create({ key: "retried", paymentId: order.payments[0].id, amountMinor: 1000 });
    await world.pass(MINUTE);
    expect(simulator.books()[0].refunds).toHaveLength(1);
    expect(await openKinds(world)).toEqual(["refund_failed"]);
  },
);

test("a reconciliation reads imported history a month at a time, like the rest", async () => {
  const world = await switchingShop({ providers: ["stripe"] });
  world.dropWebhooks();
  world.sell();
  world.clock.advance(100 * DAY);
  await world.sql("update paidonce.accounts set created_at = $1", [iso(world.clock.now())]);
  const { stripe } = world.accounts;
  const days: number[] = [];
  const listActivity = (window, io) => {
    days.push(Math.round((window.to - window.from) / DAY));
    return stripe.listActivity(window, io);
  };
  await world.importAll();
  const [run] = await world.open({ accounts: { stripe: { ...stripe, listActivity } } }).reconcile({ from: iso(0) });
  expect(run.counts).toMatchObject({ matched: 1, mismatched: 0 });
  expect(days.slice(1)).toEqual([30, 30, 10]);
});
