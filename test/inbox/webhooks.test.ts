import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/platform/time.ts";
import { adapterFor, createWorld, type World } from "../support/world.ts";

const SHIPPED = ["order.paid", "order.confirmed"];

async function statuses(world: World) {
  return (await world.payments.events.list({ limit: 200 })).data.map(({ status }) => status).reverse();
}

describe.each(["stripe", "paystack"] as const)("on %s", (provider) => {
  const providers = [provider];

  test("a payment and its fee post to the ledger, with the event that caused them", async () => {
    const world = await createWorld({ providers });
    const order = await world.paidOrder();
    const [{ feeMinor }] = world.simulator.books();
    const lines = await world.sql(
      "select debit, credit, amount_minor::int as sum, event_id from paidonce.ledger order by sequence",
    );
    expect(lines).toMatchObject([
      { debit: "provider", credit: "sales", sum: 10_000 },
      { debit: "fees", credit: "provider", sum: feeMinor },
    ]);
    const event = await world.payments.events.get(lines[0].event_id);
    expect(event).toMatchObject({ status: "ok", orderId: order.id });
    expect(world.simulator.webhooks.raised.map((webhook) => webhook.request().body)).toContain(event.body);
  });

  test("a replayed event gets its own row, and changes nothing", async () => {
    const world = await createWorld({ providers });
    const order = await world.paidOrder();
    const originals = await statuses(world);
    for (const webhook of world.simulator.webhooks.raised)
      expect((await world.send(webhook.request())).status).toBe(200);
    await world.settle();
    expect(await statuses(world)).toEqual([...originals.map(() => "ok"), ...originals.map(() => "duplicated")]);
    expect(await world.get(order)).toEqual(order);
    expect(world.heardOf(order)).toEqual(SHIPPED);
  });

  test("copies that wait together share one look-up", async () => {
    const world = await createWorld({ providers });
    world.simulator.faults.webhook = () => ({ copies: 5, delayMs: 0 });
    await world.checkout();
    const calls = world.simulator.calls.length;
    await world.settle();
    expect(world.simulator.calls).toHaveLength(calls + 1);
  });

  test("events that arrive newest first end the same", async () => {
    const world = await createWorld({ providers });
    world.dropWebhooks();
    const { order, result } = await world.checkout();
    world.simulator.refund(result.paymentReference, 2500);
    for (const webhook of world.simulator.webhooks.raised.toReversed()) {
      await world.send(webhook.request());
      await world.settle();
    }
    expect(await world.get(order)).toMatchObject({
      paidMinor: 10_000,
      payments: [{}],
      refunds: [{ amountMinor: 2500 }],
    });
    expect(new Set(await statuses(world))).toEqual(new Set(["ok"]));
  });

  test("a decline that is heard of after the success is history, and the order stays paid", async () => {
    const world = await createWorld({ providers });
    world.simulator.faults.webhook = () => ({ copies: 1, delayMs: 30 * SECOND });
    const { order, attempt } = await world.checkout({}, { outcome: "declined" });
    world.simulator.faults.webhook = () => ({ copies: 1, delayMs: 0 });
    world.simulator.pay(attempt.id);
    await world.pass(MINUTE, 20 * SECOND);
    expect(await world.get(order)).toMatchObject({
      status: "confirmed",
      attempts: [{ status: "succeeded", declines: [{}] }],
    });
    expect(world.heardOf(order)).toEqual(SHIPPED);
  });

  test("a forged or unsigned delivery is refused, counted and not stored", async () => {
    const world = await createWorld({ providers });
    world.dropWebhooks();
    const { order } = await world.checkout();
    const genuine = world.simulator.webhooks.raised[0].request();
    expect((await world.send({ ...genuine, body: `${genuine.body} ` })).status).toBe(400);
    expect((await world.send({ ...genuine, headers: {} })).status).toBe(400);
    await world.settle();
    expect(await statuses(world)).toEqual([]);
    expect((await world.get(order)).status).toBe("pending");
    expect((await world.payments.accounts.list())[0].refused).toEqual({ bad_signature: 1, missing_signature: 1 });
  });

  test("a forged return pays nothing, even with another order's real reference", async () => {
    const world = await createWorld({ providers });
    const { attempt, result } = await world.checkout();
    const order = await world.order();
    await world.attempt(order);
    const query = `?status=success&reference=${attempt.id}&payment_intent=${result.paymentReference}`;
    for (const method of ["GET", "POST"] as const) {
      expect((await world.send({ method, url: `${order.payUrl}/return${query}` })).status).toBe(303);
    }
    expect(await world.get(order)).toMatchObject({ status: "pending", payments: [] });
  });

  test("a return by cross-site POST, with no cookie, settles the payment", async () => {
    const world = await createWorld({ providers });
    const { order, result } = await world.checkout();
    const headers = { origin: "https://provider.example", "sec-fetch-site": "cross-site" };
    await world.send({ ...result.browserReturn, method: "POST", headers, body: "a=b" });
    expect((await world.get(order)).status).toBe("confirmed");
  });

  test("an event that the API doesn't bear out yet is tried until it does", async () => {
    const world = await createWorld({ providers });
    const order = await world.order();
    const attempt = await world.attempt(order);
    world.clock.advance(20 * SECOND);
    world.simulator.faults.lagMs = 10 * SECOND;
    world.simulator.pay(attempt.id);
    await world.settle();
    expect([(await world.get(order)).status, await statuses(world)]).toEqual([
      "pending",
      expect.arrayContaining(["received"]),
    ]);
    await world.pass(20 * SECOND, 5 * SECOND);
    expect([(await world.get(order)).status, new Set(await statuses(world))]).toEqual(["confirmed", new Set(["ok"])]);
  });

  test("an event that comes before its order exists pays it soon after, with no further delivery", async () => {
    const world = await createWorld({ providers });
    const { order } = await world.checkout();
    await world.sql(`
      create table hidden_attempts as select * from paidonce.attempts; delete from paidonce.attempts;
      create table hidden_orders as select * from paidonce.orders; delete from paidonce.orders`);
    await world.pass(2 * SECOND, SECOND);
    expect(new Set(await statuses(world))).toEqual(new Set(["received"]));
    await world.sql(`
      insert into paidonce.orders overriding system value select * from hidden_orders;
      insert into paidonce.attempts overriding system value select * from hidden_attempts`);
    await world.pass(2 * SECOND);
    expect(world.heardOf(order)).toEqual(SHIPPED);
    expect(await world.openCases()).toEqual([]);
  });

  test("money of ours whose attempt never turns up goes to suspense, with a case, until its order does", async () => {
    const world = await createWorld({ providers });
    await world.checkout({ key: "lost" });
    await world.sql("delete from paidonce.attempts; delete from paidonce.history; delete from paidonce.orders");
    await world.pass(30 * MINUTE, 5 * MINUTE);
    expect(await world.openCases()).toMatchObject([{ kind: "unmatched_payment", orderId: null }]);
    expect(await world.sql("select credit from paidonce.ledger where kind = 'payment'")).toEqual([
      { credit: "suspense" },
    ]);

    const order = await world.order({ key: "lost" });
    await world.pass(2 * MINUTE);
    expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 10_000 });
    expect(await world.openCases()).toEqual([]);
  });

  test("another shop's payment on the same account is acknowledged and changes nothing", async () => {
    const ours = await createWorld({ providers });
    const theirs = await createWorld({ providers });
    const order = await ours.order({ key: "1001", reference: "1001" });
    await ours.attempt(order);
    const theirShop = theirs.open({ accounts: ours.accounts });
    const { id } = await theirShop.orders.create({
      key: "1001",
      reference: "1001",
      amountMinor: 10_000,
      currency: order.currency,
      customer: order.customer,
    });
    ours.simulator.pay((await theirShop.attempts.create(id)).id);
    await ours.settle();
    expect(new Set(await statuses(ours))).toEqual(new Set(["not_applicable"]));
    expect(await ours.get(order)).toMatchObject({ status: "pending", payments: [] });
    expect(await ours.openCases()).toEqual([]);
  });

  test("a staging copy's test payment never pays the live order with the same ids", async () => {
    const world = await createWorld({ providers });
    const { order } = await world.checkout();
    // The same rows, now as the live site has them. Even its signatures and look-ups reach the test side.
    await world.sql("update paidonce.accounts set mode = 'live'; update paidonce.orders set mode = 'live'");
    const live = world.open({ accounts: { [provider]: { ...(await adapterFor(world.simulator)), mode: "live" } } });
    await world.simulator.webhooks.deliverDue();
    await live.runOnce();
    await live.orders.refresh(order.id);
    expect(new Set(await statuses(world))).toEqual(new Set(["not_applicable"]));
    expect(await live.orders.get(order.id)).toMatchObject({ status: "pending", payments: [] });
    expect(await world.sql("select * from paidonce.ledger")).toEqual([]);
  });

  test.each([
    ["a short payment", { amountMinor: 7000 }, "short_payment", 7000],
    ["a wrong currency", { currency: "KES" }, "wrong_currency", 0],
  ])("%s is recorded with a case, and ships nothing", async (_name, pay, kind, paidMinor) => {
    const world = await createWorld({ providers });
    const { order } = await world.checkout({}, pay);
    await world.pass(HOUR, 30 * MINUTE);
    expect(await world.get(order)).toMatchObject({ status: "pending", paidMinor, payments: [pay] });
    expect(await world.openCases()).toMatchObject([{ kind, orderId: order.id }]);
    expect(world.heardOf(order)).toEqual(["case.opened"]);
  });

  test("money for a cancelled order is recorded with a case, and ships nothing", async () => {
    const world = await createWorld({ providers });
    const order = await world.order();
    const attempt = await world.attempt(order);
    await world.payments.orders.cancel(order.id);
    world.simulator.pay(attempt.id);
    await world.settle();
    expect(await world.get(order)).toMatchObject({ status: "cancelled", paidMinor: 10_000 });
    expect(await world.openCases()).toMatchObject([{ kind: "paid_after_cancel" }]);
    expect(world.heardOf(order)).toEqual(["order.cancelled", "case.opened"]);
  });

  test("one payment that can't be written holds up no other in its batch", async () => {
    const world = await createWorld({ providers });
    const orders = [];
    for (const amountMinor of [10_000, 10_013, 10_000, 10_000])
      orders.push((await world.checkout({ amountMinor })).order);
    await world.sql("alter table paidonce.payments add constraint unlucky check (amount_minor <> 10013)");
    await world.settle();
    expect(orders.map((order) => world.heardOf(order).length)).toEqual([2, 0, 2, 2]);
    await world.sql("alter table paidonce.payments drop constraint unlucky");
    await world.pass(2 * SECOND);
    expect(world.heardOf(orders[1])).toEqual(SHIPPED);
  });
});

test("a second charge under one attempt's id is recorded with a case, and ships nothing more", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.paidOrder();
  world.simulator.payElsewhere({ amountMinor: 10_000, currency: order.currency, attemptId: order.attempts[0].id });
  await world.settle();
  expect(await world.get(order)).toMatchObject({ paidMinor: 20_000, payments: [{}, {}] });
  expect(world.heardOf(order)).toEqual([...SHIPPED, "case.opened"]);
  expect(await world.openCases()).toMatchObject([
    { kind: "surplus_payment", remedies: expect.arrayContaining(["refund"]) },
  ]);
});

test("a payment on one account that names another account's attempt does not pay its order", async () => {
  const world = await createWorld({ providers: ["paystack", "stripe"] });
  const order = await world.order({ currency: "USD" });
  const attempt = await world.attempt(order);
  world.simulators.stripe.payElsewhere({ amountMinor: 10_000, currency: "USD", attemptId: attempt.id });
  await world.settle();
  expect(await world.get(order)).toMatchObject({ status: "pending", payments: [] });
  expect(await world.openCases()).toMatchObject([{ kind: "unmatched_payment" }]);
});
