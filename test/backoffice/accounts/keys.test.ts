import { describe, expect, test } from "vitest";
import { DAY, HOUR, isoTime, MINUTE } from "../../../src/platform/time.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { installation } from "../../cli/support.ts";
import { adapterFor, createWorld } from "../../support/world.ts";
import { openKinds, otherMerchant, release, run, secondKey, sell } from "./support.ts";

const NAIRA_SALE = { amountMinor: 10_000, currency: "NGN", customer: { email: "buyer@example.com" } };

const accountCount = async (world) => (await world.sql("select from paidonce.accounts")).length;

test.each(PROVIDER_NAMES)(
  "on %s a new key joins its merchant's account, and another merchant's never does",
  async (name) => {
    const world = await createWorld({ providers: [name] });
    const order = await world.paidOrder();
    await release(world, { accounts: { renamed: await secondKey(world.simulator) } }).start({ workers: false });
    expect(await accountCount(world)).toBe(1);

    const { adapter } = await otherMerchant(world, name);
    await release(world, { accounts: { renamed: adapter } }).start({ workers: false });
    expect(await accountCount(world)).toBe(2);
    const both = release(world, { accounts: { first: world.accounts[name], second: adapter } });
    expect((await both.orders.get(order.id)).attempts).toMatchObject([{ account: "first" }]);
  },
);

test("two merchants whose unpaid checkouts have the same number are not taken for one", async () => {
  const world = await createWorld({ providers: ["myfatoorah"] });
  const accounts = { first: world.accounts.myfatoorah, second: (await otherMerchant(world, "myfatoorah")).adapter };
  const both = release(world, { accounts });
  for (const account of ["first", "second"]) await both.attempts.create((await world.order()).id, { account });
  expect(await world.sql("select distinct checkout_id from paidonce.attempts")).toHaveLength(1);
  await release(world, { accounts }).start({ workers: false });
  expect(await accountCount(world)).toBe(2);
});

test("two merchants whose payments have the same number and sum are not taken for one", async () => {
  const world = await createWorld({ providers: ["myfatoorah"] });
  const other = await otherMerchant(world, "myfatoorah");
  const accounts = { first: world.accounts.myfatoorah, second: other.adapter };
  const both = release(world, { accounts });
  await sell(both, world.simulator, "first");
  await sell(both, other.simulator, "second");
  expect(await world.sql("select distinct reference, amount_minor from paidonce.payments")).toHaveLength(1);
  await release(world, { accounts }).start({ workers: false });
  expect(await accountCount(world)).toBe(2);
});

test("a restricted key that hides the merchant's id gets a saved card only if it is that merchant's", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const setup = await world.payments.customers.saveCard("ada", { key: "card", account: "stripe", currency: "USD" });
  world.simulator.pay(setup.id);
  await world.settle();
  const [card] = (await world.payments.customers.get("ada")).cards;
  const charge = async (adapter) => {
    const payments = release(world, { accounts: { stripe: { ...adapter, identify: async () => null } } });
    return payments.attempts.create((await world.order({ customer: { id: "ada" } })).id, {
      cardId: card.id,
      key: "charge",
    });
  };
  await expect(charge((await otherMerchant(world, "stripe")).adapter)).rejects.toThrow(
    `"stripe" now has another's key`,
  );
  expect((await charge(await secondKey(world.simulator))).status).toBe("succeeded");
});

test("two merchants whose settings name them may share a credential", async () => {
  const world = await createWorld({ providers: ["payfast"] });
  await world.paidOrder();
  const other = await adapterFor(world.simulator, { merchantId: "10000999" });
  await release(world, { accounts: { payfast: other } }).start({ workers: false });
  expect(await accountCount(world)).toBe(2);
});

describe("where the provider gives no merchant id", () => {
  const newWorld = () => createWorld({ providers: ["paystack"], reconcileDaily: false });

  test.each([true, false])("another merchant's word cancels no order (earlier payments: %s)", async (hasPayments) => {
    const world = await newWorld();
    if (hasPayments) await world.paidOrder();
    world.dropWebhooks();
    const { order } = await world.checkout({ expiresAt: isoTime(world.clock.now() + HOUR) });
    const wrong = world.open({ accounts: { paystack: (await otherMerchant(world, "paystack")).adapter } });
    world.clock.advance(2 * HOUR);
    await run(world, [wrong]);
    expect([(await world.get(order)).status, await openKinds(world)]).toEqual(["pending", ["account_missing"]]);
    await world.settle();
    expect([(await world.get(order)).status, await openKinds(world)]).toEqual(["confirmed", []]);
  });

  test("an open checkout is proof enough for a new key", async () => {
    const world = await newWorld();
    await world.checkout();
    await release(world, { accounts: { new: await secondKey(world.simulator) } }).start({ workers: false });
    expect(await accountCount(world)).toBe(1);
  });

  test("a new key is not taken while the provider refuses it, and a known one is", async () => {
    const world = await newWorld();
    await world.paidOrder();
    const rotated = release(world, { accounts: { paystack: await secondKey(world.simulator) } });
    world.simulator.faults.api = () => "unauthorized";
    await expect(rotated.start({ workers: false })).rejects.toMatchObject({ code: "invalid_config" });
    await release(world).start({ workers: false });
    world.simulator.faults.api = () => undefined;
    await rotated.start({ workers: false });
    expect(await accountCount(world)).toBe(1);
  });

  test("a new key whose provider is down is set aside until it is proven, and the rest goes on", async () => {
    const world = await newWorld();
    const paid = await world.paidOrder();
    const cards = await otherMerchant(world, "stripe");
    const errors: string[] = [];
    const logger = { debug() {}, info() {}, warn() {}, error: (_fields, message) => errors.push(message) };
    const accounts = { paystack: await secondKey(world.simulator), cards: cards.adapter };
    const rotated = release(world, { accounts, logger });
    world.simulator.faults.api = () => "unreachable";
    expect(await sell(rotated, cards.simulator, "cards")).toMatchObject({ status: "confirmed" });
    expect(errors).toEqual([expect.stringContaining("set aside")]);

    const refund = () => rotated.refunds.create({ key: "refund", paymentId: paid.payments[0].id });
    const webhook = () => rotated.fetch(new Request(`${world.url}/webhooks/paystack`, { method: "POST", body: "{}" }));
    const setAside = { code: "provider_unavailable", message: expect.stringContaining("set aside") };
    const { id } = await world.order();
    await expect(refund()).rejects.toMatchObject(setAside);
    await expect(rotated.attempts.create(id, { account: "paystack" })).rejects.toMatchObject(setAside);
    expect((await webhook()).status).toBe(503);
    const { simulator: down } = await otherMerchant(world, "paystack");
    down.faults.api = () => "unreachable";
    const doctor = await installation([down], world.database).run("doctor");
    expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining("set aside") });

    world.simulator.faults.api = () => undefined;
    await run(world, [rotated], 1);
    await refund();
    expect((await webhook()).status).toBe(400);
    expect(world.simulator.books()).toMatchObject([{ refunds: [{ amountMinor: 10_000 }] }]);
    expect(await accountCount(world)).toBe(2);
  });

  test("a key that was replaced before any use has no claim on what its successor takes", async () => {
    const world = await newWorld();
    const { simulator, adapter } = await otherMerchant(world, "paystack");
    const order = await sell(release(world, { accounts: { paystack: adapter } }), simulator, "paystack");
    const both = release(world, { accounts: { first: world.accounts.paystack, second: adapter } });
    expect((await both.orders.get(order.id)).payments).toMatchObject([{ account: "second" }]);
  });

  test("a rotation before any history can be rolled back, though it opened another account", async () => {
    const world = await newWorld();
    const rotated = release(world, { accounts: { renamed: await secondKey(world.simulator) } });
    const order = await rotated.orders.create({ key: "sale", ...NAIRA_SALE });
    world.dropWebhooks();
    world.simulator.pay((await rotated.attempts.create(order.id)).id);

    const rolledBack = world.open();
    await run(world, [rolledBack]);
    expect(await rolledBack.orders.get(order.id)).toMatchObject({ payments: [{ account: "paystack" }] });
    expect(await openKinds(world)).toEqual([]);
  });

  test("a new key is proven by older payments while the provider is slow to show the latest", async () => {
    const world = await newWorld();
    await world.paidOrder();
    world.clock.advance(2 * HOUR);
    for (const _ of [1, 2, 3]) await world.paidOrder();
    world.simulator.faults.lagMs = 20 * MINUTE;
    await release(world, { accounts: { paystack: await secondKey(world.simulator) } }).start({ workers: false });
    expect(await accountCount(world)).toBe(1);
  });

  test.each([
    ["its merchant's", 1],
    ["another merchant's", 2],
  ])("a live key that is %s waits while an account's only payment is too new to tell by", async (_whose, accounts) => {
    const world = await newWorld();
    const live = await otherMerchant(world, "paystack", "live");
    await sell(release(world, { accounts: { live: live.adapter } }), live.simulator, "live");
    live.simulator.faults.lagMs = 20 * MINUTE;
    const key =
      accounts === 1 ? await secondKey(live.simulator) : (await otherMerchant(world, "paystack", "live")).adapter;
    const next = release(world, { accounts: { live: key } });
    const { id } = await next.orders.create({ key: "next", ...NAIRA_SALE });
    await expect(next.attempts.create(id)).rejects.toThrow("none is an hour old");

    world.clock.advance(HOUR + MINUTE);
    await next.runOnce();
    expect(await next.attempts.create(id)).toMatchObject({ status: "open" });
    expect(await world.sql("select from paidonce.accounts where mode = 'live'")).toHaveLength(accounts);
  });

  test("a second key beside the first is refused once there is a payment to tell by", async () => {
    const world = await newWorld();
    const accounts = { ...world.accounts, second: await secondKey(world.simulator) };
    await world.paidOrder();
    await expect(release(world, { accounts }).start()).rejects.toThrow("are the same merchant account");
  });

  test("two keys that were listed before any payment count a sale once, with a case", async () => {
    const world = await newWorld();
    const accounts = { ...world.accounts, second: await secondKey(world.simulator) };
    const twice = release(world, { accounts });
    await twice.start({ workers: false });
    await world.paidOrder();
    world.clock.advance(DAY);
    await twice.reconcile();
    expect(await world.sql("select amount_minor::int from paidonce.payments")).toEqual([{ amount_minor: 10_000 }]);
    expect(await world.openCases()).toMatchObject([{ kind: "account_listed_twice", remedies: ["dismiss"] }]);
    await expect(release(world, { accounts }).start()).rejects.toThrow("are the same merchant account");
  });
});
