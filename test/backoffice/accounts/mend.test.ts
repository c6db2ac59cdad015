import { expect, test } from "vitest";
import { HOUR, isoTime } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { createWorld } from "../../support/world.ts";
import { openKinds, otherMerchant, release, run, secondKey, sell } from "./support.ts";

/** What 0.1.0 stored when it took a second merchant's key for the first one's. */
const MERGE = `
  with second as (delete from paidonce.accounts where name = 'second' returning id, fingerprints),
  duty as (delete from paidonce.duties where id = 'account:' || (select id from second))
  update paidonce.accounts set fingerprints = fingerprints || (select fingerprints from second) where name <> 'second'`;

test("mend parts two merchants that were taken for one, and each refund then goes to its own", async () => {
  const world = await createWorld({ providers: ["paystack"], reconcileDaily: false });
  const { simulator, adapter } = await otherMerchant(world, "paystack");
  await release(world, { accounts: { second: adapter } }).start({ workers: false });
  await world.sql(MERGE);
  const firsts = [await world.paidOrder(), await world.paidOrder(), await world.paidOrder()];
  world.dropWebhooks();
  const { order: lost } = await world.checkout({ expiresAt: isoTime(world.clock.now() + HOUR) });

  const wrong = world.open({ accounts: { second: adapter } });
  world.clock.advance(2 * HOUR);
  const second = await sell(wrong, simulator, "second");
  await run(world, [wrong], 1);
  expect((await world.get(lost)).status).toBe("cancelled");
  const accounts = { first: world.accounts.paystack, second: adapter };
  await expect(release(world, { accounts }).start()).rejects.toThrow("paidonce mend");

  // The command runs on the real clock, by which the turns that were taken are in the future.
  await world.sql("delete from paidonce.rate_limits");
  const settings = { first: world.simulator.settings, second: simulator.settings };
  const cli = installation([], world.database, { accounts: settings });
  expect(await cli.json("mend", "first")).toEqual({ split: false, moved: 0, bookedTwice: [] });
  expect(await cli.json("mend", "second")).toEqual({ split: true, moved: 1, bookedTwice: [] });
  expect(await cli.json("mend", "second")).toEqual({ split: false, moved: 0, bookedTwice: [] });

  const both = world.open({ accounts });
  for (const { id, payments } of [firsts[0], second])
    await both.refunds.create({ key: id, paymentId: payments[0].id, amountMinor: 4000 });
  await run(world, [both], 2);
  expect((await both.reconcile()).map(({ counts }) => counts.mismatched)).toEqual([0, 0]);
  const refunds = (at) => at.books().flatMap(({ refunds }) => refunds.map(({ amountMinor }) => amountMinor));
  expect([refunds(world.simulator), refunds(simulator)]).toEqual([[4000], [4000]]);
  expect((await both.orders.get(second.id)).payments).toMatchObject([{ id: second.payments[0].id, account: "second" }]);
  expect((await both.orders.get(lost.id)).paidMinor).toBe(10_000);
  expect(await openKinds(world)).toEqual(["paid_after_cancel"]);
});

test("mend gives one merchant's two accounts to the key that stays", async () => {
  const world = await createWorld({ providers: ["paystack"], reconcileDaily: false });
  const { paystack } = world.accounts;
  const twice = release(world, { accounts: { paystack, second: { ...paystack, secrets: ["a second key"] } } });
  const order = await sell(twice, world.simulator, "second");
  // A key whose account had no history would join the other at its next start.
  await twice.attempts.create((await world.order()).id, { account: "paystack" });
  await twice.reconcile();
  expect(await openKinds(world)).toEqual(["account_listed_twice"]);

  const cli = installation([world.simulator], world.database);
  expect(await cli.json("mend", "paystack")).toEqual({ split: false, moved: 1, bookedTwice: [] });
  await world.payments.refunds.create({ key: "all", paymentId: order.payments[0].id, amountMinor: 10_000 });
  await run(world, [world.payments]);
  expect(world.simulator.books()).toMatchObject([{ refunds: [{ amountMinor: 10_000 }] }]);
  expect(await openKinds(world)).toEqual([]);
});

test("a payment that was booked on both accounts is named by mend, and its copy can't be refunded", async () => {
  const world = await createWorld({ providers: ["paystack"], reconcileDaily: false });
  const { paystack } = world.accounts;
  // Taking it for another checkout books the copy, as 0.1.0 did.
  const lookUp = async (query, io) => ({ ...(await paystack.lookUp(query, io)), checkoutId: "another" });
  const twice = release(world, {
    accounts: { paystack: { ...paystack, lookUp }, second: await secondKey(world.simulator) },
  });
  const order = await sell(twice, world.simulator, "second");
  await twice.reconcile();
  const [copy] = await world.openCases();
  for (const remedy of ["refund", "assign"] as const)
    await expect(twice.cases.resolve(copy.id, { remedy, orderId: order.id })).rejects.toThrow(`payment of ${order.id}`);
  const direct = twice.refunds.create({ key: "copy", paymentId: copy.paymentId });
  await expect(direct).rejects.toThrow(`payment of ${order.id}`);
  expect(world.simulator.books()).toMatchObject([{ refunds: [] }]);
  const mended = await installation([world.simulator], world.database).run("mend", "paystack");
  expect(mended).toMatchObject({ code: 1, stdout: expect.stringContaining(order.id) });
});
