import { expect, test } from "vitest";
import { createWorld } from "../../support/world.ts";
import { openKinds, release, run, sell } from "./support.ts";

const newWorld = (confirm?) => createWorld({ providers: ["stripe"], reconcileDaily: false, confirm });
const soldOut = () => ({ refuse: "sold out" });

test("a check that one process has is run on orders that others made, before and after it came", async () => {
  const world = await newWorld();
  const { order } = await world.checkout();
  const worker = world.open({ confirm: soldOut });
  await worker.start({ workers: false });
  const orders = [order, (await world.checkout()).order, await world.order({ amountMinor: 0 })];
  await run(world, [world.payments, worker], 0);
  for (const each of orders) expect((await world.get(each)).status).toBe("paid");
  expect(world.heard.filter(({ type }) => type === "order.confirmed")).toEqual([]);
});

test("with the check left out, each paid order waits with a case, until the check is back", async () => {
  const world = await newWorld(() => true);
  const next = world.open({ confirm: undefined });
  const { order: before } = await world.checkout();
  await run(world, [next]);
  const { order: after } = await world.checkout();
  await run(world, [next], 0);
  expect(await openKinds(world)).toEqual(["confirmation_waiting", "confirmation_waiting"]);
  await world.settle();
  for (const order of [before, after]) expect(world.heardOf(order)).toContain("order.confirmed");
  expect(await openKinds(world)).toEqual([]);
});

test("`automatic` drops the check once no process runs it, and what it refused stays refused", async () => {
  const world = await newWorld(soldOut);
  const next = world.open({ confirm: "automatic" });
  const { order: refused } = await world.checkout();
  await run(world, [next, world.payments]);
  const { order: waiting } = await world.checkout();
  await run(world, [next]);
  await next.orders.refresh(refused.id);
  expect([(await world.get(refused)).status, (await world.get(waiting)).status]).toEqual(["paid", "confirmed"]);
  expect(await openKinds(world)).toEqual(["confirmation_refused"]);
});

test("`manual` holds an order that was made before it was set", async () => {
  const world = await newWorld();
  const { order } = await world.checkout();
  const next = release(world, { confirm: "manual" });
  await next.start({ workers: false });
  await run(world, [world.payments, next]);
  expect([(await world.get(order)).status, await openKinds(world)]).toEqual(["paid", []]);
});

test.each([
  ["automatic", "automatic"],
  ["a check", () => true],
])("from `manual` to %s, an order that a person kept back is not shipped unasked", async (_name, confirm) => {
  const world = await newWorld("manual");
  const kept = await world.paidOrder();
  await world.pass(120_000);
  const next = world.open({ confirm: confirm as never });
  await run(world, [next], 2);
  const { order: fresh } = await world.checkout();
  await run(world, [next]);
  expect([(await world.get(kept)).status, (await world.get(fresh)).status]).toEqual(["paid", "confirmed"]);
  const [found, ...more] = await world.openCases();
  expect([found.orderId, more]).toEqual([kept.id, []]);
  await next.cases.resolve(found.id, { remedy: "accept" });
  expect((await world.get(kept)).status).toBe("confirmed");
});

test.each([
  ["manual", "automatic", []],
  ["manual", undefined, []],
  [() => true, "automatic", ["confirmation_waiting"]],
])("%s, on a silent process with no workers, holds against workers that have %s", async (confirm, theirs, cases) => {
  const world = await newWorld();
  const [web, worker] = [confirm, theirs].map((each) => world.open({ confirm: each as never }));
  const { id } = await web.orders.create({ key: "sale", amountMinor: 100, currency: "USD" });
  const attempt = await web.attempts.create(id);
  await run(world, [worker], 12);
  world.simulator.pay(attempt.id);
  await run(world, [worker], 1);
  expect([(await worker.orders.get(id)).status, await openKinds(world)]).toEqual(["paid", cases]);
});

test("a process with no workers holds `manual` until orders are made without it", async () => {
  const world = await newWorld();
  const [web, next] = (["manual", "automatic"] as const).map((confirm) => world.open({ confirm }));
  await web.start({ workers: false });
  await run(world, [next]);
  const kept = await sell(web, world.simulator, "stripe");
  await run(world, [next]);
  const fresh = await sell(next, world.simulator, "stripe");
  await run(world, [next]);
  expect([(await world.get(kept)).status, (await world.get(fresh)).status]).toEqual(["paid", "confirmed"]);
  expect(await openKinds(world)).toEqual(["confirmation_refused"]);
});
