import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import {
  BOTH,
  choose,
  failNext,
  goDarkAfter,
  mend,
  moneyCalls,
  openKinds,
  referenceOf,
  refundsAtProvider,
  theCase,
} from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

async function open(provider) {
  const world = await createWorld({ providers: [provider], reconcileDaily: false });
  const order = await world.paidOrder();
  let keys = 0;
  const refund = async (amountMinor, more = {}) => {
    const { id } = await world.payments.refunds.create({
      key: `r${++keys}`,
      paymentId: order.payments[0].id,
      amountMinor,
      ...more,
    });
    await world.pass(HOUR, 30 * MINUTE);
    return world.payments.refunds.get(id);
  };
  const bounce = async ({ id, providerReference }) => {
    world.simulator.settleRefund(providerReference, "failed");
    await world.pass(4 * HOUR, 2 * HOUR);
    return world.payments.refunds.get(id);
  };
  const backMinor = () =>
    refundsAtProvider(world, order).reduce((sum, each) => sum + (each.status === "failed" ? 0 : each.amountMinor), 0);
  return { world, order, refund, bounce, backMinor };
}

describe.each(BOTH)("a failed refund on %s", (provider) => {
  test("is owed although a refund for something else was made before it bounced", async () => {
    const { world, refund, bounce, backMinor } = await open(provider);
    const first = await refund(3000);
    await refund(3000);
    expect(await bounce(first)).toMatchObject({ status: "failed", owedMinor: 3000 });
    await choose(world, await theCase(world, "refund_failed"), "refund");
    expect(backMinor()).toBe(6000);
    expect(await openKinds(world)).toEqual([]);
    expect((await world.payments.refunds.list()).data[0]).toMatchObject({ replaces: first.id });
  });

  test.each([
    ["names it", (id) => ({ replaces: id }), { owedMinor: 2000, certainMinor: 2000 }, 5000],
    ["doesn't say", () => ({}), { owedMinor: 5000, certainMinor: 2000 }, 5000],
    ["is for something else", () => ({ replaces: null }), { owedMinor: 5000, certainMinor: 5000 }, 8000],
  ])("of 50.00 is followed by one of 30.00 that %s", async (_, purpose, evidence, total) => {
    const { world, refund, bounce, backMinor } = await open(provider);
    const failed = await bounce(await refund(5000));
    await refund(3000, purpose(failed.id));
    const found = await theCase(world, "refund_failed");
    expect(found.evidence).toMatchObject(evidence);
    await choose(world, found, "refund");
    expect(backMinor()).toBe(total);
    expect(await openKinds(world)).toEqual([]);
  });
});

test("a dashboard refund after a failure is left to a person, who can still say that it was for something else", async () => {
  const { world, order, refund, bounce, backMinor } = await open("stripe");
  const failed = await bounce(await refund(3000));
  world.dropWebhooks();
  world.simulator.refund(referenceOf(order), 3000);
  const found = await theCase(world, "refund_failed");
  await expect(choose(world, found, "refund")).rejects.toThrow(/As much has gone back since/);
  expect(backMinor()).toBe(3000);
  await expect(refund(3001, { replaces: failed.id })).rejects.toMatchObject({ code: "refund_exceeds_balance" });
  await refund(3000, { replaces: failed.id });
  expect(backMinor()).toBe(6000);
  expect(await openKinds(world)).toEqual([]);
});

test("a replacement that fails takes the debt over, and only a failed refund can be replaced", async () => {
  const { world, refund, bounce } = await open("stripe");
  const first = await refund(3000);
  await expect(refund(3000, { replaces: first.id })).rejects.toMatchObject({ code: "transition_refused" });
  await bounce(first);
  const second = await bounce(await refund(3000, { replaces: first.id }));
  expect((await theCase(world, "refund_failed")).evidence).toMatchObject({ refundId: second.id, owedMinor: 3000 });
  expect((await world.payments.refunds.get(first.id)).owedMinor).toBe(0);
});

test("a dispute that comes between two sends of a refund stops the second", async () => {
  const { world, order } = await open("razorpay");
  failNext(world.simulator, "money", "error");
  await world.payments.refunds.create({ key: "r", paymentId: order.payments[0].id, amountMinor: 10_000 });
  world.simulator.dispute(referenceOf(order));
  await world.pass(3 * HOUR, 20 * MINUTE);
  expect(moneyCalls(world.simulator)).toBe(1);
  expect(refundsAtProvider(world, order)).toEqual([]);
  expect((await openKinds(world)).sort()).toEqual(["dispute_open", "operation_unknown", "over_refunded"]);
});

test.each(["paystack", "payfast"])(
  "a refund that was written off, replaced, and then shows at %s opens a case",
  async (provider) => {
    const { world, order, backMinor } = await open(provider);
    const { simulator, payments } = world;
    world.dropWebhooks();
    await world.pass(DAY);
    goDarkAfter(simulator, "lost_reply");
    await payments.refunds.create({ key: "r", paymentId: order.payments[0].id, amountMinor: 3000 });
    await world.pass(10 * MINUTE, 2 * MINUTE);
    mend(simulator);
    world.dropWebhooks();
    simulator.faults.lagMs = HOUR;
    await choose(world, await theCase(world, "operation_unknown"), "record_failed");
    await choose(world, await theCase(world, "refund_failed"), "refund");
    simulator.faults.lagMs = 0;
    await world.pass(DAY, 3 * HOUR);
    expect(backMinor()).toBe(6000);
    expect((await theCase(world, "refunded_twice")).evidence).toMatchObject({ extraMinor: 3000 });
  },
);

test("a sum that is undefined is refused, and only one that is left out means all", async () => {
  const { world, order, refund } = await open("stripe");
  await expect(refund(undefined)).rejects.toMatchObject({ code: "invalid_request" });
  await expect(world.payments.orders.capture(order.id, { key: "c", amountMinor: undefined })).rejects.toMatchObject({
    code: "invalid_request",
  });
  expect(await world.payments.refunds.create({ key: "all", paymentId: order.payments[0].id })).toMatchObject({
    amountMinor: 10_000,
  });
});
