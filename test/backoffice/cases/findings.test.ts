import { randomUUID } from "node:crypto";
import { Webhook } from "svix";
import { expect, test } from "vitest";
import { systemNetwork } from "../../../src/platform/network.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { viewsOf } from "../../billing/purchases/support.ts";
import { createShop, hiddenOf, signedIn } from "../../edges/console/support.ts";
import { choose, ledgerOf, openKinds, referenceOf, theCase } from "../../support/money.ts";

const ANN = randomUUID();

async function disputeEvent(world) {
  const body = JSON.stringify({ type: "dispute.lost", data: {} });
  const at = new Date(Math.floor(world.clock.now() / 1000) * 1000);
  const signature = new Webhook(world.simulator.settings.webhookSecret).sign("msg_1", at, body);
  const headers = { "svix-id": "msg_1", "svix-timestamp": String(at.getTime() / 1000), "svix-signature": signature };
  expect((await fetch(`${world.url}/webhooks/stitch`, { method: "POST", body, headers })).ok).toBe(true);
  await world.settle();
  return theCase(world, "event_failed");
}

test("money that PayFast took back with no refund is booked as a chargeback, from the console", async () => {
  const world = await createShop({
    providers: ["payfast"],
    async network(request, timeoutMs) {
      const hidden = request.url.includes("/refunds/");
      return hidden ? { status: 200, headers: {}, body: '{"transactions":[]}' } : systemNetwork(request, timeoutMs);
    },
  });
  const order = await world.paidOrder();
  world.simulator.refund(referenceOf(order), 4000);
  await world.pass(HOUR);
  await world.payments.reconcile();
  const operator = await signedIn(world);
  const path = `/console/do/remedy?id=${(await theCase(world, "provider_oddity")).id}&remedy=record_chargeback`;
  const typed = { amountMinor: "40", currency: "zar", note: "A chargeback" };
  const reviewed = await operator.send(path, { ...hiddenOf(await operator.send(path)), ...typed });
  expect((await operator.send(path, hiddenOf(reviewed))).status).toBe(303);
  await world.pass(2 * DAY, DAY);
  expect(await world.get(order)).toMatchObject({ disputedMinor: 4000, payments: [{ refundableMinor: 6000 }] });
  expect(await ledgerOf(world, order, "dispute")).toEqual(["disputes provider 4000"]);
  expect(await openKinds(world)).not.toContain("provider_oddity");
  expect((await world.payments.audit()).violations).toEqual([]);
});

test("a dispute at Stitch is booked on the payment that a person names, once", async () => {
  const world = await createShop({ providers: ["stitch"] });
  const order = await world.paidOrder();
  const found = await disputeEvent(world);
  const record = (input) => choose(world, found, "record_chargeback", input);
  const paymentId = order.payments[0].id;
  await expect(record({ amountMinor: 10_000 })).rejects.toThrow(/paymentId: is required/);
  await expect(record({ paymentId })).rejects.toThrow(/amountMinor: is required/);
  await expect(record({ paymentId, amountMinor: 10_001 })).rejects.toThrow(/At most 100.00/);
  await expect(record({ paymentId, amountMinor: 100, currency: "USD" })).rejects.toThrow(/must be the payment's/);
  for (const _click of [1, 2]) expect((await record({ paymentId, amountMinor: 10_000 })).status).toBe("resolved");
  expect(await ledgerOf(world, order, "dispute")).toEqual(["disputes provider 10000"]);
  expect(world.heard.map(({ type }) => type)).toContain("dispute.lost");
  expect((await world.payments.audit()).violations).toEqual([]);
});

test("a person ends a rental whose end the store won't give, and it stays ended", async () => {
  const world = await createShop({
    stores: ["google-play"],
    async network(request, timeoutMs) {
      const body = JSON.stringify({ error: { message: "forbidden", errors: [{ reason: "forbidden" }] } });
      const hidden = request.url.includes("/oneTimeProducts/");
      return hidden ? { status: 403, headers: {}, body } : systemNetwork(request, timeoutMs);
    },
  });
  const { access } = viewsOf(world);
  world.stores["google-play"].buy({ customerId: ANN, product: "lifetime", rental: true });
  await world.settle();
  const found = await theCase(world, "purchase_oddity");
  await expect(choose(world, found, "record_price", { amountMinor: 1, currency: "USD" })).rejects.toThrow(/no price/);
  expect(await access(ANN)).toEqual(["lifetime"]);
  await choose(world, found, "end_access");
  await world.pass(8 * DAY, 4 * DAY);
  expect([await access(ANN), await openKinds(world)]).toEqual([[], []]);
  expect((await world.payments.audit()).violations).toEqual([]);
});

test("a store's charge with no price joins the takings at the price that a person finds", async () => {
  const world = await createShop({
    stores: ["google-play"],
    async network(request, timeoutMs) {
      const response = await systemNetwork(request, timeoutMs);
      return { ...response, body: response.body.replace(/"currencyCode": ?"USD"/g, '"currencyCode":"QQQ"') };
    },
  });
  const { orders } = viewsOf(world);
  world.stores["google-play"].buy({ customerId: ANN });
  await world.settle();
  await world.pass(4 * HOUR, HOUR);
  const found = await theCase(world, "purchase_oddity");
  expect(await orders()).toEqual([]);
  expect((await choose(world, found, "record_price", { amountMinor: 999, currency: "EUR" })).status).toBe("resolved");
  await world.pass(3 * DAY, DAY);
  expect([await orders(), await openKinds(world)]).toMatchObject([[{ paidMinor: 999, currency: "EUR" }], []]);
  expect((await world.payments.audit()).violations).toEqual([]);
});
