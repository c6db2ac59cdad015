import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/platform/time.ts";
import { BOTH, choose, hurried, inMs, mend, openKinds, SHIPPED, theCase } from "../../support/money.ts";
import { adapterFor, createWorld } from "../../support/world.ts";

describe.each(BOTH)("the sweeper on %s", (provider) => {
  const quietWorld = async (options = {}) => {
    const world = await createWorld({ providers: [provider], reconcileDaily: false, ...options });
    world.dropWebhooks();
    return world;
  };

  test("with every webhook dropped, a payment made in the first quarter hour is found within two minutes", async () => {
    const world = await quietWorld();
    const baskets = [];
    for (const payAtStep of [0, 3, 10, 21, 30]) {
      const order = await world.order();
      baskets.push({ order, attempt: await world.attempt(order), payAtStep, paidAt: 0 });
    }
    for (let step = 0; step <= 34; step++) {
      for (const basket of baskets.filter(({ payAtStep }) => payAtStep === step)) {
        world.simulator.pay(basket.attempt.id);
        basket.paidAt = world.clock.now();
      }
      await world.pass(30 * SECOND);
    }
    for (const { order, paidAt } of baskets) {
      expect(Date.parse(String((await world.get(order)).paidAt)) - paidAt).toBeLessThanOrEqual(2 * MINUTE);
      expect(world.heardOf(order)).toEqual(SHIPPED);
    }
    expect((await world.payments.events.list()).data).toEqual([]);
  });

  test("an open checkout is asked about every half hour at least, and a dead one stops costing calls", async () => {
    const world = await quietWorld({ checkoutMinutes: 5 * 60 });
    const order = await world.order();
    await world.attempt(order);
    const { calls } = world.simulator;
    for (let halfHours = 0; halfHours < 9; halfHours++) {
      const before = calls.length;
      await world.pass(30 * MINUTE);
      expect(calls.length).toBeGreaterThan(before);
    }
    await world.pass(31 * MINUTE);
    expect((await world.get(order)).attempts[0].status).toBe("abandoned");

    await world.pass(4 * DAY, DAY);
    const spent = calls.length;
    await world.pass(60 * DAY, 20 * DAY);
    expect(calls.length).toBe(spent);
    expect((await world.get(order)).status).toBe("pending");
  });

  test.each([
    ["two and a half hours", 2.5 * HOUR],
    ["seven days", 7 * DAY],
  ])("nothing is lost when we are down for %s, or the provider is", async (_, outageMs) => {
    const world = await quietWorld();
    for (const down of ["we", "provider"]) {
      const paid = await world.checkout({ expiresAt: inMs(world, HOUR) });
      const unpaid = await world.order({ expiresAt: inMs(world, HOUR) });
      await world.attempt(unpaid);

      if (down === "we") world.clock.advance(outageMs);
      else {
        world.simulator.faults.api = () => "unreachable";
        await world.pass(outageMs, outageMs / 5);
        expect([...world.heardOf(paid.order), ...world.heardOf(unpaid)]).toEqual([]);
        world.simulator.faults.api = () => undefined;
      }
      await world.pass(10 * MINUTE);

      expect(world.heardOf(paid.order)).toEqual(SHIPPED);
      expect(world.heardOf(unpaid)).toEqual(["order.cancelled"]);
      expect(await world.get(unpaid)).toMatchObject({ cancelReason: "expired", attempts: [{ status: "abandoned" }] });
    }
  });

  test("a webhook that comes while the provider's API is down waits for it, and fails nothing", async () => {
    const world = await createWorld({ providers: [provider], reconcileDaily: false });
    const { order } = await world.checkout();
    world.simulator.faults.api = () => "error";
    await world.pass(2.5 * HOUR, 30 * MINUTE);
    expect((await world.get(order)).status).toBe("pending");
    mend(world.simulator);
    await world.pass(10 * MINUTE);
    expect(world.heardOf(order)).toEqual(SHIPPED);
    expect(new Set((await world.payments.events.list()).data.map(({ status }) => status))).toEqual(new Set(["ok"]));
    // The outage's case closes at the next health check.
    await world.pass(MINUTE);
    expect(await openKinds(world)).toEqual([]);
  });

  test("slow money neither expires nor invites a second payment, and is followed until it settles", async () => {
    const world = await quietWorld();
    const slow = () => world.checkout({ expiresAt: inMs(world, HOUR) }, { outcome: "slow" });
    const [clears, bounces] = [await slow(), await slow()];
    await world.pass(2 * MINUTE);
    await expect(world.attempt(clears.order)).rejects.toMatchObject({ code: "payment_processing" });

    await world.pass(30 * DAY, 10 * DAY);
    expect(await world.get(clears.order)).toMatchObject({ status: "pending", attempts: [{ status: "processing" }] });
    const overdue = await theCase(world, "processing_overdue", clears.order);
    expect((await choose(world, overdue, "recheck")).status).toBe("open");

    world.simulator.clear(clears.attempt.id, "succeeded");
    world.simulator.clear(bounces.attempt.id, "failed");
    await world.pass(6 * HOUR);
    expect(world.heardOf(clears.order)).toEqual(["case.opened", ...SHIPPED]);
    expect(world.heardOf(bounces.order)).toEqual(["case.opened", "order.cancelled"]);
    expect(await openKinds(world)).toEqual([]);
  });

  test("a sweep does what is due, a sweep of all looks now, and neither takes another checkout's money", async () => {
    const world = await quietWorld();
    const { order } = await world.checkout();
    const unpaid = await world.order();
    await world.attempt(unpaid);
    world.simulator.payElsewhere({ amountMinor: unpaid.amountMinor, currency: unpaid.currency });

    await world.payments.sweep();
    expect(world.heardOf(order)).toEqual([]);
    await world.payments.sweep({ all: true });
    expect(world.heardOf(order)).toEqual(SHIPPED);
    expect(await world.get(unpaid)).toMatchObject({ status: "pending", paidMinor: 0 });
  });
});

test("an order that nobody tried to pay expires on time, with no call to a provider", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const order = await world.order({ expiresAt: inMs(world, HOUR) });
  const calls = world.simulator.calls.length;
  await world.pass(59 * MINUTE);
  expect(world.heardOf(order)).toEqual([]);
  await world.pass(MINUTE);
  expect(world.heardOf(order)).toEqual(["order.cancelled"]);
  expect(world.simulator.calls.length).toBe(calls);
});

test("a checkout that can't be closed stays watched, so money paid on it days later is found", async () => {
  const world = await createWorld({ providers: ["paystack"], reconcileDaily: false });
  world.dropWebhooks();
  const [kept, expired] = [await world.order(), await world.order({ expiresAt: inMs(world, HOUR) })];
  const attempts = [await world.attempt(kept), await world.attempt(expired)];
  await world.pass(HOUR);
  await world.pass(2 * DAY, DAY);
  for (const { id } of attempts) world.simulator.pay(id);
  await world.pass(DAY);
  expect(world.heardOf(kept)).toEqual(SHIPPED);
  expect(await world.get(expired)).toMatchObject({ status: "cancelled", paidMinor: 10_000 });
  expect(await openKinds(world, expired)).toEqual(["paid_after_cancel"]);
});

test("answers that can't be bound to what was asked about are not trusted, and don't keep the sweeper asking", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  world.simulator.faults.feeDelayMs = DAY;
  await world.paidOrder();
  world.dropWebhooks();
  const checkouts = await Promise.all(Array.from({ length: 12 }, () => world.checkout()));
  const misled = world.open({
    // A limit this low makes a backlog worth reading from the provider's list.
    accounts: { stripe: await adapterFor(world.simulator, { requestsPerSecond: 20 }) },
    async network(request) {
      const response = await world.send(request);
      return { ...response, body: response.body.replaceAll(/"livemode": ?false/g, '"livemode":true') };
    },
  });
  const sweepers = (await misled.workers()).filter(({ name }) => /^(attempts|payments):/.test(name));
  const sweep = () => hurried(world.clock, Promise.all(sweepers.map((worker) => worker.runOnce())), 10);

  world.clock.advance(MINUTE);
  expect([await sweep(), await sweep()]).toEqual([
    [12, 0],
    [0, 0],
  ]);
  world.clock.advance(HOUR);
  expect([await sweep(), await sweep()]).toEqual([
    [12, 1],
    [0, 0],
  ]);
  expect(await world.get(checkouts[0].order)).toMatchObject({ paidMinor: 0, attempts: [{ status: "abandoned" }] });
});
