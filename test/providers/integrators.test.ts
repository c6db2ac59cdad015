// Each test replays something that broke another project's integration.
import { createHmac, randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Rig } from "../../src/kit/conformance/rig.ts";
import type { StoreName } from "../../src/kit/testing/index.ts";
import { systemNetwork } from "../../src/platform/network.ts";
import { DAY, HOUR, MINUTE } from "../../src/platform/time.ts";
import { ikhokha } from "../../src/providers/gateways/ikhokha/index.ts";
import { ikhokhaSimulator } from "../../src/providers/gateways/ikhokha/simulator/index.ts";
import { klarna } from "../../src/providers/gateways/klarna/index.ts";
import { klarnaSimulator } from "../../src/providers/gateways/klarna/simulator/index.ts";
import { storeShop, viewsOf } from "../billing/purchases/support.ts";
import { createWorld } from "../support/world.ts";

const [ANN, BOB] = [randomUUID(), randomUUID()];

/** A store whose answers pass through `edit`, as a reviver of `JSON.parse`. */
async function editedShop(name: StoreName, edit: (key: string, value) => unknown) {
  const world = await createWorld({
    providers: ["paystack"],
    stores: [name],
    async network(request, ...rest) {
      expect(new URL(request.url).origin).toBe(world.stores[name].url);
      const response = await systemNetwork(request, ...rest);
      return { ...response, body: response.body && JSON.stringify(JSON.parse(response.body, edit)) };
    },
  });
  return { ...world, ...viewsOf(world), store: world.stores[name] };
}

describe("App Store", () => {
  test("a renewal that comes without the account token stays its customer's", async () => {
    const { store, ...shop } = await storeShop("app-store");
    store.buy({ customerId: ANN });
    await shop.settle();
    store.purchases()[0].customerId = null;
    await shop.pass(31 * DAY);
    expect((await shop.orders()).map(({ customer }) => customer.id)).toEqual([ANN, ANN]);
    expect([await shop.access(ANN), await shop.caseKinds()]).toEqual([["pro"], []]);
  });
});

describe("Google Play", () => {
  test("a slow payment that has no order id yet, and is then declined, ships nothing", async () => {
    let purchaseState = "PENDING";
    const { store, ...shop } = await editedShop("google-play", (_, value) =>
      value?.productLineItem
        ? { ...value, orderId: undefined, purchaseCompletionTime: undefined, purchaseStateContext: { purchaseState } }
        : value,
    );
    store.buy({ customerId: ANN, product: "lifetime" });
    await shop.settle();
    expect(await shop.purchases()).toMatchObject([{ state: "pending" }]);
    purchaseState = "CANCELLED";
    await shop.pass(2 * HOUR);
    expect([await shop.purchases(), await shop.orders()]).toMatchObject([[{ state: "expired" }], []]);
  });

  test("a refunded one-off that reads as pending loses its access, and its refund is booked", async () => {
    const { store, ...shop } = await editedShop("google-play", (_, value) =>
      value === "CANCELLED" ? "PENDING" : value,
    );
    const reference = store.buy({ customerId: ANN, product: "lifetime" });
    await shop.settle();
    store.refund(reference);
    await shop.settle();
    await shop.pass(HOUR);
    expect([await shop.access(ANN), await shop.orders()]).toMatchObject([[], [{ refundedMinor: 4999 }]]);
  });
});

describe("RevenueCat", () => {
  test("a refunded one-off gives nothing to the customer that it moves to", async () => {
    const { store, ...shop } = await storeShop("revenuecat");
    const reference = store.buy({ customerId: ANN, product: "lifetime" });
    await shop.settle();
    store.refund(reference);
    store.transfer(reference, BOB);
    await shop.pass(MINUTE);
    expect([await shop.purchases(), shop.told(BOB)]).toMatchObject([[{ customerId: BOB, active: false }], []]);
  });

  test("a one-off whose receipt has no transaction id ships under the store's product id", async () => {
    const { store, ...shop } = await editedShop("revenuecat", (key, value) =>
      key === "store_transaction_id" ? undefined : value,
    );
    store.buy({ customerId: ANN, product: "coins" });
    await shop.settle();
    expect(await shop.orders()).toMatchObject([{ status: "confirmed", lines: [{ name: "coins" }] }]);
  });

  test("a web purchase goes to the customer who redeems it", async () => {
    const { store, ...shop } = await storeShop("revenuecat");
    const reference = store.buy({ customerId: null });
    await shop.settle();
    store.faults.webhook = () => ({ copies: 0, delayMs: 0 });
    store.transfer(reference, BOB);
    const event = {
      id: "e1",
      type: "PURCHASE_REDEEMED",
      redeemed_from: [`$RCAnonymousID:${reference}`],
      redeemed_by: [BOB],
    };
    const body = JSON.stringify({ event });
    const signed = `${Math.floor(shop.clock.now() / 1000)}`;
    const signature = createHmac("sha256", String(store.settings.webhookSecret))
      .update(`${signed}.${body}`)
      .digest("hex");
    const genuine = store.webhooks.raised[0].request();
    await shop.send({
      ...genuine,
      body,
      headers: { ...genuine.headers, "x-revenuecat-webhook-signature": `t=${signed},v1=${signature}` },
    });
    await shop.settle();
    expect([await shop.access(BOB), await shop.caseKinds()]).toEqual([["pro"], []]);
  });

  test("a long list is read to its end, and a next page on another host is not asked for", async () => {
    let elsewhere = false;
    const { store, payments } = await editedShop("revenuecat", (key, value) =>
      elsewhere && key === "next_page" && value ? value.replace("/v2/", "1/v2/") : value,
    );
    const reference = store.buy({ customerId: ANN });
    const check = () => payments.purchases.check({ account: "revenuecat", customerId: ANN });
    for (let round = 0; round < 21; round++) {
      store.purchases()[0].product = "monthly";
      store.upgrade(reference);
    }
    expect((await check()).data[0].transactions).toHaveLength(22);
    elsewhere = true;
    await expect(check()).rejects.toThrow("can't be followed");
  });
});

describe("Klarna", () => {
  const newRig = () => new Rig({ adapter: klarna, simulator: klarnaSimulator });

  test("a basket of more lines than Klarna takes still adds up to its amount", async () => {
    const lines = Array.from({ length: 1001 }, () => ({ name: "Pin", quantity: 1, unitAmountMinor: 10 }));
    expect((await newRig().open({ lines, amountMinor: 10_010 })).checkout.action.kind).toBe("redirect");
  });

  test("a currency that is not the country's, and a sum of nothing, are refused", async () => {
    const rig = newRig();
    expect(rig.adapter.refuses({ amountMinor: 1000, currency: "NOK" })).toEqual(expect.any(String));
    expect(rig.adapter.refuses({ amountMinor: 0, currency: rig.currency })).toEqual(expect.any(String));
    await expect(rig.open({ currency: "NOK" })).rejects.toThrow("purchase_currency");
  });

  test("a buyer who was refused can still finish in the same session", async () => {
    const rig = newRig();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { outcome: "declined" });
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "failed", payable: true });
    rig.simulator.pay(attempt.id);
    expect(await rig.snapshotOf(attempt)).toMatchObject({ reservation: { status: "held" } });
  });

  test.each([401, 403])("a key whose agreement lacks Klarna Payments fails its probe, on a %i", async (status) => {
    const rig = newRig();
    const probes = async () =>
      (await Promise.allSettled(rig.adapter.permissions.map(({ probe }) => probe(rig.io)))).map(
        (each) => each.reason?.kind,
      );
    expect(await probes()).toEqual([undefined, undefined]);
    rig.intercept = ({ url }) => (url.includes("/payments/") ? { status, headers: {}, body: "" } : undefined);
    expect(await probes()).toEqual(["credentials", undefined]);
  });
});

test("iKhokha's bare 500 for a new link comes with its known causes", async () => {
  const rig = new Rig({ adapter: ikhokha, simulator: ikhokhaSimulator });
  rig.intercept = () => ({ status: 500, headers: {}, body: "" });
  await expect(rig.open()).rejects.toMatchObject({
    kind: "unavailable",
    message: expect.stringMatching(/publicUrl.*entityId/),
  });
});
