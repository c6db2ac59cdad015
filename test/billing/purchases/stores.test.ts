import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { adapterFor, createStoreSimulator, STORE_NAMES } from "../../../src/kit/testing/index.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";
import { storeShop as shop, viewsOf } from "./support.ts";

const [ANN, BOB] = [randomUUID(), randomUUID()];

describe.each(STORE_NAMES)("%s", (name) => {
  test("a subscription goes through trial, renewal, grace, hold, recovery, upgrade and expiry", async () => {
    const { store, ...world } = await shop(name);
    store.faults.webhook = () => ({ copies: 2, delayMs: 0 });
    store.faults.reorder = true;
    let reference = store.buy({ customerId: ANN, trial: true });
    const after = async (ms: number, state: string, access: string[]) => {
      await world.pass(ms);
      expect([(await world.purchases()).at(-1)?.state, await world.access(ANN)]).toEqual([state, access]);
      await world.expectAgreement([ANN, BOB]);
    };
    await after(MINUTE, "active", ["pro"]);
    await after(30 * DAY, "active", ["pro"]);
    store.failBilling(reference);
    await after(33 * DAY, "grace", ["pro"]);
    expect(world.told(ANN)).toEqual(["started"]);
    await after(4 * DAY, "on_hold", []);
    store.recover(reference);
    await after(MINUTE, "active", ["pro"]);
    reference = store.upgrade(reference);
    await after(MINUTE, "active", ["plus", "pro"]);
    store.cancel(reference);
    await after(29 * DAY, "active", ["plus", "pro"]);
    await after(DAY, "expired", []);

    expect(world.told(ANN)).toEqual(["started", "ended", "started", "started", "ended", "ended"]);
    expect((await world.orders()).map(world.heardOf)).toEqual(Array(3).fill(["order.paid"]));
    expect(await world.sql("select distinct indicative from paidonce.payments")).toEqual([{ indicative: true }]);
  });

  test("a one-off ships once, a refund or a revocation withdraws access, and a transfer moves it", async () => {
    const { store, ...world } = await shop(name);
    const [lifetime, , monthly] = (["lifetime", "coins", "monthly"] as const).map((product) =>
      store.buy({ customerId: ANN, product }),
    );
    await world.settle();
    await world.expectAgreement([ANN, BOB]);
    const shipped = () =>
      world.heard.flatMap(({ type, order }) => (type === "order.confirmed" ? order?.description : []));
    expect(shipped().sort()).toEqual(["coins", "lifetime"]);

    store.refund(lifetime);
    store.transfer(monthly, BOB);
    await world.pass(MINUTE);
    // Not every store sends word of a transfer.
    await world.check(BOB, monthly);
    await world.settle();
    expect([await world.access(ANN), await world.access(BOB)]).toEqual([[], ["pro"]]);
    store.revoke(monthly);
    await world.pass(MINUTE);
    await world.payments.reconcile({ account: name });
    await world.expectAgreement([ANN, BOB]);
    expect([world.told(BOB), shipped().length]).toEqual([["started", "ended"], 2]);
  });

  test("with every webhook lost, a purchase that the app handed in is followed to its end with no gap", async () => {
    const { store, ...world } = await shop(name);
    world.dropWebhooks();
    const reference = store.buy({ customerId: ANN });
    expect((await world.check(ANN, reference)).data).toMatchObject([{ active: true, entitlements: ["pro"] }]);
    await world.settle();
    await world.pass(30 * DAY);
    await world.expectAgreement([ANN, BOB]);
    store.faults.api = () => "unreachable";
    await world.pass(30 * DAY + HOUR);
    store.faults.api = () => undefined;
    await world.pass(HOUR);
    expect([(await world.orders()).length, world.told(ANN)]).toEqual([3, ["started"]]);
    store.refund(reference);
    await world.pass(2 * DAY);
    await world.expectAgreement([ANN, BOB]);
    expect(world.told(ANN)).toEqual(["started", "ended"]);
  });

  test("an app's word grants nothing, one purchase serves one customer, and no order can be paid here", async () => {
    const { store, payments, ...world } = await shop(name);
    world.dropWebhooks();
    const reference = store.buy({ customerId: ANN });
    const madeUp = payments.purchases.check({ account: name, customerId: BOB, proof: "made-up" });
    // A store that is asked by customer reads no proof, and gives an empty list.
    const outcome = (asked: typeof madeUp) => asked.then(({ data }) => data.length).catch(({ code }) => code);
    expect([0, "invalid_request", "not_found"]).toContain(await outcome(madeUp));
    expect([0, "purchase_taken"]).toContain(await outcome(world.check(BOB, reference)));
    await Promise.all([world.check(ANN, reference), world.check(ANN, reference)]);
    await world.settle();
    await world.expectAgreement([ANN, BOB]);

    const order = await world.order();
    await expect(payments.attempts.create(order.id, { account: name })).rejects.toThrow("only inside an app");
    expect(await (await fetch(order.payUrl)).text()).not.toContain(world.accounts[name].label);
  });

  test("a purchase with no customer is booked with a case, and ships once it has one", async () => {
    const { store, payments, ...world } = await shop(name);
    store.buy({ customerId: null, product: "lifetime" });
    await world.settle();
    expect([await world.orders(), await world.caseKinds()]).toMatchObject([
      [{ status: "paid", paidMinor: 4999 }],
      ["purchase_without_customer"],
    ]);
    await payments.purchases.assign((await world.purchases())[0].id, { customerId: BOB });
    await world.settle();
    await world.pass(4 * DAY);
    expect([await world.access(BOB), await world.caseKinds()]).toEqual([["lifetime"], []]);
    expect(await world.orders()).toMatchObject([{ status: "confirmed", customer: { id: BOB }, refundedMinor: 0 }]);
  });

  test("on a live account a sandbox purchase grants nothing unless allowed, and is never money", async () => {
    const world = await createWorld({ providers: ["paystack"] });
    const store = await createStoreSimulator(name, { clock: world.clock, mode: "live" });
    const [tester, buyer] = [store.buy({ customerId: ANN, sandbox: true }), store.buy({ customerId: BOB })];
    for (const allowSandbox of [false, true]) {
      const accounts = { live: await adapterFor(store, { allowSandbox }) };
      const payments = world.open({ accounts, network: (request) => store.handle(request) });
      await payments.purchases.check({ account: "live", customerId: ANN, proof: store.proof(tester) });
      await payments.purchases.check({ account: "live", customerId: BOB, proof: store.proof(buyer) });
      const { access } = viewsOf({ ...world, payments });
      expect([await access(ANN), await access(BOB)]).toEqual([allowSandbox ? ["pro"] : [], ["pro"]]);
      expect(await world.sql("select customer_id, mode from paidonce.orders")).toEqual([
        { customer_id: BOB, mode: "live" },
      ]);
    }
  });
});

describe.each(["app-store", "google-play"] as const)("%s itself", (name) => {
  test("a purchase that RevenueCat reports too counts once, and moves with RevenueCat's transfer", async () => {
    const { store, stores, ...world } = await shop(name, "revenuecat");
    const direct = store.buy({ customerId: ANN });
    const relayed = stores.revenuecat.buy({ customerId: ANN, sameAs: store.purchases()[0] });
    await world.settle();
    await world.pass(30 * DAY);
    await world.expectAgreement([ANN, BOB]);
    stores.revenuecat.transfer(relayed, BOB);
    await world.pass(MINUTE);
    expect([await world.access(ANN), await world.access(BOB)]).toEqual([[], ["pro"]]);
    store.refund(direct);
    await world.pass(MINUTE);
    stores.revenuecat.refund(relayed);
    await world.pass(MINUTE);
    await world.expectAgreement([ANN, BOB]);
    expect(await world.sql("select status from paidonce.refunds")).toEqual([{ status: "succeeded" }]);
  });

  test("of two customers who hand in one nameless purchase together, one gets it", async () => {
    const { store, ...world } = await shop(name);
    world.dropWebhooks();
    const reference = store.buy({ customerId: null });
    const outcomes = await Promise.allSettled([world.check(ANN, reference), world.check(BOB, reference)]);
    expect(outcomes.flatMap((each) => (each.status === "rejected" ? each.reason.code : []))).toEqual([
      "purchase_taken",
    ]);
    expect([...(await world.access(ANN)), ...(await world.access(BOB))]).toEqual(["pro"]);
  });

  test("the store's history brings a lost refund of an old period, which leaves access alone", async () => {
    const { store, payments, ...world } = await shop(name);
    const reference = store.buy({ customerId: ANN });
    await world.settle();
    await world.pass(33 * DAY);
    world.dropWebhooks();
    store.refund(reference, store.purchases()[0].transactions[0].id);
    world.clock.advance(MINUTE);
    expect((await payments.reconcile({ account: name, dryRun: true }))[0].counts).toMatchObject({ needsRepair: 1 });
    expect((await payments.reconcile({ account: name }))[0].counts).toMatchObject({ repaired: 1, mismatched: 0 });
    await world.expectAgreement([ANN, BOB]);
    expect(await world.access(ANN)).toEqual(["pro"]);
  });
});

test("a refund that the store reverses restores the money and the access, with no case", async () => {
  const { store, ...world } = await shop("app-store");
  const reference = store.buy({ customerId: ANN });
  for (const step of [store.refund, store.reverseRefund, store.refund, store.reverseRefund]) {
    step(reference);
    await world.settle();
    await world.pass(HOUR);
    await world.expectAgreement([ANN, BOB]);
  }
  expect(await world.access(ANN)).toEqual(["pro"]);
});

test("a one-off that was refunded before we saw it opens a case when the store reverses the refund", async () => {
  const { store, ...world } = await shop("app-store");
  const reference = store.buy({ customerId: ANN, product: "coins" });
  store.refund(reference);
  await world.settle();
  expect(await world.caseKinds()).toEqual([]);
  store.reverseRefund(reference);
  await world.pass(HOUR);
  expect(await world.caseKinds()).toEqual(["purchase_oddity"]);
  const [{ id }] = await world.openCases();
  expect(await world.payments.cases.resolve(id, { remedy: "recheck" })).toMatchObject({ status: "open" });
});

test("a push that can't be verified while the store's keys are out of reach gets a 503", async () => {
  const { store, ...world } = await shop("google-play");
  store.buy({ customerId: ANN });
  store.faults.api = () => "error";
  expect((await world.send(store.webhooks.raised[0].request())).status).toBe(503);
});

test("a purchase that was replaced before we first heard of it is booked, and grants nothing", async () => {
  const { store, ...world } = await shop("google-play");
  world.dropWebhooks();
  const old = store.buy({ customerId: ANN });
  world.clock.advance(2 * MINUTE);
  await world.check(ANN, store.upgrade(old));
  // The store's answer about the old token lags, and still shows it in force.
  store.faults.lagMs = MINUTE;
  expect((await world.check(ANN, old)).data).toMatchObject([{ state: "active", active: false }]);
  expect(await world.sql("select distinct source_id from paidonce.grants")).toHaveLength(1);
  expect(await world.orders()).toHaveLength(2);
});

describe("the app is killed between a purchase and its acknowledgement", () => {
  async function unacknowledged() {
    const world = await shop("google-play");
    const grantsAtEachTry: number[] = [];
    world.store.faults.api = async ({ path }) => {
      if (!path.endsWith(":acknowledge")) return undefined;
      grantsAtEachTry.push((await world.sql("select from paidonce.grants")).length);
      return "error";
    };
    world.store.buy({ customerId: ANN });
    await world.settle();
    expect([await world.access(ANN), await world.caseKinds()]).toEqual([["pro"], []]);
    await world.pass(7 * HOUR);
    expect([grantsAtEachTry, await world.caseKinds()]).toEqual([[1, 1], ["purchase_unacknowledged"]]);
    return world;
  }

  test("the server grants first, and another process acknowledges once the store lets it", async () => {
    const world = await unacknowledged();
    world.store.faults.api = ({ path }) => (path.endsWith(":acknowledge") ? "lost_reply" : undefined);
    world.clock.advance(HOUR);
    await world.open().runOnce();
    await world.pass(4 * DAY);
    expect(world.store.purchases()).toMatchObject([{ acknowledged: true, state: "active" }]);
    await world.expectAgreement([ANN, BOB]);
  });

  test("if the store refunds it at the deadline after all, the grant is withdrawn", async () => {
    const world = await unacknowledged();
    await world.pass(3 * DAY);
    await world.expectAgreement([ANN, BOB]);
    expect(world.told(ANN)).toEqual(["started", "ended"]);
  });
});
