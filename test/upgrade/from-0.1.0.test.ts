import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { helpersFor } from "../../src/kit/testing/helpers.ts";
import { DAY, HOUR, MINUTE } from "../../src/platform/time.ts";
import { PROVIDER_NAMES, STORE_NAMES } from "../../src/providers/list.ts";
import { serve } from "../edges/http/support.ts";
import { createDatabase } from "../support/database.ts";
import { failNext, mend, referenceOf } from "../support/money.ts";
import { createWorld } from "../support/world.ts";
import { builtRelease } from "./release.ts";

const require = createRequire(join(await builtRelease("16a4c23"), "package.json"));
const released = { ...require("./dist/index.js"), ...require("./dist/testing/index.js"), pg: require("pg") };

/** A shop on 0.1.0, whose database, address and providers pass to today's engine at `upgrade`. */
async function openShop(providers, stores = []) {
  const world = await createWorld({ providers, stores });
  const { clock, simulators } = world;
  // An account from before Stripe's new default, which 0.1.0 can't use.
  if (simulators.stripe) simulators.stripe.quirks.managedPayments = false;
  // Stitch's page refuses the return addresses of 0.1.0, so these buyers pay without being shown it.
  if (simulators.stitch) simulators.stitch.visit = async () => {};
  const database = await createDatabase();
  const pool = new released.pg.Pool({ connectionString: database, allowExitOnIdle: true }).on("error", () => {});
  const sql = async (text, values) => (await pool.query(text, values)).rows;
  await sql("create table shipments (order_id text)");
  const state = { payments: null, canShip: true };
  const publicUrl = await serve((request, response) => state.payments.listener(request, response));
  const accounts = {};
  for (const simulator of Object.values({ ...simulators, ...world.stores })) {
    simulator.webhookUrl = `${publicUrl}/webhooks/${simulator.provider}`;
    accounts[simulator.provider] = await released.adapterFor(simulator);
  }
  const on = {
    "order.confirmed"({ order, transaction }) {
      if (!state.canShip) throw new Error("The warehouse is closed.");
      return transaction((tx) => tx.query("insert into shipments values ($1)", [order.id]));
    },
  };
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const use = (payments) => {
    state.payments = payments;
    return { payments, ...helpersFor({ ...world, payments, sql }, { isDown: false }) };
  };
  const old = use(released.createPayments({ database, publicUrl, accounts, clock, on, logger }));
  await old.payments.start({ workers: false });
  return {
    world,
    state,
    old,
    shipments: async ({ id }) => (await sql("select from shipments where order_id = $1", [id])).length,
    async upgrade() {
      // A row that was rewritten would have a new `xmin`, and a table that was rewritten a new file.
      const ledger = () =>
        sql("select *, xmin::text, pg_relation_filenode(tableoid) from paidonce.ledger order by payment_id, sequence");
      const year = { from: new Date(clock.now() - 300 * DAY), to: new Date(clock.now() + DAY) };
      const all = async ({ payments }) => ({
        orders: (await payments.orders.list({ limit: 200 })).data,
        cases: (await payments.cases.list({ limit: 200 })).data.map(({ id, kind, status, actions }) => ({
          id,
          kind,
          status,
          actions,
        })),
        report: (await payments.reports.payments(year)).data,
        ledger: await ledger(),
      });
      const before = await all(old);
      await old.payments.stop();
      const upgraded = use(world.open({ database, publicUrl, on }));
      await upgraded.payments.start({ workers: false });
      expect(before.ledger.length).toBeGreaterThan(0);
      expect(await all(upgraded)).toMatchObject(before);
      expect(await sql("select distinct subject_kind from paidonce.ledger")).toEqual([{ subject_kind: "payment" }]);
      await expect(sql("delete from paidonce.ledger")).rejects.toThrow("append-only");
      return upgraded;
    },
  };
}

async function expectFinished({ payments }, cases = []) {
  expect((await payments.audit()).violations).toEqual([]);
  expect((await payments.cases.list({ status: "open" })).data.map(({ kind }) => kind).sort()).toEqual(cases);
  expect((await payments.notices.list({ status: "pending" })).data).toEqual([]);
}

test.each(PROVIDER_NAMES)("orders that were at every stage on %s are each paid and shipped once", async (provider) => {
  const { world, state, old, shipments, upgrade } = await openShop([provider]);
  const shipped = await old.paidOrder({ key: "shipped" });
  const { order: unheard } = await old.checkout();
  await old.pass(2 * HOUR, HOUR);
  await old.payments.payments.record((await old.order()).id, {
    method: "bank_transfer",
    amountMinor: 10_000,
    reference: "EFT-1",
  });
  state.canShip = false;
  const unshipped = await old.paidOrder();
  const { order: logged } = await old.checkout();
  await world.simulator.webhooks.deliverDue();
  const open = await old.order();
  const checkout = await old.attempt(open);
  const untouched = await old.order();

  const now = await upgrade();
  state.canShip = true;
  world.simulator.pay(checkout.id);
  expect((await fetch(untouched.payUrl, { redirect: "manual" })).status).toBeLessThan(400);
  await now.pay(untouched);
  await now.pass(3 * HOUR, 30 * MINUTE);
  expect((await now.order({ key: "shipped" })).id).toBe(shipped.id);
  for (const order of [shipped, unheard, unshipped, logged, open, untouched]) {
    const { paidMinor, reservedMinor, status } = await now.get(order);
    expect([status, paidMinor + reservedMinor, await shipments(order)]).toEqual(["confirmed", 10_000, 1]);
  }
  await expectFinished(now);
});

test("refunds, debts, disputes, duplicates and a membership go on from where they were", async () => {
  const { world, old, upgrade } = await openShop(["stripe", "paystack"]);
  const { simulator, simulators } = world;
  const refund = (shop, order, key, amountMinor) =>
    shop.payments.refunds.create({ key, paymentId: order.payments[0].id, amountMinor });
  const backMinor = (order) =>
    simulator
      .books()
      .find(({ reference }) => reference === referenceOf(order))
      .refunds.reduce((sum, each) => sum + (each.status === "failed" ? 0 : each.amountMinor), 0);

  const customer = { id: "ada", email: "ada@example.com" };
  await old.pay(await old.order({ customer, kind: "top_up" }), {}, { saveCard: true });
  await old.settle();
  const [card] = (await old.payments.customers.get("ada")).cards;
  const plan = {
    key: "club",
    customerId: "ada",
    cardId: card.id,
    amountMinor: 900,
    currency: simulator.currency,
    interval: "week",
    entitlement: "pro",
  };
  const membership = await old.payments.memberships.create(plan);

  const [short, madeGood, disputed, unknown, planned] = await Array.fromAsync({ length: 5 }, () => old.paidOrder());
  const bouncing = [await refund(old, short, "a", 3000), await refund(old, madeGood, "b", 3000)];
  await refund(old, short, "c", 3000);
  await old.pass(2 * HOUR);
  for (const { providerReference } of bouncing) simulator.settleRefund(providerReference, "failed");
  const dispute = simulator.dispute(referenceOf(disputed));
  await old.pass(2 * HOUR);
  await refund(old, madeGood, "d", 3000);

  const twice = await old.order({ currency: simulators.paystack.currency });
  const oldTab = await old.attempt(twice, { account: "paystack" });
  await old.pass(2 * HOUR);
  await old.pay(twice, {}, { account: "paystack" });
  simulators.paystack.pay(oldTab.id);
  const transferred = await old.order();
  const transfer = (shop, reference) =>
    shop.payments.payments.record(transferred.id, { method: "bank_transfer", amountMinor: 3000, reference });
  for (const reference of ["EFT-777", "eft-777"]) await transfer(old, reference);
  await old.settle();
  failNext(simulator, "money", "lost_reply");
  const lost = await refund(old, unknown, "e", 2500);
  simulator.faults.api = () => "unreachable";
  await refund(old, planned, "f", 1500);
  mend(simulator);

  const now = await upgrade();
  simulator.settleDispute(dispute, "won");
  await now.pass(8 * DAY, 12 * HOUR);
  expect((await refund(now, unknown, "e", 2500)).id).toBe(lost.id);
  expect([unknown, planned, madeGood, short].map(backMinor)).toEqual([2500, 1500, 3000, 3000]);
  // 0.1.0 missed this debt.
  expect((await now.get(short)).refunds[0].owedMinor).toBe(3000);
  expect(await now.get(disputed)).toMatchObject({ covered: true });
  expect(await now.get(twice)).toMatchObject({ paidMinor: 20_000, refunds: [] });
  await transfer(now, "Eft 777");
  expect((await now.get(transferred)).paidMinor).toBe(6000);
  await expect(
    now.payments.payments.record(short.id, { method: "cash_on_delivery", amountMinor: 1, reference: "eft777" }),
  ).rejects.toMatchObject({ code: "key_reused" });
  expect((await now.payments.memberships.create(plan)).id).toBe(membership.id);
  expect(simulator.books().filter(({ amountMinor }) => amountMinor === 900)).toHaveLength(2);
  expect(await now.payments.customers.get("ada")).toMatchObject({
    balances: [{ amountMinor: 10_000 }],
    entitlements: [{ active: true }],
  });
  await expectFinished(now, ["refund_failed", "surplus_payment"]);
});

test.each(STORE_NAMES)("purchases from %s are neither booked nor shipped again, and renew", async (name) => {
  const { world, old, shipments, upgrade } = await openShop(["paystack"], [name]);
  const store = world.stores[name];
  const customerId = randomUUID();
  await old.paidOrder();
  for (const product of ["monthly", "coins"]) store.buy({ customerId, product });
  await old.pass(HOUR, 20 * MINUTE);
  const now = await upgrade();
  await now.pass(32 * DAY, 2 * DAY);
  const orders = (await now.payments.orders.list({ customerId })).data;
  const charged = store.purchases().flatMap(({ transactions }) => transactions.map(({ amountMinor }) => amountMinor));
  expect(orders.map(({ paidMinor }) => paidMinor).sort()).toEqual(charged.sort());
  expect(await shipments(orders.find(({ paidMinor }) => paidMinor === 199))).toBe(1);
  expect((await now.payments.customers.get(customerId)).entitlements).toMatchObject([{ name: "pro", active: true }]);
  await expectFinished(now);
});
