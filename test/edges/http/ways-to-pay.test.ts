import { expect, test } from "vitest";
import { MINUTE } from "../../../src/platform/time.ts";
import { ADA, taken, worldWithReservation } from "../../support/ways-to-pay.ts";
import { API_KEY, createWorld, type World } from "../../support/world.ts";

async function api(world: World, route: string, body?: object, key?: string) {
  const [method, path] = route.split(" ");
  const response = await fetch(`${world.url}/v1${path}`, {
    method,
    headers: {
      authorization: `Bearer ${API_KEY}`,
      "content-type": "application/json",
      "paidonce-actor": "clerk",
      ...(key && { "idempotency-key": key }),
    },
    body: body && JSON.stringify(body),
  });
  return response.json();
}

test("a card is saved, listed, charged and removed over HTTP, and its pay link works after a decline", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { simulator } = world;
  const setup = await api(world, "POST /customers/ada/cards", { account: "stripe", currency: simulator.currency }, "a");
  simulator.pay(setup.id);
  await world.settle();
  const [{ id: cardId }] = (await api(world, "GET /customers/ada")).cards;
  const [first, second] = [await world.order({ customer: ADA }), await world.order({ customer: ADA })];
  expect(await api(world, `POST /orders/${first.id}/attempts`, { cardId })).toMatchObject({ status: "succeeded" });

  simulator.cardOutcome = "needs_buyer";
  const declined = await api(world, `POST /orders/${second.id}/attempts`, { cardId, terms: "net 30" }, "night");
  expect(declined).toMatchObject({ status: "failed", declines: [{ retry: "with_buyer" }] });
  expect(await api(world, `POST /orders/${second.id}/attempts`, { cardId }, "night")).toMatchObject({
    id: declined.id,
  });
  expect((await api(world, "GET /orders?owed=true")).data).toMatchObject([{ id: second.id, terms: "net 30" }]);
  expect(await (await fetch(declined.url)).text()).toContain("<form");

  expect(await api(world, `DELETE /customers/ada/cards/${cardId}`)).toMatchObject({ cards: [] });
  expect(taken(world)).toEqual([10_000]);
});

test("a reservation is captured in parts and released over HTTP", async () => {
  const { world, order } = await worldWithReservation("klarna");
  for (const invoice of ["INV-1", "INV-1", "INV-2"]) {
    const capture = await api(world, `POST /orders/${order.id}/captures`, { amountMinor: 3000, final: false }, invoice);
    expect(capture).toMatchObject({ status: "succeeded" });
  }
  expect(await api(world, `POST /orders/${order.id}/release`)).toMatchObject({ dueMinor: 6000, covered: true });
  expect(taken(world)).toEqual([3000, 3000]);
});

test("a transfer tops up a balance, which is spent, and cash is recorded, reversed and refunded over HTTP", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { currency } = world.simulator;
  const record = (order: { id: string }, method: string, amountMinor: number, reference: string) =>
    api(world, `POST /orders/${order.id}/payments`, { method, amountMinor, reference });
  const topUp = await api(world, "POST /orders", { kind: "top_up", amountMinor: 4000, currency, customer: ADA }, "a");
  await record(topUp, "bank_transfer", 4000, "EFT 1");
  expect((await api(world, "GET /customers/ada")).balances).toEqual([{ amountMinor: 4000, currency, mode: "test" }]);

  const order = await world.order({ customer: ADA });
  expect(await record(order, "balance", 4001, "checkout")).toMatchObject({ code: "insufficient_balance" });
  await record(order, "balance", 4000, "checkout");
  await api(world, `POST /orders/${order.id}/confirm`, { terms: "cash_on_delivery" });
  const mistake = await record(order, "cash_on_delivery", 600, "run 1");
  await api(world, `POST /payments/${mistake.id}/reverse`, { reason: "A typo." });
  const { id: paymentId } = await record(order, "cash_on_delivery", 6000, "run 1");
  const byHand = { paidFrom: "cash", reference: "till 1" };
  await api(world, "POST /refunds", { paymentId, amountMinor: 500, byHand }, "b");
  await world.pass(MINUTE);
  expect(await api(world, `GET /orders/${order.id}`)).toMatchObject({ paidMinor: 10_000, refundedMinor: 500 });
  expect(await world.sql("select distinct actor from paidonce.ledger")).toEqual([{ actor: "clerk" }]);
});
