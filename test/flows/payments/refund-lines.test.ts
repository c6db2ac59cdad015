import { expect, test } from "vitest";
import type { Order } from "../../../src/index.ts";
import { choose, moneyCalls, openKinds, theCase } from "../../support/money.ts";
import { createWorld, type World } from "../../support/world.ts";

const MUG = { name: "Mug", sku: "mug", quantity: 3, unitAmountMinor: 2000, taxPercent: "15" };
const BOOK = { name: "Book", sku: "book", quantity: 1, unitAmountMinor: 4000, taxPercent: "0" };
const lines = [MUG, BOOK];
const TOO_MANY = { code: "refund_exceeds_balance" };

const newWorld = () => createWorld({ providers: ["stripe"], reconcileDaily: false });

async function giveBack(world: World, order: Order, key: string, sku: string, quantity = 1, more = {}) {
  const paymentId = order.payments[0].id;
  return world.payments.refunds.create({ key, paymentId, lines: [{ sku, quantity }], ...more });
}

async function bounce(world: World, { providerReference }: { providerReference: string | null }) {
  world.simulator.settleRefund(String(providerReference), "failed");
  await world.settle();
}

/** 3,000 from the customer's balance, and then 7,000 by card. */
async function paidInTwo(world: World) {
  const customer = { id: "customer-1" };
  await world.paidOrder({ kind: "top_up", customer, amountMinor: 3000 });
  const order = await world.order({ customer, lines });
  await world.payments.payments.record(order.id, { method: "balance", amountMinor: 3000, reference: order.id });
  await world.pay(order);
  await world.settle();
  return world.get(order);
}

test("a line keeps its sku and its rate of tax, in one spelling", async () => {
  const world = await newWorld();
  const plain = { name: "Card", quantity: 1, unitAmountMinor: 0 };
  const order = await world.order({ key: "k", lines: [{ ...MUG, taxPercent: "07.50" }, plain] });
  expect(order.lines).toStrictEqual([{ ...MUG, taxPercent: "7.5" }, plain]);
  expect((await world.order({ key: "k", lines: order.lines })).id).toBe(order.id);
  for (const taxPercent of [15, "15%", "-1", "100.1", "1e1", "7,5"]) {
    await expect(world.order({ lines: [{ ...MUG, taxPercent } as never] })).rejects.toMatchObject({
      fields: [{ field: "lines.0.taxPercent" }],
    });
  }
});

test("a refund of lines works out its sum, and keeps them with its metadata", async () => {
  const world = await newWorld();
  const order = await world.paidOrder({ lines });
  const refund = await giveBack(world, order, "a", "mug", 2, { metadata: { rma: 7 } });
  expect(refund).toMatchObject({ amountMinor: 4000, lines: [{ ...MUG, quantity: 2, line: 0 }], metadata: { rma: 7 } });
  expect(await giveBack(world, order, "a", "mug", 2)).toEqual(refund);
  await expect(giveBack(world, order, "a", "book")).rejects.toMatchObject({ code: "key_reused" });
  await expect(giveBack(world, order, "b", "mug", 2)).rejects.toThrow("Only 1 of line 0 (mug) is left");
  await expect(giveBack(world, order, "b", "hat")).rejects.toMatchObject({ fields: [{ field: "lines.0" }] });
  expect(await giveBack(world, order, "b", "mug", 1, { amountMinor: 1500 })).toMatchObject({ amountMinor: 1500 });
  expect(moneyCalls(world.simulator)).toBe(2);
});

test("a discount is shared among the lines, which add up to what was paid", async () => {
  const world = await newWorld();
  const order = await world.paidOrder({
    amountMinor: 8999,
    lines: [...lines, { name: "Off", unitAmountMinor: -1001 }],
  });
  await expect(world.payments.orders.refund(order.id, { key: "x", lines: [{ line: 2 }] })).rejects.toThrow("discount");
  const sums = [];
  for (const [key, sku] of ["mug", "book", "mug", "mug"].entries())
    sums.push((await giveBack(world, order, `r${key}`, sku)).amountMinor);
  expect(sums).toEqual([1799, 3600, 1800, 1800]);
  expect((await world.get(order)).status).toBe("refunded");
});

test("of two refunds at once for the last of a line, one is refused", async () => {
  const world = await newWorld();
  const order = await world.paidOrder({ lines });
  const results = await Promise.allSettled([
    giveBack(world, order, "one", "book"),
    world.open().orders.refund(order.id, { key: "two", lines: [{ line: 1 }] }),
  ]);
  expect(results.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: TOO_MANY }]);
  expect(moneyCalls(world.simulator)).toBe(1);
});

test("a failed refund hands its lines to one replacement, whoever makes it", async () => {
  const world = await newWorld();
  const order = await world.paidOrder({ lines });
  const first = await giveBack(world, order, "a", "book");
  await bounce(world, first);
  const second = await giveBack(world, order, "b", "book");
  expect(second).toMatchObject({ replaces: first.id, amountMinor: 4000 });
  expect(await openKinds(world)).toEqual([]);
  await expect(giveBack(world, order, "c", "book")).rejects.toMatchObject(TOO_MANY);

  await bounce(world, second);
  await choose(world, await theCase(world, "refund_failed"), "refund");
  expect((await world.get(order)).refunds[2]).toMatchObject({ status: "succeeded", lines: [{ sku: "book" }] });
  await expect(giveBack(world, order, "c", "book")).rejects.toMatchObject(TOO_MANY);
  expect((await world.get(order)).refundedMinor).toBe(4000);
});

test("a line that may have been made good in the dashboard is not refunded again unasked", async () => {
  const world = await newWorld();
  const order = await world.paidOrder({ lines });
  await bounce(world, await giveBack(world, order, "a", "mug", 2));
  world.simulator.refund(order.payments[0].providerReference, 1000);
  await world.settle();
  await expect(giveBack(world, order, "b", "mug", 2)).rejects.toThrow("name it in `replaces`");
});

test("an order is refunded over its payments, once for a key", async () => {
  const world = await newWorld();
  const order = await paidInTwo(world);
  const [balance, card] = order.payments;
  const ask = { key: "a", lines: [{ sku: "mug", quantity: 2 }, { sku: "book" }] };
  const [parts, again] = await Promise.all(
    [world.payments, world.open()].map((one) => one.orders.refund(order.id, ask)),
  );
  expect(parts).toMatchObject([
    { paymentId: card.id, amountMinor: 7000, partOf: null, lines: [{ sku: "mug" }, { sku: "book" }] },
    { paymentId: balance.id, amountMinor: 1000, partOf: parts[0].id, lines: [] },
  ]);
  expect(again.map(({ id }) => id)).toEqual(parts.map(({ id }) => id));
  const { refund } = world.payments.orders;
  const reused = { code: "key_reused" };
  await expect(refund(order.id, { key: "a", amountMinor: 7000 })).rejects.toMatchObject(reused);
  await expect(refund((await world.paidOrder()).id, { key: "a" })).rejects.toMatchObject(reused);
  await expect(refund(order.id, { key: "b", amountMinor: 2001 })).rejects.toMatchObject(TOO_MANY);
  expect(await refund(order.id, { key: "b" })).toMatchObject([{ paymentId: balance.id, amountMinor: 2000 }]);
  expect(await world.get(order)).toMatchObject({ status: "refunded", refundedMinor: 10_000 });
  expect(moneyCalls(world.simulator)).toBe(1);
});

test("asking again for lines whose refund failed in part sends only that part", async () => {
  const world = await newWorld();
  const order = await paidInTwo(world);
  const asked = [{ sku: "mug", quantity: 2 }, { sku: "book" }];
  const [first] = await world.payments.orders.refund(order.id, { key: "a", lines: asked });
  await bounce(world, first);
  expect(await world.payments.orders.refund(order.id, { key: "b", lines: asked })).toMatchObject([
    { amountMinor: 7000, replaces: first.id },
  ]);
  expect((await world.get(order)).refundedMinor).toBe(8000);
});

test("nothing is refunded where part of the sum would have to go back by hand", async () => {
  const world = await newWorld();
  const order = await world.order();
  await world.payments.payments.record(order.id, { method: "bank_transfer", amountMinor: 3000, reference: "T1" });
  await world.pay(order);
  await world.settle();
  await expect(world.payments.orders.refund(order.id, { key: "a" })).rejects.toThrow(/Only .*70\.00.* by itself/);
  expect((await world.get(order)).refunds).toEqual([]);
});

test("erasure takes a refund's metadata and the names of its lines", async () => {
  const world = await newWorld();
  const order = await world.paidOrder({ customer: { id: "c" }, lines: [{ ...MUG, name: "Mug for Zanele" }] });
  await giveBack(world, order, "a", "mug", 1, { metadata: { who: "Zanele" } });
  await world.settle();
  await world.payments.customers.erase({ customerId: "c" });
  for (const table of ["refunds", "history", "notices"])
    expect(await world.sql(`select from paidonce.${table} t where t::text like '%Zanele%'`), table).toEqual([]);
});
