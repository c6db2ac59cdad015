import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import {
  BOTH,
  choose,
  failNext,
  inMs,
  ledgerOf,
  mend,
  openKinds,
  referenceOf,
  SHIPPED,
  theCase,
} from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

const NOTHING = { matched: 0, repaired: 0, needsRepair: 0, mismatched: 0, notOurs: 0 };

describe.each(BOTH)("reconciliation on %s", (provider) => {
  const byHand = () => createWorld({ providers: [provider], reconcileDaily: false });

  test("a dry run only reports, a real one repairs with the usual notices, and a second finds nothing to do", async () => {
    const world = await byHand();
    const { payments, simulator } = world;
    const [refunded, disputed] = [await world.paidOrder(), await world.paidOrder()];
    world.dropWebhooks();
    const { order: missed } = await world.checkout();
    simulator.refund(referenceOf(refunded), 1500);
    simulator.dispute(referenceOf(disputed));
    simulator.payElsewhere({ amountMinor: 900, currency: simulator.currency });
    const stored = () => Promise.all([refunded, disputed, missed].map(world.get));
    const before = await stored();

    const [dry] = await payments.reconcile({ dryRun: true });
    expect(dry.counts).toEqual({ ...NOTHING, matched: 2, needsRepair: 3, notOurs: 1 });
    expect(dry.findings.map(({ kind, orderId }) => `${kind} ${orderId}`).sort()).toEqual([
      `dispute ${disputed.id}`,
      `payment ${missed.id}`,
      `refund ${refunded.id}`,
    ]);
    expect(await stored()).toEqual(before);
    expect((await payments.accounts.list())[0].reconciledTo).toBeNull();

    const progress = [];
    const [real] = await payments.reconcile({ onProgress: ({ counts }) => progress.push(counts) });
    expect(real.counts).toEqual({ ...NOTHING, matched: 2, repaired: 3, notOurs: 1 });
    expect(progress.at(-1)).toEqual(real.counts);
    await world.settle();
    expect(world.heardOf(missed)).toEqual(SHIPPED);
    expect(world.heardOf(refunded)).toEqual([...SHIPPED, "refund.succeeded"]);
    expect(world.heardOf(disputed)).toEqual([...SHIPPED, "dispute.opened", "case.opened"]);

    const repaired = await stored();
    const [again] = await payments.reconcile();
    expect(again.counts).toEqual({ ...NOTHING, matched: 5, notOurs: 1 });
    expect(await stored()).toEqual(repaired);
    expect((await payments.reconciliations.list()).data).toEqual([again, real, dry]);
  });

  test("a window of months is read in parts, with nothing lost or counted twice where they meet", async () => {
    const world = await byHand();
    const { payments, simulator, clock } = world;
    const [{ from }] = await world.sql<{ from: Date }>('select created_at as "from" from paidonce.accounts');
    for (const afterMs of [DAY, 30 * DAY - 500, 30 * DAY, 45 * DAY, 70 * DAY]) {
      clock.advance(Math.max(from.getTime() + afterMs - clock.now(), 0));
      simulator.payElsewhere({ amountMinor: 900, currency: simulator.currency });
    }
    const progress = [];
    const [run] = await payments.reconcile({ from, onProgress: ({ counts }) => progress.push(counts) });
    expect(run.counts).toEqual({ ...NOTHING, notOurs: 5 });
    expect(progress).toHaveLength(3);
  });

  test("it runs daily, and finds a record that showed in the list only after its window had been read", async () => {
    const world = await createWorld({ providers: [provider] });
    const order = await world.paidOrder();
    world.dropWebhooks();
    await world.pass(23 * HOUR);
    world.simulator.faults.lagMs = 3 * HOUR;
    world.simulator.refund(referenceOf(order), 1500);
    await world.pass(HOUR + MINUTE);
    const [first] = (await world.payments.reconciliations.list()).data;
    expect(first).toMatchObject({ status: "succeeded", counts: { matched: 1, repaired: 0 } });

    await world.pass(DAY);
    const [second] = (await world.payments.reconciliations.list()).data;
    expect(second.counts.repaired).toBe(1);
    expect((await world.get(order)).refunds).toMatchObject([{ origin: "provider", amountMinor: 1500 }]);
  });

  test("it reads every page, and one failed call does not throw the run away", async () => {
    const world = await byHand();
    const { simulator } = world;
    world.dropWebhooks();
    const first = await world.checkout();
    for (let sale = 0; sale < 230; sale++) simulator.payElsewhere({ amountMinor: 900, currency: simulator.currency });
    const last = await world.checkout();
    for (const fault of ["unreachable", "error"] as const) {
      failNext(simulator, "read", fault);
      const [{ status, counts }] = await world.payments.reconcile();
      expect([status, counts.notOurs, counts.matched + counts.repaired]).toEqual(["succeeded", 230, 2]);
    }
    for (const { order } of [first, last]) expect((await world.get(order)).status).toBe("confirmed");
  });

  test("runs that keep failing become a case, and the next good one starts from the last good one", async () => {
    const world = await createWorld({ providers: [provider] });
    const order = await world.paidOrder();
    await world.pass(DAY);
    world.dropWebhooks();
    world.simulator.refund(referenceOf(order), 1500);
    world.simulator.faults.api = () => "error";
    await world.pass(42 * DAY, 7 * DAY);
    expect((await world.payments.reconciliations.list()).data[0]).toMatchObject({ status: "failed" });
    expect(await openKinds(world)).toEqual(["reconciliation_failing", "provider_failing"]);

    // A window that leaves a gap behind it must not count as having covered that gap.
    mend(world.simulator);
    await world.payments.reconcile({ from: inMs(world, -DAY) });
    expect((await world.get(order)).refundedMinor).toBe(0);
    await world.pass(4 * HOUR);
    expect((await world.get(order)).refundedMinor).toBe(1500);
    expect(await openKinds(world)).toEqual([]);
  });

  test("a payment of ours that the provider stops showing is one case, which closes when it shows again", async () => {
    const world = await byHand();
    for (const mended of ["by a recheck", "by the next run"]) {
      await world.pass(5 * DAY);
      const order = await world.paidOrder();
      world.simulator.faults.lagMs = HOUR;
      const from = inMs(world, -HOUR);
      expect((await world.payments.reconcile({ from, dryRun: true }))[0].counts.mismatched).toBe(1);
      expect(await openKinds(world)).toEqual([]);
      await world.payments.reconcile({ from });
      await world.payments.reconcile({ from });
      const mismatch = await theCase(world, "reconciliation_mismatch", order);
      expect((await choose(world, mismatch, "recheck")).status).toBe("open");
      expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 10_000 });

      mend(world.simulator);
      if (mended === "by a recheck") await choose(world, mismatch, "recheck");
      else await world.payments.reconcile({ from });
      expect(await openKinds(world)).toEqual([]);
    }
  });

  test("a fee that comes late is filled in once, by a later look or by reconciliation", async () => {
    const world = await byHand();
    for (const feeDelayMs of [30 * MINUTE, 20 * DAY]) {
      world.simulator.faults.feeDelayMs = feeDelayMs;
      const order = await world.paidOrder();
      world.dropWebhooks();
      await world.pass(MINUTE);
      expect((await world.get(order)).payments[0].feeMinor).toBeNull();
      await world.pass(feeDelayMs + HOUR, 8 * DAY);
      if (feeDelayMs > DAY) expect((await world.payments.reconcile())[0].counts.repaired).toBe(1);

      const booked = world.simulator.books().find(({ reference }) => reference === referenceOf(order));
      expect(await ledgerOf(world, order, "fee")).toEqual([`fees provider ${booked?.feeMinor}`]);
      mend(world.simulator);
    }
  });
});

function signal() {
  let resolve = () => {};
  const promise = new Promise<undefined>((done) => {
    resolve = () => done(undefined);
  });
  return { promise, resolve };
}

test("a run whose process died is marked as failed, also with no daily run, and a slow one is not", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const { simulator, payments } = world;
  await world.paidOrder();
  const statuses = async () => (await payments.reconciliations.list()).data.map(({ status }) => status);
  // To every other process, a run that hangs on its last list is one that has died.
  const hung = signal();
  const released = signal();
  simulator.faults.api = ({ path }) => {
    if (path === "/v1/balance_transactions") world.clock.advance(2 * HOUR);
    if (path !== "/v1/disputes") return undefined;
    hung.resolve();
    return released.promise;
  };
  const run = world.open().reconcile();
  await hung.promise;
  await world.pass(30 * MINUTE);
  expect(await statuses()).toEqual(["running"]);
  await world.pass(31 * MINUTE);
  expect(await statuses()).toEqual(["failed"]);
  expect(await world.sql("select from paidonce.reconciliation_seen")).toEqual([]);
  released.resolve();
  await run;
  expect(await statuses()).toEqual(["succeeded"]);
});
