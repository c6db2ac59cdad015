import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";

test("a provider that is down has one case within minutes, which closes when it is back", async () => {
  const world = await createWorld({ providers: ["stripe", "paystack"] });
  const { order } = await world.checkout();
  world.simulator.faults.api = () => "error";
  await world.pass(4 * MINUTE, MINUTE);
  expect(await world.openCases()).toEqual([]);
  await world.pass(3 * MINUTE, MINUTE);
  expect(await world.openCases()).toMatchObject([{ kind: "provider_failing", account: "stripe" }]);
  await world.pass(4 * HOUR, HOUR);
  world.simulator.faults.api = () => undefined;
  await world.pass(7 * MINUTE, MINUTE);
  expect(await world.openCases()).toEqual([]);
  expect(world.heard.map(({ type }) => type)).toEqual(["case.opened", "order.paid", "order.confirmed"]);
  expect((await world.get(order)).status).toBe("confirmed");
});

test("one refused checkout is enough to find an outage, and a hiccup makes no case", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  for (const lasts of [false, true]) {
    world.simulator.faults.api = () => "error";
    await expect(world.attempt(await world.order())).rejects.toThrow("can't be used just now");
    if (!lasts) world.simulator.faults.api = () => undefined;
    await world.pass(6 * MINUTE, MINUTE);
    expect(world.heard).toHaveLength(lasts ? 1 : 0);
  }
  world.simulator.faults.api = () => undefined;
  await world.pass(3 * MINUTE, MINUTE);
  expect(await world.openCases()).toEqual([]);
});

test("an account tells when no worker attends to it", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  await world.settle();
  world.clock.advance(7 * MINUTE);
  expect((await world.payments.accounts.list())[0].unattendedSince).not.toBeNull();
  await world.settle();
  expect((await world.payments.accounts.list())[0].unattendedSince).toBeNull();
});

test("replaying failed events keeps to the filter, and tells what became of them", async () => {
  const world = await createWorld({ providers: ["stripe", "paystack"], reconcileDaily: false });
  const { simulator, payments } = world;
  const order = await world.paidOrder();
  await world.pass(2 * DAY);
  simulator.refund(order.payments[0].providerReference, 1500);
  simulator.faults.lagMs = DAY;
  await world.settle();
  await world.pass(2 * HOUR);
  const { length } = (await payments.events.list({ status: "failed" })).data;
  expect(length).toBeGreaterThan(0);
  const replay = (account) => payments.events.replayFailed({ account });
  expect(await replay("paystack")).toEqual({ replayed: 0, failed: 0, waiting: 0 });
  expect(await replay("stripe")).toEqual({ replayed: length, failed: length, waiting: 0 });
  simulator.faults.api = () => "error";
  expect(await replay("stripe")).toEqual({ replayed: length, failed: 0, waiting: length });
});
