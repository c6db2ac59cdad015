import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { choose, failNext, openKinds, referenceOf, refund, SHIPPED, theCase } from "../../support/money.ts";
import { createWorld, type WorldOptions } from "../../support/world.ts";

const newWorld = (options: Partial<WorldOptions> = {}) =>
  createWorld({ providers: ["stripe"], reconcileDaily: false, ...options });

const customer = { id: "customer-1" };

test("money that doesn't fit its order is a case, and each remedy ends it as it says", async () => {
  const world = await newWorld();
  const pay = { surplus_payment: { amountMinor: 12_000 }, short_payment: { amountMinor: 4000 } };
  const rows = [
    ["surplus_payment", "refund", { status: "confirmed", refundedMinor: 2000, covered: true }],
    ["surplus_payment", "credit", { status: "confirmed", payments: [{ creditedMinor: 2000 }] }],
    ["surplus_payment", "dismiss", { status: "confirmed", refundedMinor: 0 }],
    ["short_payment", "accept", { status: "confirmed", terms: "accepted" }],
    ["short_payment", "refund", { status: "pending", refundedMinor: 4000, outstandingMinor: 10_000 }],
    ["wrong_currency", "accept", { status: "confirmed", paidMinor: 0 }],
    ["wrong_currency", "refund", { status: "pending", refunds: [{ status: "succeeded", currency: "EUR" }] }],
    ["paid_after_cancel", "accept", { status: "confirmed", terms: null }],
    ["paid_after_cancel", "refund", { status: "cancelled", refundedMinor: 10_000 }],
    ["paid_after_cancel", "credit", { status: "cancelled", payments: [{ creditedMinor: 10_000 }] }],
  ] as const;
  for (const [kind, remedy, outcome] of rows) {
    const { order } = await world.checkout({ customer }, kind === "wrong_currency" ? { currency: "EUR" } : pay[kind]);
    if (kind === "paid_after_cancel") await world.payments.orders.cancel(order.id);
    await world.settle();
    const opened = await theCase(world, kind, order);
    await Promise.all([choose(world, opened, remedy), choose(world, opened, remedy)]);

    const what = `${kind}, ${remedy}`;
    expect(await world.get(order), what).toMatchObject(outcome);
    expect(world.heardOf(order).includes("order.confirmed"), what).toBe(outcome.status === "confirmed");
    const { actions } = await world.payments.cases.get(opened.id);
    expect(actions.filter(({ actor }) => actor !== null)).toMatchObject([
      { actor: "Operator", action: remedy, note: "Checked by hand." },
    ]);
  }
  await world.pass(2 * HOUR);
  await world.payments.reconcile();
  expect(await openKinds(world)).toEqual([]);
  expect((await world.payments.cases.list()).data).toHaveLength(rows.length);
});

test("a case takes only its own remedies, needs a note to be dismissed, and closes when its cause goes", async () => {
  const world = await newWorld();
  const { order } = await world.checkout({}, { amountMinor: 4000 });
  await world.settle();
  const short = await theCase(world, "short_payment");
  expect(short).toMatchObject({ evidence: { dueMinor: 10_000, heldMinor: 4000 }, account: "stripe" });
  await expect(choose(world, short, "credit")).rejects.toMatchObject({ code: "remedy_not_offered" });
  await expect(choose(world, short, "dismiss", { note: undefined })).rejects.toMatchObject({ code: "invalid_request" });

  world.simulator.pay((await world.attempt(order)).id);
  await world.settle();
  expect(world.heardOf(order)).toEqual(["case.opened", ...SHIPPED]);
  expect(await world.payments.cases.get(short.id)).toMatchObject({
    status: "resolved",
    remedies: [],
    actions: [{ action: "opened" }, { action: "closed", actor: null }],
  });
  await expect(choose(world, short, "refund")).rejects.toMatchObject({ code: "remedy_not_offered" });
});

test("whoever refunds a payment in suspense just as it is assigned is told so, and nothing goes back", async () => {
  const world = await newWorld();
  const { simulator } = world;
  const order = await world.order();
  const other = await world.attempt(await world.order());
  simulator.payElsewhere({
    amountMinor: 10_000,
    currency: simulator.currency,
    attemptId: other.id.replace(/-.*/, `-${"0".repeat(24)}`),
  });
  await world.settle();
  await world.pass(11 * MINUTE);
  const unmatched = await theCase(world, "unmatched_payment");
  simulator.faults.api = async () => {
    simulator.faults.api = () => undefined;
    await choose(world, unmatched, "assign", { orderId: order.id });
  };
  await expect(choose(world, unmatched, "refund")).rejects.toMatchObject({ code: "remedy_not_offered" });
  await world.settle();
  expect(await world.get(order)).toMatchObject({ status: "confirmed", refunds: [] });
});

test("a payment of ours that fits no order waits in suspense, to be assigned or refunded", async () => {
  const world = await newWorld();
  const { simulator } = world;
  const other = await world.attempt(await world.order());
  for (const [index, remedy] of (["assign", "refund"] as const).entries()) {
    // This installation's prefix, and then no order's id.
    const attemptId = other.id.replace(/-.*/, `-${String(index).repeat(24)}`);
    simulator.payElsewhere({ amountMinor: 10_000, currency: simulator.currency, attemptId });
    await world.settle();
    await world.pass(11 * MINUTE);
    const unmatched = await theCase(world, "unmatched_payment");
    const order = await world.order();
    await choose(world, unmatched, remedy, { orderId: order.id });

    const payment = await world.payments.payments.get(String(unmatched.paymentId));
    expect(payment).toMatchObject(remedy === "assign" ? { orderId: order.id } : { orderId: null, refundableMinor: 0 });
    expect(world.heardOf(order)).toEqual(remedy === "assign" ? SHIPPED : []);
    expect(await openKinds(world)).toEqual([]);
  }
});

test("a paid order that the shop's check refuses can be refunded, or shipped after all", async () => {
  const world = await newWorld({ confirm: () => ({ refuse: "Out of stock." }) });
  for (const [remedy, status] of [
    ["refund", "refunded"],
    ["accept", "confirmed"],
  ] as const) {
    const order = await world.paidOrder();
    const refused = await theCase(world, "confirmation_refused");
    expect(refused.summary).toContain("Out of stock.");
    await choose(world, refused, remedy);
    expect((await world.get(order)).status).toBe(status);
    expect(await openKinds(world)).toEqual([]);
  }
});

test("a ship notice is held back if the money leaves first, until it is accepted or the money returns", async () => {
  let shopIsUp = false;
  const shipped: string[] = [];
  const world = await newWorld({
    on: { "order.confirmed": ({ order }) => (shopIsUp ? shipped.push(order.id) : Promise.reject(new Error("down"))) },
  });
  const [accepted, won] = [await world.paidOrder(), await world.paidOrder()];
  await refund(world, accepted, 100);
  const dispute = String(world.simulator.dispute(referenceOf(won)));
  await world.settle();
  shopIsUp = true;
  await world.pass(MINUTE);
  expect(shipped).toEqual([]);

  await choose(world, await theCase(world, "shipment_held", accepted), "accept");
  await theCase(world, "shipment_held", won);
  world.simulator.settleDispute(dispute, "won");
  await world.settle();
  expect(shipped).toEqual([accepted.id, won.id]);
  expect(await openKinds(world)).toEqual([]);
});

test("a notice that fails for a day is parked with a case, and can be sent again", async () => {
  let shopIsUp = false;
  const world = await newWorld({ on: { "order.paid": () => shopIsUp || Promise.reject(new Error("down")) } });
  const order = await world.paidOrder();
  await world.pass(30 * HOUR, 3 * HOUR);
  expect(world.heardOf(order)).toEqual(["order.confirmed", "case.opened"]);
  shopIsUp = true;
  expect((await choose(world, await theCase(world, "notice_parked"), "resend")).status).toBe("resolved");
  expect((await world.payments.notices.list({ type: "order.paid" })).data).toMatchObject([{ status: "delivered" }]);
});

test("money taken back beyond a payment, or after it was spent, is a case until it returns", async () => {
  const world = await newWorld();
  const refunded = await world.paidOrder();
  await refund(world, refunded, 4000);
  const topUp = await world.paidOrder({ kind: "top_up", customer });
  const sale = await world.order({ customer });
  await world.payments.payments.record(sale.id, { method: "balance", amountMinor: 10_000, reference: "spend" });
  const disputes = [refunded, topUp].map((order) => String(world.simulator.dispute(referenceOf(order), 10_000)));
  await world.settle();
  await theCase(world, "over_refunded", refunded);
  await theCase(world, "balance_overdrawn");
  await choose(world, await theCase(world, "dispute_open", topUp), "dismiss");
  await world.pass(DAY);
  expect((await openKinds(world)).sort()).toEqual(["balance_overdrawn", "dispute_open", "over_refunded"]);

  for (const dispute of disputes) world.simulator.settleDispute(dispute, "won");
  await world.settle();
  expect(await openKinds(world)).toEqual([]);
});

test("a reservation is a case when it is for another sum, is about to lapse, or has lapsed", async () => {
  const world = await newWorld();
  const reserve = async (pay = {}) => {
    const order = await world.order();
    world.simulator.pay((await world.attempt(order, { reserve: true })).id, pay);
    await world.settle();
    return order;
  };
  const [odd, captured, forgotten] = [await reserve({ amountMinor: 9000 }), await reserve(), await reserve()];
  await choose(world, await theCase(world, "reservation_mismatch", odd), "accept");
  expect(world.heardOf(odd)).toContain("order.confirmed");

  await world.pass(5 * DAY);
  expect((await choose(world, await theCase(world, "reservation_expiring", captured), "recheck")).status).toBe("open");
  await world.payments.orders.capture(captured.id, { key: "invoice" });
  await world.pass(3 * DAY);
  expect(await openKinds(world, captured)).toEqual([]);
  expect(await openKinds(world, forgotten)).toEqual(["reservation_lost"]);
  await world.payments.orders.cancel(forgotten.id);
  expect(await openKinds(world, forgotten)).toEqual([]);
});

test("a capture that the provider refuses is a case until the order is paid", async () => {
  const world = await newWorld();
  const order = await world.order();
  world.simulator.pay((await world.attempt(order, { reserve: true })).id);
  await world.settle();
  const body = JSON.stringify({ error: { type: "invalid_request_error", message: "The issuer said no." } });
  const refusing = world.open({
    network: async (request) =>
      request.url.endsWith("/capture") ? { status: 400, headers: {}, body } : world.send(request),
  });
  expect((await refusing.orders.capture(order.id, { key: "first" })).status).toBe("failed");
  expect((await theCase(world, "operation_refused")).summary).toContain("The issuer said no.");
  await world.payments.orders.capture(order.id, { key: "second" });
  expect(await openKinds(world)).toEqual([]);
});

test("an answer that we can't interpret is a case until the provider's answer makes sense", async () => {
  const world = await newWorld({ providers: ["paystack"] });
  const order = await world.paidOrder();
  world.dropWebhooks();
  world.simulator.refund(referenceOf(order), 100);
  const puzzled = world.open({
    async network(request) {
      const response = await world.send(request);
      return { ...response, body: response.body.replaceAll('"processed"', '"needs-attention"') };
    },
  });
  await puzzled.reconcile();
  const oddity = await theCase(world, "provider_oddity");
  failNext(world.simulator, "read", "unreachable");
  await expect(choose(world, oddity, "recheck")).rejects.toMatchObject({ code: "provider_unavailable" });
  expect((await choose(world, oddity, "recheck")).status).toBe("resolved");
  expect((await world.get(order)).refundedMinor).toBe(100);
});
