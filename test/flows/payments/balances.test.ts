import { expect, test } from "vitest";
import { HOUR } from "../../../src/platform/time.ts";
import { ADA, balanceOf, CLERK, caseKinds, ledger, taken, transfer } from "../../support/ways-to-pay.ts";
import { createWorld, type World } from "../../support/world.ts";

/** A shop where Ada has topped up 10,000. */
async function toppedUp() {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  world.simulator.faults.webhook = () => ({ copies: 2, delayMs: 0 });
  const topUp = await world.paidOrder({ kind: "top_up", customer: ADA });
  return { world, topUp, payment: topUp.payments[0] };
}

function spend(world: World, order: { id: string }, amountMinor: number, shop = world.payments) {
  return shop.payments.record(order.id, { method: "balance", amountMinor, reference: "checkout" });
}

test("a top-up adds to the balance once, and pays part of an order whose rest goes on a card", async () => {
  const { world, topUp } = await toppedUp();
  await world.payments.orders.refresh(topUp.id);
  await world.payments.reconcile();
  expect(await balanceOf(world)).toBe(10_000);

  const order = await world.order({ customer: ADA, amountMinor: 15_000 });
  const forAll = await world.attempt(order);
  expect((await spend(world, order, 10_000)).id).toBe((await spend(world, order, 10_000)).id);
  expect(world.simulator.pay(forAll.id)).toBeNull();
  world.simulator.pay((await world.attempt(order)).id);
  await world.settle();
  expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 15_000 });
  expect(taken(world)).toEqual([10_000, 5000]);
  expect(await ledger(world)).toEqual({ sales: -15_000 });
  expect(await caseKinds(world)).toEqual([]);
});

test("concurrent spending never overdraws a balance", async () => {
  const { world } = await toppedUp();
  const shops = [world.payments, world.open()];
  const orders = await Promise.all(Array.from({ length: 12 }, () => world.order({ customer: ADA, amountMinor: 3000 })));
  const results = await Promise.allSettled(orders.map((order, index) => spend(world, order, 3000, shops[index % 2])));
  const refusals = results.flatMap((result) => (result.status === "rejected" ? [result.reason.code] : []));
  expect(refusals).toEqual(Array(9).fill("insufficient_balance"));
  expect(await balanceOf(world)).toBe(1000);
  expect(await ledger(world)).toEqual({ sales: -9000, customer_balance: -1000 });
});

test("a balance pays only what its owner's sale needs, in its own currency and mode", async () => {
  const { world } = await toppedUp();
  for (const [input, code] of [
    [{ customer: { id: "bob" } }, "insufficient_balance"],
    [{ customer: ADA, currency: "JPY" }, "insufficient_balance"],
    [{ customer: ADA, mode: "live" }, "insufficient_balance"],
    [{ customer: null }, "not_supported"],
    [{ customer: ADA, kind: "top_up" }, "not_supported"],
    [{ customer: ADA, amountMinor: 999 }, "amount_not_accepted"],
  ] as const) {
    await expect(spend(world, await world.order(input), 1000), code).rejects.toMatchObject({ code });
  }
  expect((await world.payments.customers.get(ADA.id)).balances).toMatchObject([{ amountMinor: 10_000 }]);
});

test("a refund of balance that was spent goes back to the balance, as after a cancellation", async () => {
  const { world } = await toppedUp();
  const order = await world.order({ customer: ADA });
  const { id: paymentId } = await spend(world, order, 4000);
  await world.payments.refunds.create({ key: "refund", paymentId, amountMinor: 1000 });
  expect(await balanceOf(world)).toBe(7000);
  await world.payments.orders.cancel(order.id);
  const [cancelled] = await world.openCases();
  await world.payments.cases.resolve(cancelled.id, { remedy: "refund" }, CLERK);
  expect(await balanceOf(world)).toBe(10_000);
  expect(await caseKinds(world)).toEqual([]);
});

test("one transfer above what is due is credit for a known customer, and a case for a guest", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const payment = await transfer(world, await world.order({ customer: ADA }), 12_000, "EFT 1");
  expect(payment).toMatchObject({ creditedMinor: 2000, refundableMinor: 10_000 });
  expect(await balanceOf(world)).toBe(2000);
  expect(await caseKinds(world)).toEqual([]);
  await world.payments.payments.reverse(payment.id, { reason: "It bounced." });
  expect(await ledger(world)).toEqual({});

  await transfer(world, await world.order(), 12_000, "EFT 2");
  expect(await caseKinds(world)).toEqual(["surplus_payment"]);
});

test.each([
  ["credit", 20_000, 0],
  ["refund", 10_000, 10_000],
] as const)("a second charge for a top-up stays a case, whose remedy can be a %s", async (remedy, balance, back) => {
  const world = await createWorld({ providers: ["paystack"] });
  const order = await world.order({ kind: "top_up", customer: ADA });
  const attempts = [await world.attempt(order), await world.attempt(order, { kind: "widget" })];
  for (const { id } of attempts) world.simulator.pay(id);
  await world.settle();
  expect(await balanceOf(world)).toBe(10_000);
  const [surplus] = await world.openCases();
  for (const _ of [1, 2]) await world.payments.cases.resolve(surplus.id, { remedy }, CLERK);
  await world.pass(HOUR);
  expect(await balanceOf(world)).toBe(balance);
  expect(await world.get(order)).toMatchObject({ status: "confirmed", refundedMinor: back });
  expect(await caseKinds(world)).toEqual([]);
});

test("refunding a top-up that was spent is recorded, with a case until the balance is made good", async () => {
  const { world, payment } = await toppedUp();
  await spend(world, await world.order({ customer: ADA }), 7000);
  await world.payments.refunds.create({ key: "unspent", paymentId: payment.id, amountMinor: 3000 });
  expect(await caseKinds(world)).toEqual([]);
  world.simulator.refund(payment.providerReference, 7000);
  await world.settle();
  expect(await balanceOf(world)).toBe(-7000);
  expect(await world.openCases()).toMatchObject([{ kind: "balance_overdrawn", evidence: { customerId: ADA.id } }]);
  await expect(spend(world, await world.order({ customer: ADA }), 1)).rejects.toMatchObject({
    code: "insufficient_balance",
  });
  await world.paidOrder({ kind: "top_up", customer: ADA });
  expect(await balanceOf(world)).toBe(3000);
  expect(await caseKinds(world)).toEqual([]);
});

test.each([
  ["lost", -7000, ["balance_overdrawn"]],
  ["won", 3000, []],
] as const)("a dispute on a top-up that was spent is %s", async (outcome, balance, cases) => {
  const { world, payment } = await toppedUp();
  await spend(world, await world.order({ customer: ADA }), 7000);
  const dispute = String(world.simulator.dispute(payment.providerReference));
  await world.settle();
  expect(await caseKinds(world)).toEqual(["balance_overdrawn", "dispute_open"]);
  world.simulator.settleDispute(dispute, outcome);
  await world.settle();
  expect(await balanceOf(world)).toBe(balance);
  expect(await caseKinds(world)).toEqual(cases);
});
