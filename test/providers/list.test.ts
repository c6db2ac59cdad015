import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/platform/time.ts";
import { PROVIDER_NAMES } from "../../src/providers/list.ts";
import { createWorld } from "../support/world.ts";

describe.each(PROVIDER_NAMES)("the engine on %s", (provider) => {
  test.each(["webhooks", "the sweeper"])("takes a payment by %s, refunds part of it and reconciles", async (way) => {
    const world = await createWorld({ providers: [provider] });
    const { payments, simulator } = world;
    const adapter = world.accounts[provider];
    if (way === "the sweeper") world.dropWebhooks();
    const { order } = await world.checkout();
    await world.pass(way === "webhooks" && adapter.verify ? 1 : MINUTE);
    if (adapter.reservations?.when === "always") await payments.orders.capture(order.id, { key: "invoice" });
    await world.settle();

    const paid = await world.get(order);
    expect(paid).toMatchObject({ status: "confirmed", paidMinor: 10_000, covered: true });
    expect(paid.payments.map((payment) => payment.providerReference)).toEqual(
      simulator.books().map(({ reference }) => reference),
    );
    expect(world.heardOf(order).sort()).toEqual(["order.confirmed", "order.paid"]);

    const refunding = payments.refunds.create({ key: "refund", paymentId: paid.payments[0].id, amountMinor: 2500 });
    if (adapter.refunds) await refunding;
    else await expect(refunding).rejects.toMatchObject({ code: "not_supported" });
    await world.pass(HOUR, 10 * MINUTE);
    await world.pass(3 * DAY, DAY);
    expect((await world.get(order)).refundedMinor).toBe(adapter.refunds ? 2500 : 0);
    expect(simulator.books()[0].refunds).toHaveLength(adapter.refunds ? 1 : 0);

    const [run] = await payments.reconcile();
    expect(run).toMatchObject({ status: "succeeded", counts: { mismatched: 0, repaired: 0 } });
    expect(
      (await payments.events.list()).data.filter(({ status }) => status !== "ok" && status !== "duplicated"),
    ).toEqual([]);
    expect(await world.openCases()).toEqual([]);
    expect(world.logged).toEqual([]);
  });
});
