import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import {
  caseKinds,
  failNextMoneyCall,
  ledger,
  owedIds,
  taken,
  transfer,
  worldWithReservation,
} from "../../support/ways-to-pay.ts";

describe.each(["klarna", "stripe", "myfatoorah"] as const)("a reservation on %s", (provider) => {
  test("bills a short shipment: the rest is released, and is no refund, credit or underpayment", async () => {
    const { world, order, capture, atProvider } = await worldWithReservation(provider);
    expect(await world.get(order)).toMatchObject({
      ...(provider === "klarna" ? { status: "confirmed", terms: "reservation" } : { status: "pending" }),
      reservedMinor: 10_000,
      paidMinor: 0,
    });
    await expect(capture("too much", { amountMinor: 10_001 })).rejects.toMatchObject({
      code: "capture_exceeds_reservation",
    });
    const captures = await Promise.all([1, 2].map(() => capture("invoice 1", { amountMinor: 6000 })));
    expect(captures[0].id).toBe(captures[1].id);
    await expect(capture("invoice 1", { amountMinor: 5000 })).rejects.toMatchObject({ code: "key_reused" });
    await expect(capture("invoice 2")).rejects.toMatchObject({ code: "nothing_reserved" });
    await world.pass(4 * DAY, 2 * DAY);

    expect(await world.get(order)).toMatchObject({
      status: "confirmed",
      covered: true,
      dueMinor: 6000,
      paidMinor: 6000,
      reservedMinor: 0,
      refunds: [],
      captures: [{ status: "succeeded" }],
    });
    expect(atProvider()).toMatchObject({ status: "ended", capturedMinor: 6000, releasedMinor: 4000 });
    expect(await world.payments.reconcile()).toMatchObject([{ counts: { mismatched: 0, repaired: 0 } }]);
    expect(await ledger(world)).toEqual({ sales: -6000 });
    expect(world.heardOf(order).sort()).toEqual(["order.confirmed", "order.paid"]);
  });

  test("is voided by cancelling", async () => {
    const { world, order, capture, atProvider } = await worldWithReservation(provider);
    expect(await world.payments.orders.cancel(order.id)).toMatchObject({ status: "cancelled", reservedMinor: 0 });
    expect(atProvider()).toMatchObject({ status: "ended", releasedMinor: 10_000 });
    await expect(capture("invoice")).rejects.toMatchObject({ code: "nothing_reserved" });
    expect(await caseKinds(world)).toEqual([]);
  });

  test("is voided even if the first call is lost and its key expires during downtime", async () => {
    const { world, order, atProvider } = await worldWithReservation(provider);
    failNextMoneyCall(world, "unreachable");
    await world.payments.orders.cancel(order.id);
    expect(atProvider()).toMatchObject({ status: "held" });
    await world.pass(2 * DAY);
    expect(atProvider()).toMatchObject({ status: "ended", releasedMinor: 10_000 });
    expect(await caseKinds(world)).toEqual([]);
  });

  test("is warned of days before it lapses; after that it can't be captured and the order is unpaid", async () => {
    const { world, order, capture, atProvider } = await worldWithReservation(provider);
    const untilLapseMs = () => Number(atProvider()?.expiresAt) - world.clock.now();
    await world.pass(DAY);
    expect(await caseKinds(world)).toEqual([]);
    await world.pass(untilLapseMs() - 2 * DAY);
    expect(await caseKinds(world)).toEqual(["reservation_expiring"]);
    world.clock.advance(untilLapseMs() + HOUR);
    await expect(capture("invoice")).rejects.toMatchObject({ code: "nothing_reserved" });
    await world.settle();
    expect(await caseKinds(world)).toEqual(["reservation_lost"]);
    expect(await world.get(order)).toMatchObject({ covered: false, reservedMinor: 0, outstandingMinor: 10_000 });
    if (provider !== "klarna") expect(world.heardOf(order)).not.toContain("order.confirmed");

    world.simulator.pay((await world.attempt(order)).id);
    await world.pass(MINUTE);
    expect(await caseKinds(world)).toEqual([]);
  });

  test.each(["lost_reply", "unreachable"] as const)("is captured once when the call ends in %s", async (fault) => {
    const { world, order, capture } = await worldWithReservation(provider);
    world.dropWebhooks();
    failNextMoneyCall(world, fault);
    expect(await capture("invoice", { amountMinor: 6000 })).toMatchObject({ status: "pending" });
    await expect(world.payments.orders.cancel(order.id)).rejects.toMatchObject({ code: "transition_refused" });
    await world.pass(2 * MINUTE, MINUTE);
    expect(await capture("invoice", { amountMinor: 6000 })).toMatchObject({ status: "succeeded" });
    expect(await world.get(order)).toMatchObject({ covered: true, dueMinor: 6000 });
    expect(taken(world)).toEqual([6000]);
  });

  test("follows a capture that staff make in the provider's portal", async () => {
    const { world, order, attempt } = await worldWithReservation(provider);
    world.dropWebhooks();
    world.simulator.capture(attempt.id, 6000);
    world.simulator.release(attempt.id);
    await world.pass(6 * HOUR);
    expect(await world.get(order)).toMatchObject({ status: "confirmed", dueMinor: 6000, paidMinor: 6000, refunds: [] });
    expect(await caseKinds(world)).toEqual([]);
  });
});

test("a card hold ships only on named terms, takes one capture, and is a case if staff void it", async () => {
  const { world, order, attempt, capture } = await worldWithReservation("stripe");
  await expect(world.payments.orders.confirm(order.id)).rejects.toMatchObject({ code: "order_not_covered" });
  await expect(capture("invoice", { amountMinor: 1000, final: false })).rejects.toMatchObject({
    code: "not_supported",
  });
  await world.payments.orders.confirm(order.id, { terms: "card hold" });
  await world.settle();
  expect(world.heardOf(order)).toEqual(["order.confirmed"]);
  world.simulator.release(attempt.id);
  await world.settle();
  expect(await caseKinds(world)).toEqual(["reservation_lost"]);
  expect(await owedIds(world)).toEqual([order.id]);
});

describe("several invoices", () => {
  const part = (amountMinor: number) => ({ amountMinor, final: false });

  test("never add up to more than was reserved, and the buyer is not asked to pay in between", async () => {
    const { world, order, capture, atProvider } = await worldWithReservation("klarna");
    const results = await Promise.allSettled(["a", "b", "c", "d"].map((key) => capture(key, part(3000))));
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(3);
    await world.pass(MINUTE);
    expect(await world.get(order)).toMatchObject({ paidMinor: 9000, reservedMinor: 1000, covered: false });
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "payment_processing" });
    expect(await world.payments.orders.release(order.id)).toMatchObject({ dueMinor: 9000, covered: true });
    expect(atProvider()).toMatchObject({ capturedMinor: 9000, releasedMinor: 1000 });
    expect(await caseKinds(world)).toEqual([]);
  });

  test("leave nothing owed for goods that came back between them", async () => {
    const { world, order, capture } = await worldWithReservation("klarna");
    const { refunds } = world.payments;
    const first = await capture("invoice 1", part(4000));
    await refunds.create({ key: "return 1", paymentId: String(first.paymentId) });
    const second = await capture("invoice 2");
    await world.pass(HOUR);
    expect(await world.get(order)).toMatchObject({ paidMinor: 10_000, refundedMinor: 4000, outstandingMinor: 0 });
    expect(await owedIds(world)).toEqual([]);
    expect(await caseKinds(world)).toEqual([]);
    await refunds.create({ key: "return 2", paymentId: String(second.paymentId) });
    await world.pass(HOUR);
    expect((await world.get(order)).status).toBe("refunded");
  });

  test("can be closed by the shop after the rest has lapsed", async () => {
    const { world, order, capture } = await worldWithReservation("klarna");
    await capture("invoice 1", part(4000));
    await world.pass(40 * DAY);
    expect(await caseKinds(world)).toEqual(["reservation_lost"]);
    expect(await world.payments.orders.release(order.id)).toMatchObject({ dueMinor: 4000, covered: true });
    expect(await caseKinds(world)).toEqual([]);
  });

  test("end with the final one, even if the rest lapses before its release gets through", async () => {
    const { world, order, capture } = await worldWithReservation("klarna");
    let calls = 0;
    world.simulator.faults.api = ({ kind }) => (kind === "money" && ++calls > 1 ? "unreachable" : undefined);
    await capture("invoice 1", { amountMinor: 4000 });
    await world.settle();
    await world.pass(40 * DAY);
    expect(await world.get(order)).toMatchObject({ dueMinor: 4000, covered: true });
    expect(await caseKinds(world)).toEqual([]);
  });

  test("never bill what the buyer has paid in another way", async () => {
    const { world, order, capture, atProvider } = await worldWithReservation("klarna");
    await transfer(world, order, 3000, "EFT 1");
    expect(await capture("invoice")).toMatchObject({ amountMinor: 7000 });
    await world.pass(MINUTE);
    expect(await world.get(order)).toMatchObject({ paidMinor: 10_000, covered: true });
    expect(atProvider()).toMatchObject({ capturedMinor: 7000, releasedMinor: 3000 });
    expect(await caseKinds(world)).toEqual([]);
  });
});
