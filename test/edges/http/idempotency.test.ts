import { expect, test } from "vitest";
import { createShop, expectProblem, key, ORDER } from "./support.ts";

test("a key is the same with its quotes and without", async () => {
  const { api } = await createShop();
  const create = (name: string) => api("POST /v1/orders", ORDER, key(name));
  for (const [quoted, bare] of [
    ['"a"', "a"],
    ['"b\\"\\\\"', 'b"\\'],
  ]) {
    const replies = await Promise.all([create(quoted), create(bare)]);
    expect(replies.map(({ body }) => body.key)).toEqual([bare, bare]);
  }
  expect((await api("GET /v1/orders")).body.data).toHaveLength(2);
  expectProblem(await create('""'), 400, "invalid_request", ["Idempotency-Key"]);
});

test("a record that is stored under a key with quotes is found by either spelling, on every route", async () => {
  const { world, api } = await createShop({ providers: ["stripe", "klarna"] });
  const { orders, refunds, customers, attempts, memberships } = world.payments;
  const quoted = { key: '"a"' };
  async function expectFound(path: string, body: object, stored: { id: string }) {
    for (const spelling of ['"a"', "a"])
      expect((await api(`POST /v1/${path}`, body, key(spelling))).body.id, path).toBe(stored.id);
  }
  const first = await orders.create({ ...ORDER, ...quoted });
  await expectFound("orders", ORDER, first);

  const refund = { paymentId: (await world.paidOrder()).payments[0].id, amountMinor: 100 };
  await expectFound("refunds", refund, await refunds.create({ ...refund, ...quoted }));

  const setup = { account: "stripe", currency: "USD" };
  const saving = await customers.saveCard("c", { ...setup, ...quoted });
  await expectFound("customers/c/cards", setup, saving);
  world.simulator.pay(saving.id);
  await world.settle();
  const charge = { cardId: (await customers.get("c")).cards[0].id };
  const { id } = await world.order({ customer: { id: "c" } });
  await expectFound(`orders/${id}/attempts`, charge, await attempts.create(id, { ...charge, ...quoted }));

  const plan = { ...ORDER, customerId: "c", interval: "month", entitlement: "club" } as const;
  await expectFound("memberships", plan, await memberships.create({ ...plan, ...quoted }));

  const reserved = await world.order({ currency: world.simulators.klarna.currency });
  await world.pay(reserved, undefined, { account: "klarna" });
  await world.payments.sweep({ all: true });
  const invoice = { amountMinor: 100, final: false };
  await expectFound(
    `orders/${reserved.id}/captures`,
    invoice,
    await orders.capture(reserved.id, { ...invoice, ...quoted }),
  );

  const second = await orders.create({ ...ORDER, key: "a" });
  expect((await api("POST /v1/orders", ORDER, key("a"))).body.id).toBe(second.id);
  expect((await api("POST /v1/orders", ORDER, key('"a"'))).body.id).toBe(first.id);
});
