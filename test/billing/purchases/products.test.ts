import { randomUUID } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { adapterFor, createStoreSimulator, STORE_NAMES } from "../../../src/kit/testing/index.ts";
import { systemNetwork } from "../../../src/platform/network.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";
import { storeShop, viewsOf } from "./support.ts";

const ANN = randomUUID();

const shipped = ({ heard }) => heard.flatMap(({ type, order }) => (type === "order.confirmed" ? [order.lines] : []));

/** Google Play, with answers that `edit` may change into what the simulator never says. */
async function editedPlay(edit: (url: string, body) => [status: number, body: object] | undefined) {
  const world = await createWorld({
    providers: ["paystack"],
    stores: ["google-play"],
    async network(request, ...rest) {
      const response = await systemNetwork(request, ...rest);
      const edited = response.body.startsWith("{") && edit(request.url, JSON.parse(response.body));
      return edited ? { ...response, status: edited[0], body: JSON.stringify(edited[1]) } : response;
    },
  });
  return { ...world, ...viewsOf(world), store: world.stores["google-play"] };
}

const googleError = (status: number, reason: string): [number, object] => [
  status,
  { error: { message: reason, errors: [{ reason }] } },
];

describe.each(STORE_NAMES)("%s", (name) => {
  test("seven packs ship as seven", async () => {
    const { store, ...shop } = await storeShop(name);
    store.buy({ customerId: ANN, product: "coins", quantity: 7 });
    await shop.settle();
    await shop.pass(2 * DAY);
    expect(shipped(shop)).toEqual([[{ name: "coins", quantity: 7, unitAmountMinor: 199 }]]);
    await shop.expectAgreement([ANN]);
  });

  test("an order stored without lines ships no second time, and a person is told of the packs that it left out", async () => {
    const { store, ...shop } = await storeShop(name);
    for (const quantity of [1, 7]) store.buy({ customerId: ANN, product: "coins", quantity });
    await shop.settle();
    await shop.sql("update paidonce.orders set lines = null");
    await shop.pass(2 * DAY);
    expect([shipped(shop).length, (await shop.orders()).length]).toEqual([2, 2]);
    const cases = await shop.openCases();
    expect(cases).toMatchObject([{ summary: expect.stringContaining("sold 7 of coins, but the order is for only 1") }]);
    await shop.payments.cases.resolve(cases[0].id, { remedy: "dismiss", note: "Sent six more." });
    await shop.pass(4 * DAY);
    expect(await shop.caseKinds()).toEqual([]);
  });
});

describe("Google Play", () => {
  test("products bought together all ship, on one order", async () => {
    const { store, ...shop } = await storeShop("google-play");
    store.buy({ customerId: ANN, product: "coins", alongWith: ["lifetime"] });
    await shop.settle();
    await shop.pass(4 * DAY);
    expect(shipped(shop)).toEqual([
      [
        { name: "coins", quantity: 1, unitAmountMinor: 199 },
        { name: "lifetime", quantity: 1, unitAmountMinor: 4999 },
      ],
    ]);
    await shop.expectAgreement([ANN]);
  });

  test("a rental ends when its period in the catalogue does", async () => {
    const { store, ...shop } = await storeShop("google-play");
    store.buy({ customerId: ANN, product: "lifetime", rental: true });
    await shop.settle();
    await shop.pass(7 * DAY - MINUTE);
    expect(await shop.access(ANN)).toEqual(["lifetime"]);
    await shop.pass(MINUTE);
    expect([shop.told(ANN), shipped(shop).length]).toEqual([["started", "ended"], 1]);
    await shop.expectAgreement([ANN]);
  });

  test("a rental whose period can't be read is delivered with a case, and ends once it can", async () => {
    let allowed = false;
    const { store, ...shop } = await editedPlay((url) =>
      url.includes("/oneTimeProducts/") && !allowed ? googleError(403, "forbidden") : undefined,
    );
    store.buy({ customerId: ANN, product: "lifetime", rental: true });
    await shop.settle();
    expect([await shop.access(ANN), await shop.caseKinds()]).toEqual([["lifetime"], ["purchase_oddity"]]);
    allowed = true;
    await shop.pass(8 * DAY);
    expect([await shop.access(ANN), await shop.caseKinds()]).toEqual([[], []]);
  });

  test("packs that were refunded before we heard of them don't ship", async () => {
    const { store, ...shop } = await editedPlay((_, body) => {
      const refund = {
        state: "PROCESSED_SUCCESSFULLY",
        refundDetails: { total: { currencyCode: "USD", units: "3", nanos: 98e7 } },
      };
      if (body.orders)
        Object.assign(body.orders[0], { state: "PARTIALLY_REFUNDED", orderHistory: { partialRefundEvents: [refund] } });
      if (body.productLineItem) body.productLineItem[0].productOfferDetails.refundableQuantity = 5;
      return body.error ? undefined : [200, body];
    });
    store.buy({ customerId: ANN, product: "coins", quantity: 7 });
    await shop.settle();
    expect(shipped(shop)).toEqual([[{ name: "coins", quantity: 5, unitAmountMinor: 199 }]]);
    expect(await shop.orders()).toMatchObject([{ paidMinor: 1393, refundedMinor: 398 }]);
    expect(await shop.caseKinds()).toEqual([]);
  });

  test("a purchase that has no order at Google ships once, as a free one", async () => {
    const { store, ...shop } = await editedPlay(
      (_, body) => body.productLineItem && [200, { ...body, orderId: undefined }],
    );
    store.buy({ customerId: ANN, product: "coins" });
    await shop.settle();
    await shop.pass(4 * DAY, DAY);
    expect([shipped(shop), await shop.caseKinds()]).toEqual([
      [[{ name: "coins", quantity: 1, unitAmountMinor: 0 }]],
      [],
    ]);
  });

  test("a one-off whose token stops working lasts until its order is refunded", async () => {
    let gone = false;
    const { store, ...shop } = await editedPlay((url) =>
      gone && url.includes("/productsv2/") ? googleError(410, "purchaseTokenNoLongerValid") : undefined,
    );
    const reference = store.buy({ customerId: ANN, product: "lifetime" });
    await shop.settle();
    gone = true;
    await shop.pass(2 * DAY);
    expect(await shop.access(ANN)).toEqual(["lifetime"]);
    store.refund(reference);
    await shop.pass(MINUTE);
    expect(await shop.access(ANN)).toEqual([]);
  });
});

describe("a Stripe subscription that RevenueCat reports under one id", () => {
  async function subscribed(prepare = (_purchases) => {}) {
    const shop = await storeShop("revenuecat");
    prepare(shop.accounts.revenuecat.purchases);
    const reference = shop.store.buy({
      customerId: ANN,
      sameAs: { store: "stripe", transactionIdAt: String } as never,
    });
    await shop.settle();
    const sums = async () => (await shop.orders()).map(({ paidMinor, refundedMinor }) => [paidMinor, refundedMinor]);
    return { ...shop, reference, sums };
  }
  const PAID = [999, 0];

  test("books each period that was paid, and a refund on its own period", async () => {
    const { store, reference, sums, ...shop } = await subscribed();
    await shop.pass(31 * DAY);
    store.refund(reference);
    await shop.pass(HOUR);
    expect([await sums(), await shop.caseKinds()]).toEqual([[PAID, [999, 999]], []]);
  });

  test("books no period whose invoice is unpaid", async () => {
    const { store, reference, sums, ...shop } = await subscribed();
    store.failBilling(reference);
    await shop.pass(33 * DAY);
    await shop.pass(DAY);
    expect([await sums(), await shop.access(ANN), await shop.caseKinds()]).toEqual([[PAID], ["pro"], []]);
    store.recover(reference);
    await shop.pass(HOUR);
    expect(await sums()).toEqual([PAID, PAID]);
  });

  test("does not book again the period that is stored under the bare id", async () => {
    const { sums, ...shop } = await subscribed((purchases) => {
      const { lookUp } = purchases;
      vi.spyOn(purchases, "lookUp").mockImplementationOnce(async (query, io) => {
        const [seen] = await lookUp(query, io);
        return [{ ...seen, transactions: [{ ...seen.transactions[0], sharesId: false }] }];
      });
    });
    await shop.pass(2 * DAY);
    await shop.pass(29 * DAY);
    const ids = (await shop.purchases())[0].transactions.map(({ id }) => id);
    expect(ids).toEqual(["si_0", expect.stringMatching(/^si_0@/)]);
    expect(await sums()).toEqual([PAID, PAID]);
  });
});

test("before an app's first release its key passes, and reconciliation finds App Review's purchase", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const store = await createStoreSimulator("app-store", { clock: world.clock, mode: "live" });
  store.quirks.unreleased = true;
  const io = { now: () => world.clock.now(), request: store.handle };
  const adapter = await adapterFor(store, { allowSandbox: true });
  expect(await adapter.identify(io)).toBe("com.example.shop");
  await expect((await adapterFor(store, { keyId: "WRONG" })).identify(io)).rejects.toMatchObject({
    kind: "credentials",
  });

  const payments = world.open({ accounts: { ios: adapter }, network: store.handle });
  store.buy({ customerId: ANN, sandbox: true });
  world.clock.advance(MINUTE);
  await payments.reconcile({ account: "ios" });
  expect(await viewsOf({ ...world, payments }).access(ANN)).toEqual(["pro"]);

  // A released app gets a stray 401 now and then, which must not hide its history.
  store.quirks.unreleased = false;
  store.buy({ customerId: ANN });
  let calls = 0;
  const stray = {
    ...io,
    request: async (sent) => (calls++ === 0 ? { status: 401, headers: {}, body: "" } : store.handle(sent)),
  };
  world.clock.advance(MINUTE);
  const pages = await Array.fromAsync(adapter.purchases.listChanged({ from: 0, to: world.clock.now() }, stray));
  expect(pages.flat().map(({ hints }) => hints.environment)).toEqual(["live", "test"]);
});
