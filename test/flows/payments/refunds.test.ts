import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import {
  BOTH,
  choose,
  ledgerOf,
  moneyCalls,
  openKinds,
  referenceOf,
  refund,
  refundsAtProvider,
  SHIPPED,
  theCase,
} from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

describe.each(BOTH)("refunds and disputes on %s", (provider) => {
  const newWorld = () => createWorld({ providers: [provider], reconcileDaily: false });

  test("a key names one refund, and parts add up to a refunded order", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    const [first, again] = await Promise.all([refund(world, order, 3000, "a"), refund(world, order, 3000, "a")]);
    expect(again.id).toBe(first.id);
    await expect(refund(world, order, 3001, "a")).rejects.toMatchObject({ code: "key_reused" });
    await expect(refund(world, await world.paidOrder(), 3000, "a")).rejects.toMatchObject({ code: "key_reused" });
    expect(await world.get(order)).toMatchObject({ status: "confirmed", refundedMinor: 3000 });

    expect((await refund(world, order, undefined, "rest")).amountMinor).toBe(7000);
    await world.settle();
    expect(world.heardOf(order)).toEqual([...SHIPPED, "refund.succeeded", "refund.succeeded", "order.refunded"]);
    expect(refundsAtProvider(world, order).map(({ amountMinor }) => amountMinor)).toEqual([3000, 7000]);
  });

  test("of two refunds at once that don't both fit, one is refused before the provider is called", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    const ask = { paymentId: order.payments[0].id, amountMinor: 6000 };
    const results = await Promise.allSettled([
      world.payments.refunds.create({ ...ask, key: "one" }),
      world.open().refunds.create({ ...ask, key: "two" }),
    ]);
    expect(results.filter(({ status }) => status === "rejected")).toMatchObject([
      { reason: { code: "refund_exceeds_balance" } },
    ]);
    expect(moneyCalls(world.simulator)).toBe(1);
  });

  test("a full refund delivered before its payment records both, and ships nothing", async () => {
    const world = await newWorld();
    world.simulator.faults.webhook = ({ type }) => ({ copies: 1, delayMs: type.includes("refund") ? 0 : 30_000 });
    const { order, result } = await world.checkout();
    world.simulator.refund(String(result?.paymentReference), 10_000);
    await world.settle();
    expect(await world.get(order)).toMatchObject({ status: "refunded", paidMinor: 10_000, refundedMinor: 10_000 });
    await world.pass(MINUTE);
    expect(world.heardOf(order)).toEqual(["refund.succeeded", "order.refunded"]);
    expect(await openKinds(world)).toEqual([]);
  });

  test("a refund's webhook that overtakes the provider's answer makes no second refund", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    let seenEarly = 0;
    const slowToHear = world.open({
      async network(request) {
        const response = await world.send(request);
        if (request.method === "POST") {
          await world.settle();
          seenEarly = (await world.get(order)).refundedMinor;
        }
        return response;
      },
    });
    await slowToHear.refunds.create({ key: "part", paymentId: order.payments[0].id, amountMinor: 2500 });
    await world.pass(2 * MINUTE);

    expect(seenEarly).toBe(2500);
    expect((await world.get(order)).refunds).toMatchObject([{ origin: "requested", status: "succeeded" }]);
    expect(await ledgerOf(world, order, "refund")).toEqual(["refunds provider 2500"]);
    expect(world.heardOf(order)).toEqual([...SHIPPED, "refund.succeeded"]);
  });

  test("a refund that fails after succeeding is reversed in the books and owed again, with or without a webhook", async () => {
    const world = await newWorld();
    for (const announced of [true, false]) {
      const order = await world.paidOrder();
      await refund(world, order, 4000);
      await world.pass(20 * DAY, 10 * DAY);
      if (!announced) world.dropWebhooks();
      world.simulator.settleRefund(refundsAtProvider(world, order)[0].reference, "failed");
      await world.pass(announced ? 1 : 7 * DAY);

      expect(await world.get(order)).toMatchObject({ refundedMinor: 0, payments: [{ refundableMinor: 10_000 }] });
      expect(await ledgerOf(world, order, "refund")).toEqual(["refunds provider 4000", "provider refunds 4000"]);
      expect(world.heardOf(order).slice(2)).toEqual(["refund.succeeded", "refund.failed", "case.opened"]);
      expect((await choose(world, await theCase(world, "refund_failed"), "refund")).status).toBe("resolved");
      await world.pass(MINUTE);
      expect((await world.get(order)).refundedMinor).toBe(4000);
    }
  });

  test("a refund made in the provider's dashboard is adopted, and the shop is told", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    const providerReference = world.simulator.refund(referenceOf(order), 1500);
    await world.settle();
    expect((await world.get(order)).refunds).toMatchObject([{ origin: "provider", providerReference }]);
    expect(world.heardOf(order)).toEqual([...SHIPPED, "refund.succeeded"]);

    // One that we have not heard of is seen before ours is sent.
    world.dropWebhooks();
    world.simulator.refund(referenceOf(order), 5000);
    expect(await refund(world, order, 8500)).toMatchObject({ status: "failed" });
    expect(moneyCalls(world.simulator)).toBe(0);
  });

  test("a pending refund keeps its sum reserved, is followed with no webhook, and is a case after three weeks", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    world.dropWebhooks();
    world.simulator.faults.slowRefunds = true;
    expect((await refund(world, order, 9000)).status).toBe("pending");
    await expect(refund(world, order, 1001, "more")).rejects.toMatchObject({ code: "refund_exceeds_balance" });
    await world.pass(22 * DAY, 11 * DAY);
    expect(await ledgerOf(world, order, "refund")).toEqual([]);

    const overdue = await theCase(world, "refund_overdue");
    world.simulator.settleRefund(refundsAtProvider(world, order)[0].reference, "succeeded");
    expect((await choose(world, overdue, "recheck")).status).toBe("resolved");
    expect((await world.get(order)).refundedMinor).toBe(9000);
  });

  test("a disputed sum can't be refunded while the dispute is open or lost, and can once it is won", async () => {
    const world = await newWorld();
    const [won, lost] = [await world.paidOrder(), await world.paidOrder()];
    const [first, second] = [won, lost].map((order) => String(world.simulator.dispute(referenceOf(order))));
    await world.settle();
    const disputed = { code: "payment_disputed", message: expect.stringContaining("pay the buyer twice") };
    await expect(refund(world, won, 100)).rejects.toMatchObject(disputed);
    const [{ respondBy }] = (await world.get(won)).disputes;
    expect(Date.parse(String(respondBy))).toBeGreaterThan(world.clock.now());
    expect((await theCase(world, "dispute_open", won)).summary).toContain(respondBy);

    world.simulator.settleDispute(first, "won");
    await world.settle();
    world.dropWebhooks();
    world.simulator.settleDispute(second, "lost");
    await world.pass(2 * HOUR);

    expect(await openKinds(world)).toEqual([]);
    expect(world.heardOf(won).slice(2)).toEqual(["dispute.opened", "case.opened", "dispute.won"]);
    expect(world.heardOf(lost).slice(2)).toEqual(["dispute.opened", "case.opened", "dispute.lost"]);
    expect(await world.get(lost)).toMatchObject({ disputedMinor: 10_000, refunds: [] });
    expect(await ledgerOf(world, lost, "dispute")).toEqual(["disputes provider 10000"]);
    // Only Stripe takes the money when a dispute opens.
    const roundTrip = provider === "stripe" ? ["disputes provider 10000", "provider disputes 10000"] : [];
    expect(await ledgerOf(world, won, "dispute")).toEqual(roundTrip);
    const fees = (await ledgerOf(world, lost, "fee")).reduce((sum, line) => sum + Number(line.split(" ")[2]), 0);
    expect(fees).toBe(world.simulator.books().find(({ reference }) => reference === referenceOf(lost))?.feeMinor);

    await expect(refund(world, lost, 100)).rejects.toMatchObject(disputed);
    await refund(world, won, 100);
    expect(refundsAtProvider(world, won)).toHaveLength(1);
  });

  test("a dispute that we have not heard of still stops a refund from being sent", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    world.dropWebhooks();
    world.simulator.dispute(referenceOf(order));
    expect(await refund(world, order)).toMatchObject({
      status: "failed",
      failureReason: expect.stringContaining("disputed"),
    });
    expect(moneyCalls(world.simulator)).toBe(0);
  });
});

test("a refund that an operator wrote down as done, and that the provider later finishes, leaves no notice out", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const order = await world.paidOrder();
  world.simulator.faults.slowRefunds = true;
  await refund(world, order, 1000);
  await world.pass(22 * DAY);
  await choose(world, await theCase(world, "refund_overdue"), "record_succeeded");
  await world.pass(DAY, 6 * HOUR);
  expect((await world.get(order)).refunds).toMatchObject([{ status: "pending" }]);

  world.simulator.settleRefund(refundsAtProvider(world, order)[0].reference, "succeeded");
  await world.settle();
  expect(world.heard.map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4, 5]);
  expect(world.heard.at(-1)).toMatchObject({ type: "refund.succeeded", order: { refundedMinor: 1000 } });
});
