import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/platform/time.ts";
import { BOTH, choose, mend, openKinds, referenceOf, refund, SHIPPED, theCase } from "../support/money.ts";
import { createWorld } from "../support/world.ts";

describe.each(BOTH)("replay and the timeline on %s", (provider) => {
  const newWorld = () => createWorld({ providers: [provider], reconcileDaily: false });

  test("replaying an event that was applied changes nothing, however often", async () => {
    const world = await newWorld();
    const order = await world.paidOrder();
    await refund(world, order, 2500);
    await world.settle();
    const before = await world.get(order);
    for (const { id, status } of (await world.payments.events.list()).data) {
      await Promise.all([world.payments.events.replay(id), world.payments.events.replay(id)]);
      await world.settle();
      expect((await world.payments.events.replay(id)).status).toBe(status);
    }
    expect(await world.get(order)).toEqual(before);
    expect(world.heardOf(order)).toEqual([...SHIPPED, "refund.succeeded"]);
    await expect(world.payments.events.replay("999")).rejects.toMatchObject({ code: "not_found" });
  });

  test("an event that the provider's API doesn't bear out fails with a case, and a replay applies it later", async () => {
    const world = await newWorld();
    const { events } = world.payments;
    const orders = [await world.paidOrder(), await world.paidOrder()];
    await world.pass(2 * DAY);
    let raised = 0;
    world.simulator.faults.webhook = () => ({ copies: raised++ === 0 ? 1 : 0, delayMs: 0 });
    for (const order of orders) {
      raised = 0;
      world.simulator.refund(referenceOf(order), 1500);
    }
    world.simulator.faults.lagMs = DAY;
    await world.settle();
    await world.pass(2 * HOUR);
    expect((await events.list({ status: "failed" })).data).toHaveLength(2);
    const failed = await theCase(world, "event_failed", orders[0]);
    expect((await choose(world, failed, "replay")).status).toBe("open");

    mend(world.simulator);
    expect((await choose(world, failed, "replay")).status).toBe("resolved");
    expect(await events.replayFailed()).toEqual({ replayed: 1, failed: 0, waiting: 0 });
    expect(await events.replayFailed()).toEqual({ replayed: 0, failed: 0, waiting: 0 });
    for (const order of orders) expect((await world.get(order)).refundedMinor).toBe(1500);
    expect(await openKinds(world)).toEqual([]);
  });

  test("the timeline tells what happened to a payment, in order, with who and what caused it", async () => {
    const world = await newWorld();
    const { order, attempt } = await world.checkout({}, { outcome: "declined" });
    await world.pass(MINUTE);
    world.simulator.pay(attempt.id);
    await world.settle();
    await world.pass(MINUTE);
    await expect(world.payments.orders.cancel(order.id, {}, { actor: "Operator" })).rejects.toThrow("Refund it");
    await refund(world, await world.get(order));
    await world.pass(MINUTE);

    const timeline = await world.payments.orders.timeline(order.id);
    const story = [
      ["order", /created/],
      ["attempt", /began/],
      ["attempt", /declined/],
      ["delivery", /webhook \(ok\)/],
      ["look_up", /because of a webhook/],
      ["payment", /was recorded/],
      ["transition", /pending to paid/],
      ["ledger", /debited provider and credited sales/],
      ["notice", /order.confirmed.*delivered/],
      ["refused_transition", /can't be cancelled/],
      ["refund", /was requested/],
      ["operation", /was sent/],
      ["transition", /to refunded/],
      ["notice", /order.refunded/],
    ] as const;
    let place = -1;
    for (const [kind, text] of story) {
      place = timeline.findIndex((entry, index) => index > place && entry.kind === kind && text.test(entry.text));
      expect(place, `${kind} ${text}`).not.toBe(-1);
    }
    expect(timeline.map(({ at }) => at)).toEqual(timeline.map(({ at }) => at).sort());
    expect(timeline.find(({ kind }) => kind === "refused_transition")?.actor).toBe("Operator");
    const { eventId } = timeline.find(({ kind }) => kind === "ledger") ?? {};
    expect((await world.payments.events.get(String(eventId))).orderId).toBe(order.id);
  });
});

describe("a failed event's case closes", () => {
  /** A decline, which moves no money, whose webhook fails in a long outage. */
  async function failedInOutage() {
    const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
    world.dropWebhooks();
    await world.checkout({}, { outcome: "declined" });
    const webhook = world.simulator.webhooks.raised.at(-1);
    const deliver = () => world.send(webhook.request());
    await deliver();
    world.simulator.faults.api = () => "unreachable";
    await world.sql("update paidonce.events set tries = 500");
    await world.pass(8 * DAY, 8 * DAY);
    await world.pass(10 * MINUTE, 10 * MINUTE);
    const failed = await theCase(world, "event_failed");
    world.simulator.faults.api = () => undefined;
    return { world, deliver, failed };
  }

  test("when it is replayed after the outage that failed it", async () => {
    const { world, failed } = await failedInOutage();
    await world.payments.events.replayFailed();
    await world.settle();
    expect((await world.payments.cases.get(failed.id)).status).toBe("resolved");
  });

  test("when the provider sends it again and bears it out", async () => {
    const { world, deliver, failed } = await failedInOutage();
    await deliver();
    await world.settle();
    expect((await world.payments.events.list()).data.map(({ status }) => status).sort()).toEqual(["duplicated", "ok"]);
    expect((await world.payments.cases.get(failed.id)).status).toBe("resolved");
  });
});
