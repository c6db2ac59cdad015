import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { openKinds, referenceOf } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

test("a key gives its order back only for the same basket", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const basket = {
    key: "basket",
    customer: { id: "ada" },
    lines: [{ name: "Red", unitAmountMinor: 10_000 }],
    metadata: { size: "M", gift: false },
  };
  const { id } = await world.order(basket);
  const others = {
    lines: [{ name: "Blue", unitAmountMinor: 10_000 }],
    metadata: { size: "L", gift: false },
    kind: "top_up",
    reference: "1042",
    description: "A hat",
  };
  for (const [field, value] of Object.entries(others))
    await expect(world.order({ ...basket, [field]: value })).rejects.toMatchObject({
      code: "key_reused",
      fields: [{ field }],
    });
  const retry = {
    lines: [{ unitAmountMinor: 10_000, quantity: 1, name: "Red" }],
    metadata: { gift: false, size: "M", note: undefined },
    expiresAt: new Date(world.clock.now() + DAY),
    returnUrl: "https://shop.example/thanks",
  };
  expect((await world.order({ ...basket, ...retry })).id).toBe(id);
});

test("a top-up sends no ship notice", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.paidOrder({ kind: "top_up", customer: { id: "ada" } });
  expect(world.heardOf(order)).toEqual(["order.paid"]);
  expect((await world.payments.customers.get("ada")).balances).toMatchObject([{ amountMinor: 10_000 }]);
});

test("a shipment that its handler committed is not said to be held, though the handler then threw", async () => {
  let throws = true;
  const world = await createWorld({
    providers: ["stripe"],
    schema: "create table shipments (order_id text)",
    on: {
      async "order.confirmed"({ order, transaction }) {
        await transaction((tx) => tx.query("insert into shipments values ($1)", [order.id]));
        if (throws) throw new Error("The label printer is off.");
      },
    },
  });
  const order = await world.paidOrder();
  world.simulator.dispute(referenceOf(order));
  await world.pass(HOUR);
  throws = false;
  await world.pass(2 * HOUR, HOUR);
  expect(await world.sql("select from shipments")).toHaveLength(1);
  expect(await openKinds(world)).toEqual(["dispute_open"]);
});
