import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { STORE_NAMES } from "../../../src/kit/testing/index.ts";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import { storeShop } from "./support.ts";

const [ANN, BOB] = [randomUUID(), randomUUID()];

describe.each(STORE_NAMES)("%s lags", (name) => {
  async function subscribed() {
    const shop = await storeShop(name);
    const reference = shop.store.buy({ customerId: ANN });
    await shop.settle();
    await shop.pass(2 * HOUR);
    /** One look-up that reaches a replica which is ten minutes behind. */
    const staleLook = async () => {
      shop.store.faults.lagMs = 10 * MINUTE;
      await shop.check(ANN, reference).catch(({ code }) => expect(code).toBe("purchase_taken"));
      shop.store.faults.lagMs = 0;
      await shop.settle();
    };
    const refunds = async () => (await shop.sql("select status from paidonce.refunds")).map(({ status }) => status);
    return { ...shop, reference, staleLook, refunds };
  }

  test("a stale answer undoes neither a refund nor its reversal", async () => {
    const { store, reference, staleLook, refunds, ...shop } = await subscribed();
    store.refund(reference);
    await shop.pass(MINUTE);
    await staleLook();
    expect([await refunds(), shop.told(ANN)]).toEqual([["succeeded"], ["started", "ended"]]);

    await shop.pass(2 * HOUR);
    store.reverseRefund(reference);
    await shop.pass(MINUTE);
    await staleLook();
    expect([await refunds(), shop.told(ANN)]).toEqual([["failed"], ["started", "ended", "started"]]);
    await shop.expectAgreement([ANN]);
  });

  test("a refund that really is reversed at once is believed after an hour, with no further webhook", async () => {
    const { store, reference, refunds, ...shop } = await subscribed();
    store.refund(reference);
    await shop.pass(MINUTE);
    store.reverseRefund(reference);
    await shop.pass(MINUTE);
    expect(await refunds()).toEqual(["succeeded"]);
    await shop.pass(HOUR);
    expect(await refunds()).toEqual(["failed"]);
    await shop.expectAgreement([ANN]);
  });

  test("a stale answer takes back no upgrade, and revives nothing that ended", async () => {
    const { store, reference, staleLook, ...shop } = await subscribed();
    const upgraded = store.upgrade(reference);
    await shop.pass(MINUTE);
    await staleLook();
    expect(await shop.access(ANN)).toEqual(["plus", "pro"]);
    await shop.pass(2 * HOUR);
    store.expire(upgraded);
    await shop.pass(MINUTE);
    await staleLook();
    expect(shop.told(ANN)).toEqual(["started", "started", "ended", "ended"]);
  });

  test("a move that a stale answer undid is made again", async () => {
    const { store, reference, staleLook, ...shop } = await subscribed();
    store.transfer(reference, BOB);
    await shop.check(BOB, reference);
    await shop.pass(MINUTE);
    await staleLook();
    await shop.pass(HOUR);
    await shop.expectAgreement([ANN, BOB]);
  });

  test("webhooks that come 40 minutes ahead of the API still bring a purchase, and its end", async () => {
    const { store, ...shop } = await storeShop(name);
    store.faults.lagMs = 40 * MINUTE;
    const reference = store.buy({ customerId: ANN });
    await shop.settle();
    await shop.pass(2 * HOUR, 20 * MINUTE);
    expect(await shop.access(ANN)).toEqual(["pro"]);
    store.revoke(reference);
    await shop.settle();
    await shop.pass(HOUR, 20 * MINUTE);
    await shop.expectAgreement([ANN]);
  });
});
