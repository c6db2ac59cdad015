import { expect, test } from "vitest";
import { HOUR, isoTime } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { createMailWorld } from "../../flows/mail/support.ts";
import { createDatabase } from "../../support/database.ts";
import { createWorld } from "../../support/world.ts";
import { openKinds, otherMerchant, release, run, sell } from "./support.ts";

const TEST_KEY = "has a test key, but this is a live shop's database";

test("a live shop refuses a test key in place of a live one, and takes one beside it", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const cards = (await otherMerchant(world, "stripe", "live")).adapter;
  const naira = (await otherMerchant(world, "paystack", "live")).adapter;
  const { stripe } = world.accounts;
  await release(world, { accounts: { cards, naira } }).start({ workers: false });
  const sale = { key: "sale", amountMinor: 100, currency: "USD" };

  for (const accounts of [{ cards: stripe }, { renamed: stripe }, { cards: stripe, naira }])
    await expect(release(world, { accounts }).orders.create(sale)).rejects.toThrow(TEST_KEY);
  expect((await release(world, { accounts: { cards, trial: stripe } }).orders.create(sale)).mode).toBe("live");
  const doctor = await installation([world.simulator], world.database).run("doctor");
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining(TEST_KEY) });
});

test("a shop that has taken only bank transfers is live too", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const database = await createDatabase({ migrated: true });
  const shop = release(world, { database, accounts: {} });
  const { id } = await shop.orders.create({ key: "sale", amountMinor: 100, currency: "USD" });
  await shop.payments.record(id, { method: "bank_transfer", amountMinor: 100, reference: "line 1" });
  await expect(release(world, { database }).start()).rejects.toThrow(TEST_KEY);
});

test("a staging copy takes test keys after one step, and can reach no real money or buyer", async () => {
  const { world, email, take } = await createMailWorld();
  const { simulator, adapter } = await otherMerchant(world, "stripe", "live");
  const live = { accounts: { cards: adapter } };
  const shop = release(world, live);
  await sell(shop, simulator, "cards");
  const basket = { amountMinor: 100, currency: "USD", expiresAt: isoTime(world.clock.now() + HOUR) };
  await shop.attempts.create((await shop.orders.create({ key: "basket", ...basket })).id);

  const cli = installation([], world.database);
  const [{ name }] = await world.sql<{ name: string }>("select current_database() as name");
  expect(await cli.run("staging", "another")).toMatchObject({ code: 1, stderr: expect.stringContaining(name) });
  expect(await cli.json("staging", name)).toEqual({ stage: "staging" });

  await expect(release(world, live).start()).rejects.toThrow("this database is a staging copy");
  const staging = world.open({ email });
  await run(world, [staging]);
  expect([take(), await openKinds(world)]).toEqual([[], []]);
  expect(await sell(staging, world.simulator, "stripe")).toMatchObject({ mode: "test", status: "confirmed" });
  await staging.runOnce();
  expect(take()).toHaveLength(1);

  expect(await cli.json("staging", name, "--undo")).toEqual({ stage: "live" });
  await expect(release(world).start()).rejects.toThrow(TEST_KEY);
});

test("a test-key process that is running when the shop goes live stops working", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const [worker] = await world.payments.workers();
  const { order } = await world.checkout();
  await world.simulator.webhooks.deliverDue();
  const live = release(world, { accounts: { cards: (await otherMerchant(world, "stripe", "live")).adapter } });
  await live.start({ workers: false });
  world.clock.advance(2000);
  expect(await worker.runOnce()).toBe(0);
  await expect(world.order()).rejects.toThrow(TEST_KEY);
  await expect(world.payments.runOnce()).rejects.toThrow(TEST_KEY);
  expect((await fetch(`${world.url}/healthz`)).ok).toBe(false);
  expect((await live.orders.get(order.id)).status).toBe("pending");
});

test("a live-key process that is running stops while its database is marked as staging", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { simulator, adapter } = await otherMerchant(world, "stripe", "live");
  const shop = release(world, { accounts: { cards: adapter } });
  const { payments } = await sell(shop, simulator, "cards");
  const refund = () => shop.refunds.create({ key: "refund", paymentId: payments[0].id });
  const cli = installation([], world.database);
  const [{ name }] = await world.sql<{ name: string }>("select current_database() as name");
  await cli.json("staging", name);
  world.clock.advance(2000);
  await expect(refund()).rejects.toThrow("this database is a staging copy");
  expect(simulator.books()).toMatchObject([{ refunds: [] }]);
  await cli.json("staging", name, "--undo");
  world.clock.advance(2000);
  expect((await refund()).status).toBe("succeeded");
});
