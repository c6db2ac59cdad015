import { expect, test } from "vitest";
import { createShop } from "./support.ts";

test("search finds an order by whatever a buyer or a provider would quote", async () => {
  const world = await createShop();
  const { payments } = world;
  await world.paidOrder();
  const { id } = await world.paidOrder({ reference: "INV 100%", customer: { email: "Mixed@Example.com" } });
  const [{ providerReference }] = (await world.get({ id })).payments;
  world.simulator.refund(providerReference, 100);
  world.simulator.dispute(providerReference, 500);
  await world.settle();
  const order = await world.get({ id });
  const parts = [...order.payments, ...order.refunds, ...order.disputes];
  expect(parts).toHaveLength(3);
  const names = [id, order.key, " INV 100% ", "mixed@example.COM", order.payUrl, order.attempts[0].id];
  for (const q of [...names, ...parts.flatMap((part) => [part.id, part.providerReference])])
    expect(
      (await payments.search({ q })).orders.map((found) => found.id),
      q,
    ).toEqual([id]);
  for (const q of ["INX", "%", "i_v", "' or true --", "9".repeat(30)])
    expect(await payments.search({ q })).toMatchObject({ orders: [], events: [], customerIds: [] });

  const [event] = (await payments.events.list()).data;
  for (const q of [event.id, event.key]) expect((await payments.search({ q })).events).toEqual([event]);
});

test("customers, and orders of one email, are paged with nothing missed", async () => {
  const world = await createShop();
  const { payments } = world;
  const orders = [];
  for (let n = 0; n < 22; n++)
    orders.unshift((await world.order({ customer: { id: `c${n % 3}`, email: "a@b.example" } })).id);
  const plan = { key: "m", amountMinor: 900, currency: "USD", entitlement: "club", trialDays: 7 };
  await payments.memberships.create({ ...plan, customerId: "c1b", interval: "month" });

  const found = await payments.search({ q: "a@b.example" });
  expect([found.orders.map(({ id }) => id), found.moreOrders]).toEqual([orders.slice(0, 20), true]);
  expect((await payments.orders.list({ email: "A@b.example" })).data.map(({ id }) => id)).toEqual(orders);
  const first = await payments.customers.list({ limit: 2 });
  expect(first.data).toMatchObject([{ id: "c0", email: "a@b.example" }, { id: "c1" }]);
  expect(await payments.customers.list({ limit: 2, cursor: first.next })).toMatchObject({
    data: [{ id: "c1b", lastOrderAt: null }, { id: "c2" }],
    next: null,
  });
});
