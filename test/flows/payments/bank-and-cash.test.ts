import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/platform/time.ts";
import { ADA, balanceOf, CLERK, caseKinds, ledger, owedIds, transfer } from "../../support/ways-to-pay.ts";
import { createWorld } from "../../support/world.ts";

const open = () => createWorld({ providers: ["ikhokha"], reconcileDaily: false });

test("transfers pay an order in parts, once for each reference, on a named operator's word", async () => {
  const world = await open();
  const order = await world.order({ expiresAt: new Date(world.clock.now() + DAY) });
  const copies = await Promise.all(["EFT 1", "EFT 1", " EFT 1 "].map((name) => transfer(world, order, 4000, name)));
  expect(new Set(copies.map(({ id }) => id)).size).toBe(1);
  await expect(transfer(world, order, 5000, "EFT 1")).rejects.toMatchObject({ code: "key_reused" });
  await expect(transfer(world, await world.order(), 4000, "EFT 1")).rejects.toMatchObject({ code: "key_reused" });
  await expect(transfer(world, order, 4000, "  ")).rejects.toMatchObject({ code: "invalid_request" });
  await world.pass(2 * DAY);
  expect(await world.get(order)).toMatchObject({ status: "pending", outstandingMinor: 6000 });
  expect(await world.openCases()).toMatchObject([{ kind: "short_payment" }]);

  await transfer(world, order, 6000, "EFT 2");
  await world.settle();
  expect(world.heardOf(order)).toEqual(["case.opened", "order.paid", "order.confirmed"]);
  expect(await ledger(world)).toEqual({ bank: 10_000, sales: -10_000 });
  expect(await world.sql("select distinct actor from paidonce.ledger")).toEqual([CLERK]);
});

test("cash on delivery ships on terms and is owed until the courier's money is recorded", async () => {
  const world = await open();
  const order = await world.order();
  const cash = (amountMinor: number, reference: string) =>
    world.payments.payments.record(order.id, { method: "cash_on_delivery", amountMinor, reference }, CLERK);
  await world.payments.orders.confirm(order.id, { terms: "cash_on_delivery" });
  await cash(9000, "run 1");
  expect(await owedIds(world)).toEqual([order.id]);
  await cash(1000, "run 2");
  await world.settle();
  expect(await owedIds(world)).toEqual([]);
  expect(world.heardOf(order)).toEqual(["order.confirmed", "order.paid"]);
  expect(await ledger(world)).toEqual({ cash: 10_000, sales: -10_000 });
});

test("a mistake is reversed by a new entry, after which the order is owed and the reference is free", async () => {
  const world = await open();
  const [wrong, right] = [await world.order(), await world.order()];
  const mistake = await transfer(world, wrong, 10_000, "EFT 1");
  await world.settle();
  for (const _ of [1, 2]) await world.payments.payments.reverse(mistake.id, { reason: "Wrong order." }, CLERK);
  expect(await world.sql("select kind from paidonce.ledger order by sequence")).toEqual([
    { kind: "payment" },
    { kind: "payment_reversal" },
  ]);
  expect(await owedIds(world)).toEqual([wrong.id]);
  await transfer(world, right, 10_000, "EFT 1");
  expect(await ledger(world)).toEqual({ bank: 10_000, sales: -10_000 });
  await world.payments.orders.cancel(wrong.id);
  await world.settle();
  expect(world.heardOf(wrong)).toEqual(["order.paid", "order.confirmed", "payment.reversed", "order.cancelled"]);
});

test("a reversal holds back a ship notice that has not left, until the order is paid", async () => {
  const world = await open();
  const order = await world.order();
  await world.payments.payments.reverse((await transfer(world, order, 10_000, "EFT 1")).id, { reason: "A typo." });
  await transfer(world, order, 1000, "EFT 1");
  await world.settle();
  expect(world.heardOf(order)).not.toContain("order.confirmed");
  await transfer(world, order, 9000, "EFT 2");
  await world.pass(MINUTE);
  expect(world.heardOf(order)).toContain("order.confirmed");
  expect(await caseKinds(world)).toEqual([]);
});

test("after a reversal, money that went to the balance does not count towards the order too", async () => {
  const world = await open();
  const order = await world.order({ customer: ADA });
  const mistake = await transfer(world, order, 4000, "EFT 1");
  await transfer(world, order, 8000, "EFT 2");
  await world.settle();
  await world.payments.payments.reverse(mistake.id, { reason: "Another customer's." });
  expect((await world.get(order)).outstandingMinor).toBe(4000);
  await transfer(world, order, 4000, "EFT 3");
  expect(await world.get(order)).toMatchObject({ covered: true, outstandingMinor: 0 });
  expect(await balanceOf(world)).toBe(2000);
  expect(await caseKinds(world)).toEqual([]);
});

test("a refund of a transfer is recorded by hand, once, and never for more than came", async () => {
  const world = await open();
  const { refunds, payments } = world.payments;
  const order = await world.order();
  const { id: paymentId } = await transfer(world, order, 10_000, "EFT 1");
  const refund = (key: string, amountMinor: number, reference: string) =>
    refunds.create({ key, paymentId, amountMinor, byHand: { paidFrom: "bank", reference } }, CLERK);
  await expect(refunds.create({ key: "sent", paymentId })).rejects.toMatchObject({ code: "not_supported" });
  const first = await refund("a", 3000, "OUT 1");
  expect(await refund("b", 3000, "OUT 1")).toMatchObject({ id: first.id, status: "succeeded", origin: "by_hand" });
  await expect(refund("c", 7001, "OUT 2")).rejects.toMatchObject({ code: "refund_exceeds_balance" });
  await expect(payments.reverse(paymentId, { reason: "A typo." })).rejects.toMatchObject({ code: "not_supported" });
  await refund("c", 7000, "OUT 2");
  expect((await world.get(order)).status).toBe("refunded");
  expect(await ledger(world)).toEqual({ refunds: 10_000, sales: -10_000 });
});

test("a refund in the dashboard of a provider with no API for it is recorded by hand", async () => {
  const world = await open();
  const order = await world.paidOrder();
  const paymentId = order.payments[0].id;
  const byHand = { paidFrom: "provider", reference: "dashboard 1" } as const;
  await world.payments.refunds.create({ key: "refund", paymentId, amountMinor: 2500, byHand }, CLERK);
  await expect(world.payments.payments.reverse(paymentId, { reason: "No." })).rejects.toThrow(/Refund this one/);
  await world.pass(3 * DAY);
  await world.payments.reconcile();
  expect((await world.get(order)).refundedMinor).toBe(2500);
  expect(await caseKinds(world)).toEqual([]);
});
