import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { testClock } from "../../../kit/testing/clock.ts";
import { seededRandom } from "../../../kit/testing/random.ts";
import type { NetworkRequest, NetworkResponse } from "../../../platform/network.ts";
import { DAY, isoTime } from "../../../platform/time.ts";
import type { KnownPurchase, PurchaseQuery, PurchaseSnapshot, Purchases } from "../../contract/purchases.ts";
import { json } from "../../simulator-kit/index.ts";
import { googlePlay } from "./index.ts";
import { money } from "./objects.ts";
import { googlePlaySimulator } from "./simulator/index.ts";

const START = Date.UTC(2027, 0, 4);
const usd = (amountMinor: number) => ({ amountMinor, currency: "USD" });

function shop() {
  const clock = testClock({ start: START, frozen: true });
  const store = googlePlaySimulator({ clock, random: seededRandom(1), mode: "live" });
  const adapter = googlePlay(store.settings as never);
  const purchases = adapter.purchases as Required<Purchases>;
  const wire = { edit: (_: NetworkRequest, response: NetworkResponse) => response };
  const request = async (sent: NetworkRequest) => {
    expect(new URL(sent.url).origin).toBe(store.url);
    return wire.edit(sent, await store.handle(sent));
  };
  const io = { now: () => clock.now(), request };
  const known = new Map<string, KnownPurchase>();
  const look = (reference: string, more: Partial<PurchaseQuery> = {}) =>
    purchases.lookUp(
      { reference, known: known.get(reference) ?? null, thorough: false, deliveries: async () => [], ...more },
      io,
    );
  /** Looks, stores and acknowledges, as the engine does. */
  const see = async (reference: string, more?: Partial<PurchaseQuery>) => {
    const seen = (await look(reference, more))[0] as PurchaseSnapshot;
    const transactionIds = [
      ...new Set([...(known.get(reference)?.transactionIds ?? []), ...seen.transactions.map(({ id }) => id)]),
    ];
    const stored = { ...seen, transactionIds, details: seen.details ?? {} };
    known.set(reference, stored);
    if (seen.acknowledgeBy) await purchases.acknowledge(stored, io);
    return seen;
  };
  /** Shows what the simulator never makes, by laying fields over its answers. */
  const overlay = (path: string, fields: object) => {
    wire.edit = ({ url }, response) =>
      url.includes(path) ? json({ ...JSON.parse(response.body), ...fields }) : response;
  };
  const lastPush = async () => {
    const { body = "", headers = {} } = store.webhooks.raised.at(-1)?.request() ?? {};
    const delivery = {
      body: Buffer.from(body),
      header: (name: string) => headers[name],
      url: "",
      peerAddress: undefined,
    };
    const message = await adapter.verify?.({ ...delivery, now: clock.now() }, io);
    return message && "subject" in message ? message.subject?.purchase : undefined;
  };
  const token = store.buy({ customerId: "ann" });
  return { clock, store, adapter, purchases, io, wire, known, look, see, overlay, lastPush, token };
}

describe("a subscription", () => {
  it("is bought, acknowledged once and harmlessly again, and costs what its order says", async () => {
    const { see, token, purchases, known, io, lastPush } = shop();
    expect(await see(token, await lastPush())).toMatchObject({
      state: "active",
      customerId: "ann",
      environment: "live",
      entitlements: ["pro"],
      accessUntil: START + 30 * DAY,
      acknowledgeBy: START + 3 * DAY,
      transactions: [{ at: START, price: usd(999), refundedMinor: 0 }],
    });
    await purchases.acknowledge(known.get(token) as KnownPurchase, io);
    expect(await see(token)).toMatchObject({ acknowledgeBy: null, renews: true });
  });

  it("is acknowledged on a later try, if Google is busy with it", async () => {
    const { look, token, purchases, io } = shop();
    const known = { ...(await look(token))[0], transactionIds: [], details: {} } as KnownPurchase;
    const busy = json({ error: { message: "Being updated.", errors: [{ reason: "concurrentUpdate" }] } }, 409);
    const request = async (sent: NetworkRequest) => (sent.url.endsWith(":acknowledge") ? busy : io.request(sent));
    await expect(purchases.acknowledge(known, { ...io, request })).rejects.toMatchObject({ kind: "unavailable" });
    await purchases.acknowledge(known, io);
    expect(await look(token)).toMatchObject([{ acknowledgeBy: null }]);
  });

  it("gives access and needs a person, if it names no order", async () => {
    const { see, token, overlay } = shop();
    overlay("subscriptionsv2", { lineItems: [{ productId: "monthly", expiryTime: isoTime(START + DAY) }] });
    expect(await see(token)).toMatchObject({ state: "active", oddities: [expect.stringContaining("names no order")] });
  });

  it("is refunded and revoked when nobody acknowledges it", async () => {
    const { see, token, clock } = shop();
    clock.advance(3 * DAY);
    expect(await see(token)).toMatchObject({
      state: "revoked",
      acknowledgeBy: null,
      transactions: [{ refundedMinor: "all" }],
    });
  });

  it("finds every renewal that was missed, and flags one that Google can't find", async () => {
    const { see, look, token, clock, store, wire } = shop();
    await see(token);
    clock.advance(95 * DAY);
    const ids = store.purchases()[0]?.transactions.map(({ id }) => id) ?? [];
    expect((await look(token))[0]?.transactions.map(({ id }) => id)).toEqual(ids.slice(1));
    wire.edit = ({ url }, response) => (url.includes("..1") ? json({ error: { message: "no" } }, 404) : response);
    const seen = await see(token);
    expect(seen.transactions.map(({ id }) => id)).toEqual([ids[1], ids[3]]);
    expect(seen.oddities).toEqual([expect.stringContaining(`${ids[2]},`)]);
  });

  it("goes through grace, hold, recovery and cancellation, and then its token stops working", async () => {
    const { see, look, token, clock, store } = shop();
    await see(token);
    store.failBilling(token);
    clock.advance(31 * DAY);
    expect(await see(token)).toMatchObject({ state: "grace", accessUntil: START + 36 * DAY });
    clock.advance(9 * DAY);
    expect(await see(token)).toMatchObject({ state: "on_hold" });
    store.recover(token);
    store.cancel(token);
    expect(await see(token)).toMatchObject({ state: "active", renews: false, accessUntil: START + 70 * DAY });
    clock.advance(91 * DAY);
    expect(await see(token)).toMatchObject({ state: "expired", transactions: [] });
    expect(await look(token, { known: null })).toEqual([]);
  });

  it("takes its state from Google, whatever a message says, and no order of another purchase", async () => {
    const { see, token, store, lastPush } = shop();
    store.buy({ customerId: "bob" });
    const transaction = { id: store.purchases()[1]?.transactionIdAt(0) ?? "" };
    expect(await see(token, { hints: { revoked: true }, transaction })).toMatchObject({
      state: "active",
      transactions: [{}],
    });
    store.revoke(token);
    await see(token, await lastPush());
    expect(await see(token)).toMatchObject({ state: "revoked" });
  });

  it("names the token that an upgrade replaces, unless it was never paid for", async () => {
    const { see, token, store, overlay } = shop();
    const next = store.upgrade(token);
    expect(await see(next)).toMatchObject({ replaces: token, entitlements: ["pro", "plus"] });
    overlay("subscriptionsv2", { subscriptionState: "SUBSCRIPTION_STATE_PENDING_PURCHASE_CANCELED" });
    expect(await see(next)).toMatchObject({ state: "expired", replaces: null });
  });

  const item = (productId: string, days: number, more = {}) => ({
    productId,
    expiryTime: isoTime(START + days * DAY),
    ...more,
  });
  it.each([
    ["PENDING", [{ productId: "monthly" }], { state: "pending", acknowledgeBy: null, transactions: [] }],
    ["PAUSED", [item("monthly", -1)], { state: "on_hold" }],
    ["CANCELED", [item("monthly", -1)], { state: "expired" }],
    [
      "ACTIVE",
      [item("pass", 2, { prepaidPlan: {} })],
      { acknowledgeBy: START + DAY, renews: false, entitlements: ["pass"] },
    ],
    [
      "ACTIVE",
      [item("next", 60), item("monthly", 9, { latestSuccessfulOrderId: "GPA.1" })],
      { entitlements: ["pro"], transactions: [{ id: "GPA.1", price: null }] },
    ],
  ])("reads %s with %j", async (state, lineItems, expected) => {
    const { look, token, overlay } = shop();
    overlay("subscriptionsv2", { subscriptionState: `SUBSCRIPTION_STATE_${state}`, lineItems });
    expect(await look(token)).toMatchObject([expected]);
  });

  it("remembers the buyer of a resubscription after Google stops naming them", async () => {
    const { see, store, overlay } = shop();
    const token = store.buy({ customerId: null, trial: true, sandbox: true });
    const expiredExternalAccountIdentifiers = { obfuscatedExternalAccountId: "ann" };
    overlay("subscriptionsv2", {
      outOfAppPurchaseContext: { expiredPurchaseToken: "old", expiredExternalAccountIdentifiers },
    });
    expect(await see(token)).toMatchObject({ follows: "old", environment: "test", transactions: [{ price: usd(0) }] });
    overlay("subscriptionsv2", {});
    expect(await see(token)).toMatchObject({ customerId: "ann" });
  });

  it("counts the part refunds that were made, and no order that is unpaid", async () => {
    const { see, token, store, overlay } = shop();
    const order = { orderId: store.purchases()[0]?.transactionIdAt(0), createTime: isoTime(START) };
    const part = (state: string) => ({ state, refundDetails: { total: { currencyCode: "USD", units: "2" } } });
    const orderHistory = { partialRefundEvents: [part("PROCESSED_SUCCESSFULLY"), part("PENDING")] };
    overlay("batchGet", { orders: [{ ...order, state: "PARTIALLY_REFUNDED", orderHistory }] });
    expect(await see(token)).toMatchObject({ transactions: [{ refundedMinor: 200 }] });
    overlay("batchGet", { orders: [{ ...order, state: "CANCELED" }] });
    expect(await see(token)).toMatchObject({ transactions: [] });
  });
});

it("finds a one-off by its token alone, and takes it back once it is voided", async () => {
  const { see, store, overlay, lastPush } = shop();
  const token = store.buy({ customerId: "ann", product: "lifetime" });
  expect(await see(store.proof(token))).toMatchObject({ kind: "one_off", state: "active", accessUntil: null });
  expect(store.purchases()[1]?.acknowledged).toBe(true);
  store.refund(token);
  expect(await see(token)).toMatchObject({ state: "revoked", transactions: [{ refundedMinor: "all" }] });
  overlay("productsv2", { purchaseStateContext: { purchaseState: "PURCHASED" } });
  expect(await see(token)).toMatchObject({ state: "active" });
  expect(await see(token, await lastPush())).toMatchObject({ state: "revoked" });
  overlay("productsv2", { purchaseStateContext: { purchaseState: "PENDING" } });
  expect(await see(token)).toMatchObject({ state: "pending", transactions: [], acknowledgeBy: null });
});

it("lists voided orders over several pages, subscriptions too, from as far back as Google allows", async () => {
  const { purchases, store, token, io, clock } = shop();
  for (let count = 0; count < 1000; count++) store.buy({ customerId: "bob", product: "coins" });
  clock.advance(4 * DAY);
  const pages = [];
  for await (const page of purchases.listChanged({ from: 0, to: START + 99 * DAY }, io)) pages.push(page);
  expect(pages.map((page) => page.length)).toEqual([1000, 1]);
  expect(pages[0]?.[0]).toMatchObject({ reference: token, transaction: { refunded: true } });
});

it.each([
  [json({ error: { message: "no", errors: [{ reason: "permissionDenied" }] } }, 401), "credentials"],
  [json({ error: { message: "no", errors: [{ reason: "applicationNotFound" }] } }, 404), "credentials"],
  [json({ error: { message: "no", errors: [{ reason: "quotaExceeded" }] } }, 403), "throttled"],
  [{ status: 404, headers: {}, body: "<html>" }, "unavailable"],
  [json({ subscriptionState: "SUBSCRIPTION_STATE_NEW" }), "unavailable"],
])("never reads %j as an invalid purchase", async (answer, kind) => {
  const { look, token, wire } = shop();
  wire.edit = ({ url }, response) => (url.includes("/purchases/") ? answer : response);
  await expect(look(token)).rejects.toMatchObject({ kind });
});

it("shares one access token, renews it in time, and reports a refused key", async () => {
  const { adapter, io, store, clock } = shop();
  await Promise.all([adapter.identify(io), adapter.identify(io)]);
  clock.advance(DAY);
  expect(await adapter.identify(io)).toBe("com.example.app");
  expect(store.calls.filter(({ path }) => path === "/token")).toHaveLength(2);
  store.faults.api = () => "unauthorized";
  await expect(adapter.identify(io)).rejects.toThrow("Play Console");
  await expect(adapter.identify(io)).rejects.toThrow("serviceAccountKey");
});

it("keeps any proof inside its place in the path", async () => {
  const { look, store, purchases, io } = shop();
  const property = fc.asyncProperty(
    fc.oneof(fc.string(), fc.constantFrom("..", "../../../flows/orders", "a?b#c")),
    async (proof) => {
      expect(await look(proof)).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
  for (const { path } of store.calls.slice(1)) expect(path).toMatch(/v2\/tokens\/[^/]+$/);
  expect(purchases.readProof({ customerId: "ann", proof: null }, io)).toContain("purchase token");
});

it("reads sums exactly, and never rounds one", async () => {
  const currencies = fc.constantFrom(["JPY", 1] as const, ["USD", 100] as const, ["KWD", 1000] as const);
  const property = fc.property(currencies, fc.nat(), ([currency, scale], amountMinor) => {
    const sum = {
      currencyCode: currency,
      units: String(Math.floor(amountMinor / scale)),
      nanos: (amountMinor % scale) * (1e9 / scale),
    };
    expect(money.parse(sum)).toEqual({ amountMinor, currency });
    expect(money.parse({ ...sum, nanos: sum.nanos + 1 })).toBeNull();
  });
  await fc.assert(property, { seed: 1 });
});
