import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { createClub } from "../../billing/memberships/support.ts";
import { CLERK, caseKinds, ledger } from "../../support/ways-to-pay.ts";
import { createWorld } from "../../support/world.ts";

async function inquiredOrder() {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const stripe = world.simulator as StripeSimulator;
  const order = await world.paidOrder();
  const [payment] = order.payments;
  const reference = stripe.inquire(payment.providerReference);
  await world.settle();
  const refund = () => world.payments.refunds.create({ key: "r", paymentId: payment.id, amountMinor: 10_000 });
  const opened = () =>
    world.heard.filter(({ type }) => type === "dispute.opened").map(({ dispute }) => dispute.inquiry);
  return { world, stripe, order, reference, refund, opened };
}

test("an inquiry has a case and takes nothing, so the refund that ends it goes through", async () => {
  const { world, stripe, order, reference, refund } = await inquiredOrder();
  expect(await world.get(order)).toMatchObject({ disputedMinor: 0, disputes: [{ status: "open", inquiry: true }] });
  expect(await caseKinds(world)).toEqual(["dispute_open"]);

  expect(await refund()).toMatchObject({ status: "succeeded" });
  stripe.settleDispute(reference, "won");
  await world.settle();
  expect(await ledger(world)).toEqual({ sales: -10_000, refunds: 10_000 });
  expect(await caseKinds(world)).toEqual([]);
});

test("a dismissed inquiry that becomes a chargeback is news again, and forbids the refund", async () => {
  const { world, stripe, order, reference, refund, opened } = await inquiredOrder();
  const [{ id }] = await world.openCases();
  await world.payments.cases.resolve(id, { remedy: "dismiss", note: "Answered." }, CLERK);
  stripe.escalateDispute(reference);
  await world.settle();
  expect(await world.get(order)).toMatchObject({ disputedMinor: 10_000, disputes: [{ inquiry: false }] });
  expect(opened()).toEqual([true, false]);
  expect(await caseKinds(world)).toEqual(["dispute_open"]);
  await expect(refund()).rejects.toMatchObject({ code: "payment_disputed" });
});

test("a lagging read doesn't turn a chargeback back into an inquiry", async () => {
  const { world, stripe, order, reference } = await inquiredOrder();
  await world.pass(2 * HOUR);
  stripe.escalateDispute(reference);
  await world.settle();
  stripe.faults.lagMs = 10 * MINUTE;
  expect(await world.payments.orders.refresh(order.id)).toMatchObject({ disputedMinor: 10_000 });
  expect(await ledger(world)).toEqual({ sales: -10_000, disputes: 10_000 });
});

test("an inquiry that was stored as a chargeback is put right by its next look-up", async () => {
  const { world, order, opened } = await inquiredOrder();
  await world.sql("update paidonce.disputes set inquiry = false; update paidonce.orders set disputed_minor = 10000");
  await world.pass(DAY);
  expect(await world.get(order)).toMatchObject({ disputedMinor: 0, disputes: [{ inquiry: true }] });
  expect(opened()).toHaveLength(1);
});

test("a member keeps access during an inquiry, and loses it to a chargeback", async () => {
  const club = await createClub();
  const stripe = club.simulator as StripeSimulator;
  await club.join();
  const reference = stripe.inquire(stripe.books().at(-1).reference);
  await club.days(1);
  expect(await club.hasAccess()).toBe(true);
  stripe.escalateDispute(reference);
  await club.settle();
  expect(await club.hasAccess()).toBe(false);
});
