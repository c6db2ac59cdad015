import { expect, test } from "vitest";
import { HOUR, isoTime } from "../../../src/platform/time.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { ADA, balanceOf, CLERK, caseKinds, saveCard, transfer, worldWithCard } from "../../support/ways-to-pay.ts";
import { createWorld } from "../../support/world.ts";

async function orderOfAda() {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  await world.paidOrder({ kind: "top_up", amountMinor: 4970, customer: ADA });
  const order = await world.order({ amountMinor: 5000, customer: ADA, expiresAt: isoTime(world.clock.now() + HOUR) });
  const spend = (amountMinor: number) =>
    world.payments.payments.record(order.id, { method: "balance", amountMinor, reference: "checkout" });
  return { world, order, spend };
}

test("a spend that would leave less than any account takes is refused, and a smaller one works", async () => {
  const { world, order, spend } = await orderOfAda();
  await expect(spend(4970)).rejects.toMatchObject({
    code: "amount_not_accepted",
    message: expect.stringMatching(/leave 0\.30 USD.*at least 0\.50 USD/),
  });
  await spend(4950);
  await world.pay(order);
  await world.settle();
  expect(await world.get(order)).toMatchObject({ status: "confirmed" });
  expect(await balanceOf(world)).toBe(20);
});

test("an order that expires part-paid from a balance has a case, which gives the balance back", async () => {
  const { world, order, spend } = await orderOfAda();
  await spend(3000);
  await world.attempt(order);
  expect(await caseKinds(world)).toEqual([]);
  await world.pass(2 * HOUR, HOUR);
  const [{ id, kind }] = await world.openCases();
  expect(kind).toBe("short_payment");
  await world.payments.cases.resolve(id, { remedy: "refund", note: "Never paid in full." }, CLERK);
  await world.settle();
  expect(await balanceOf(world)).toBe(4970);
  expect(await world.get(order)).toMatchObject({ status: "cancelled" });
});

test("an order that expires 0.30 short by transfer has a case, until the rest comes", async () => {
  const { world, order } = await orderOfAda();
  await transfer(world, order, 4970, "EFT-1");
  await world.pass(2 * HOUR, HOUR);
  expect(await caseKinds(world)).toEqual(["short_payment"]);
  await transfer(world, order, 30, "EFT-2");
  expect(await caseKinds(world)).toEqual([]);
});

test("a customer deleted at the provider is declined plainly, and can save a card that works", async () => {
  const { world, charge, order, charged } = await worldWithCard("stripe");
  (world.simulator as StripeSimulator).deleteCustomer(ADA.email);
  expect(await charge()).toMatchObject({ status: "failed" });
  expect(await caseKinds(world)).toEqual([]);

  const saving = await saveCard(world);
  await world.payments.orders.refresh(saving.order.id);
  const card = (await world.payments.customers.get(ADA.id)).cards.at(-1);
  expect(await world.payments.attempts.create(order.id, { cardId: card.id })).toMatchObject({ status: "succeeded" });
  expect(charged()).toEqual([10_000, 7000]);
});
