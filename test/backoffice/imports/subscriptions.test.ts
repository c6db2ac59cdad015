import { expect, test } from "vitest";
import { type Network, systemNetwork } from "../../../src/platform/network.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { choose, openKinds, theCase } from "../../support/money.ts";
import { iso } from "../reports/support.ts";
import { dayOf, expectReportToMatchProvider, finishRefunds, switchingShop } from "./support.ts";

/** The simulator has no plans, so each of its transactions is put on one on the way to us. */
const onAPlan: Network = async (request, timeoutMs) => {
  const response = await systemNetwork(request, timeoutMs);
  return { ...response, body: response.body.replaceAll('"plan":{}', '"plan":"PLN_1"') };
};

test("renewals under the provider's own plan are each booked, and share one case", async () => {
  const world = await switchingShop({ providers: ["paystack"], network: onAPlan });
  const { simulator } = world;
  simulator.faults.webhook = () => ({ copies: 2, delayMs: 0 });
  const renewals = Array.from({ length: 12 }, () => world.sell());
  await world.pass(2 * HOUR, HOUR);
  expect(await world.found(renewals[0])).toMatchObject([{ kind: "imported", status: "paid", paidMinor: 10_000 }]);
  expect(world.heard.map(({ type }) => type)).toEqual(["case.opened"]);

  await choose(world, await theCase(world, "foreign_subscriptions"), "dismiss");
  world.sell();
  simulator.refund(renewals[0], 1000);
  finishRefunds(world);
  await world.pass(2 * HOUR, HOUR);
  expect((await world.payments.reconcile())[0].counts).toMatchObject({ matched: 14, mismatched: 0 });
  expect(await openKinds(world)).toEqual([]);
  expect((await world.importAll()).counts).toMatchObject({ imported: 0, alreadyImported: 13 });
  await expectReportToMatchProvider(world);
});

test("another system's subscribers on Billing make a few cases, and not one each", async () => {
  const world = await switchingShop({ providers: ["stripe"] });
  for (let subscriber = 0; subscriber < 14; subscriber++)
    (world.simulator as StripeSimulator).billing.buy({ customerId: null });
  await world.settle();
  await world.pass(31 * DAY);
  await world.payments.reconcile();
  expect((await openKinds(world)).sort()).toEqual([
    "foreign_subscriptions",
    ...Array(10).fill("purchase_without_customer"),
  ]);
  await expectReportToMatchProvider(world);
});

test.each(["before", "after"])("a subscription's old invoices count once, imported %s it renews", async (when) => {
  const world = await switchingShop({ providers: ["stripe"], account: { entitlements: { monthly: ["pro"] } } });
  const { simulator, clock, since, payments } = world;
  const { webhook } = simulator.faults;
  world.dropWebhooks();
  (simulator as StripeSimulator).billing.buy({ customerId: "ann" });
  clock.advance(45 * DAY);
  expect(simulator.books()).toHaveLength(2);
  // The shop moves to paidonce today.
  await world.sql("update paidonce.accounts set created_at = $1", [iso(clock.now())]);
  const moved = world.open();
  if (when === "before") expect((await world.importAll({}, moved)).counts.imported).toBe(2);

  if (when === "before") simulator.faults.webhook = webhook;
  clock.advance(20 * DAY);
  await simulator.webhooks.deliverDue();
  await moved.sweep();
  expect((await world.importAll({}, moved)).counts).toMatchObject({ imported: when === "after" ? 2 : 0, ours: 1 });
  await moved.sweep();
  expect(world.heard.map(({ type }) => type).sort()).toEqual(["access.started", "order.paid"]);
  const { data } = await payments.reports.payments({ from: iso(since), to: iso(clock.now() + DAY), by: "day" });
  expect(data.map(({ period }) => period)).toEqual([0, 30, 65].map((days) => dayOf(since + days * DAY)));
  expect(await openKinds(world)).toEqual([]);
  await expectReportToMatchProvider(world);
});
