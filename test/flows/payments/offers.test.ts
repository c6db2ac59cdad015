import { expect, test } from "vitest";
import { createWorld } from "../../support/world.ts";

const PRICE = { amountMinor: 1_500_000, currency: "INR" };
const OFFER = { discountMinor: 36_733 };
const shipments = (world, order) => world.heardOf(order).filter((type) => type === "order.confirmed").length;

test("an order that is paid with a provider's offer ships, and a refund of what was paid ends it", async () => {
  const world = await createWorld({ providers: ["razorpay"] });
  const { order } = await world.checkout(PRICE, OFFER);
  await world.settle();
  const paid = await world.get(order);
  expect(paid).toMatchObject({ status: "confirmed", dueMinor: 1_463_267, paidMinor: 1_463_267, outstandingMinor: 0 });
  expect([shipments(world, order), await world.openCases()]).toEqual([1, []]);
  const page = await world.send({ method: "GET", url: paid.payUrl });
  expect(page.body.replace(/<[^>]+>/g, "")).toMatch(/Discount\s*₹367\.33/);
  await world.payments.refunds.create({ key: "all", paymentId: paid.payments[0].id, amountMinor: 1_463_267 });
  await world.settle();
  expect((await world.get(order)).status).toBe("refunded");
});

test("a buyer who pays twice with an offer gets all of the second payment back, and keeps the discount", async () => {
  const world = await createWorld({ providers: ["razorpay"] });
  const order = await world.order(PRICE);
  const tabs = [await world.attempt(order), await world.attempt(order, { kind: "widget" })];
  for (const { id } of tabs) world.simulator.pay(id, OFFER);
  await world.settle();
  const [surplus] = await world.openCases();
  expect(surplus).toMatchObject({ kind: "surplus_payment", evidence: { surplusMinor: 1_463_267 } });
  await world.payments.cases.resolve(surplus.id, { remedy: "refund" });
  await world.settle();
  expect(await world.get(order)).toMatchObject({ status: "confirmed", refundedMinor: 1_463_267, outstandingMinor: 0 });
  expect([shipments(world, order), await world.openCases()]).toEqual([1, []]);
});
