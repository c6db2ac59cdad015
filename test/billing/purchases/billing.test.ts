import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { createWorld } from "../../support/world.ts";
import { viewsOf } from "./support.ts";

async function shop() {
  const world = await createWorld({ providers: ["stripe"], account: { entitlements: { monthly: ["pro"] } } });
  const stripe = world.simulator as StripeSimulator;
  return { ...world, ...viewsOf(world), stripe, billing: stripe.billing };
}

test("each paid invoice is one payment with its fee, however often and in whatever form it is announced", async () => {
  const { stripe, billing, ...world } = await shop();
  stripe.quirks.twinEvents = "thin";
  stripe.faults.webhook = () => ({ copies: 2, delayMs: 0 });
  stripe.faults.reorder = true;
  billing.buy({ customerId: "ann", trial: true });
  await world.settle();
  expect([await world.access("ann"), await world.orders()]).toEqual([["pro"], []]);
  await world.pass(60 * DAY, 30 * DAY);

  const booked = await world.sql(
    "select reference, fee_minor::int, indicative from paidonce.payments order by position",
  );
  expect(booked).toEqual(
    stripe.books().map(({ reference, feeMinor }) => ({ reference, fee_minor: feeMinor, indicative: false })),
  );
  expect(await world.orders()).toMatchObject(Array(2).fill({ status: "paid", paidMinor: 999 }));
  expect(world.heard.map(({ type }) => type)).toEqual(["access.started", "order.paid", "order.paid"]);
  expect(await world.sql("select type from paidonce.events where status in ('failed', 'received')")).toEqual([]);
});

test("access follows the subscription through past due, unpaid, recovery and cancellation", async () => {
  const { billing, ...world } = await shop();
  const id = billing.buy({ customerId: "ann" });
  billing.failBilling(id);
  const after = async (ms: number) => {
    await world.pass(ms);
    return [(await world.purchases())[0].state, await world.access("ann")];
  };
  expect(await after(33 * DAY)).toEqual(["grace", ["pro"]]);
  expect(await after(4 * DAY)).toEqual(["on_hold", []]);
  billing.recover(id);
  billing.cancel(id);
  expect(await after(29 * DAY)).toEqual(["active", ["pro"]]);
  expect(await after(DAY)).toEqual(["expired", []]);
  expect(await world.orders()).toHaveLength(2);
});

test("an invoice's payment can be refunded and disputed, and access still follows the subscription", async () => {
  const { stripe, billing, payments, ...world } = await shop();
  billing.buy({ customerId: "ann" });
  await world.settle();
  const [order] = await world.orders();
  const [{ id: paymentId, providerReference }] = order.payments;
  await payments.refunds.create({ key: "part", paymentId, amountMinor: 300 });
  stripe.refund(providerReference, 200);
  await world.settle();
  expect([(await world.get(order)).refundedMinor, await world.caseKinds()]).toEqual([500, []]);
  stripe.dispute(providerReference, 499);
  await world.settle();
  expect([await world.caseKinds(), await world.access("ann")]).toEqual([["dispute_open"], ["pro"]]);
});

test("with every webhook lost, reconciliation finds the subscription and its period's end finds the renewal", async () => {
  const { stripe, billing, payments, ...world } = await shop();
  world.dropWebhooks();
  billing.buy({ customerId: "ann" });
  billing.buy({ customerId: null });
  stripe.refund(stripe.books()[0].reference, 100);
  expect((await payments.reconcile({ dryRun: true }))[0].counts).toMatchObject({ needsRepair: 1 });
  expect((await payments.reconcile())[0].counts).toMatchObject({ repaired: 1, mismatched: 0, notOurs: 1 });
  await world.pass(30 * DAY + HOUR);
  expect(await world.orders()).toMatchObject([
    { status: "paid", refundedMinor: 100 },
    { status: "paid", refundedMinor: 0 },
  ]);
  expect(await world.access("ann")).toEqual(["pro"]);
});

test("a slow look-up that ends after a later one takes nothing back", async () => {
  const { stripe, billing, payments, ...world } = await shop();
  const proof = billing.buy({ customerId: "ann" });
  world.dropWebhooks();
  // The subscription has been read as active by the time that its invoices are asked for.
  stripe.faults.api = async ({ path }) => {
    if (path !== "/v1/invoices") return undefined;
    stripe.faults.api = () => undefined;
    billing.expire(proof);
    await payments.purchases.check({ account: "stripe", customerId: "ann", proof });
    return undefined;
  };
  const { data } = await payments.purchases.check({ account: "stripe", customerId: "ann", proof });
  expect([data[0].state, await world.access("ann"), (await world.orders()).length]).toEqual(["expired", [], 1]);
});

test("a subscription that names no customer is booked with a case, until it is assigned", async () => {
  const { billing, payments, ...world } = await shop();
  billing.buy({ customerId: null });
  await world.settle();
  const [open] = await world.openCases();
  expect(await payments.cases.resolve(open.id, { remedy: "recheck" })).toMatchObject({
    kind: "purchase_without_customer",
    status: "open",
  });
  await payments.purchases.assign(String(open.evidence.purchaseId), { customerId: "ann" });
  await world.settle();
  expect([await world.access("ann"), await world.caseKinds()]).toEqual([["pro"], []]);
  expect(await world.orders()).toMatchObject([{ paidMinor: 999, customer: { id: "ann" } }]);
});
