import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import {
  BOTH,
  choose,
  failNext,
  goDarkAfter,
  mend,
  moneyCalls,
  openKinds,
  refund,
  refundsAtProvider,
  SHIPPED,
  savedCard,
  theCase,
} from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

async function quietWorld(provider: (typeof BOTH)[number]) {
  const world = await createWorld({ providers: [provider], reconcileDaily: false });
  const order = await world.paidOrder();
  world.dropWebhooks();
  return { world, order, simulator: world.simulator };
}

describe.each(BOTH)("a call with no answer on %s", (provider) => {
  test("a charge whose reply is lost, or is a 500, is unknown and blocks any other until a look-up settles it", async () => {
    const { world, simulator } = await quietWorld(provider);
    const { customer, cardId } = await savedCard(world);
    for (const fault of ["lost_reply", "error_after"] as const) {
      const order = await world.order({ customer });
      const charge = (key: string) => world.payments.attempts.create(order.id, { cardId, key: `${fault}-${key}` });
      goDarkAfter(simulator, fault);
      const attempt = await charge("first");
      expect(attempt.status).toBe("processing");
      await world.pass(10 * MINUTE, 5 * MINUTE);
      await expect(charge("second")).rejects.toMatchObject({ code: "payment_processing" });
      await expect(world.attempt(order)).rejects.toMatchObject({ code: "payment_processing" });

      simulator.faults.api = () => undefined;
      await world.pass(10 * MINUTE);
      expect(world.heardOf(order)).toEqual(SHIPPED);
      expect(simulator.books().filter(({ attemptId }) => attemptId === attempt.id)).toHaveLength(1);
    }
  });

  test("a refund that did happen is found and never sent again, though its key expires meanwhile", async () => {
    const { world, order, simulator } = await quietWorld(provider);
    for (const [index, fault] of (["lost_reply", "error_after"] as const).entries()) {
      goDarkAfter(simulator, fault);
      const { id, status } = await refund(world, order, 3000, fault);
      expect(status).toBe("pending");
      await world.pass(3 * DAY, DAY);
      expect(await openKinds(world, order)).toEqual(["operation_unknown"]);

      simulator.faults.api = () => undefined;
      await world.pass(6 * HOUR);
      expect((await world.payments.refunds.get(id)).status).toBe("succeeded");
      expect(moneyCalls(simulator)).toBe(index + 1);
      expect(await openKinds(world)).toEqual([]);
    }
  });

  test("a stored 500 leads to no second refund while the provider's reads lag past the key's life", async () => {
    const { world, order, simulator } = await quietWorld(provider);
    await world.pass(3 * DAY);
    simulator.faults.lagMs = 2 * DAY;
    failNext(simulator, "money", "error_after");
    await refund(world, order, 3000);
    await world.pass(36 * HOUR, 6 * HOUR);
    expect(await world.get(order)).toMatchObject({ refundPendingMinor: 3000, refundedMinor: 0 });
    await world.pass(DAY);
    expect(await world.get(order)).toMatchObject({ refundPendingMinor: 0, refundedMinor: 3000 });
    expect(refundsAtProvider(world, order)).toHaveLength(1);
  });

  test("a refund that no key protects and no look-up finds keeps its sum until a person says what happened", async () => {
    const { world, order, simulator } = await quietWorld(provider);
    goDarkAfter(simulator, "unreachable");
    const { id } = await refund(world, order);
    world.clock.advance(2 * DAY);
    mend(simulator);
    await world.pass(2 * DAY, DAY);
    expect(moneyCalls(simulator)).toBe(1);
    await expect(refund(world, order, 1, "in its place")).rejects.toMatchObject({ code: "refund_exceeds_balance" });

    const unknown = await theCase(world, "operation_unknown");
    await expect(choose(world, unknown, "dismiss")).rejects.toMatchObject({ code: "remedy_not_offered" });
    expect((await choose(world, unknown, "recheck")).status).toBe("open");
    expect((await choose(world, unknown, "record_failed")).status).toBe("resolved");
    expect((await world.payments.refunds.get(id)).status).toBe("failed");
    await choose(world, await theCase(world, "refund_failed"), "refund");
    expect((await world.get(order)).status).toBe("refunded");
    expect(refundsAtProvider(world, order)).toHaveLength(1);
  });

  test("a charge that never arrived is not sent again once its key has expired", async () => {
    const { world, simulator } = await quietWorld(provider);
    const { customer, cardId } = await savedCard(world);
    const order = await world.order({ customer });
    goDarkAfter(simulator, "unreachable");
    await world.payments.attempts.create(order.id, { cardId, key: "charge" });
    const sent = moneyCalls(simulator);
    world.clock.advance(31 * DAY);
    mend(simulator);
    await world.pass(DAY, 12 * HOUR);
    expect(moneyCalls(simulator)).toBe(sent);

    await choose(world, await theCase(world, "operation_unknown", order), "record_failed");
    expect(world.heardOf(order)).toEqual(["case.opened", "charge.declined"]);
    await world.payments.attempts.create(order.id, { cardId, key: "charge again" });
    expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 10_000 });
  });
});

test("a refund that never arrived is sent again under the same key while that key lasts", async () => {
  const { world, order, simulator } = await quietWorld("stripe");
  failNext(simulator, "money", "unreachable");
  expect((await refund(world, order)).status).toBe("pending");
  await world.pass(MINUTE);
  expect((await world.get(order)).status).toBe("refunded");
  expect(refundsAtProvider(world, order)).toHaveLength(1);
  expect(await openKinds(world)).toEqual([]);
});

test("a person's word settles an unknown refund, and the provider's later word outranks it", async () => {
  const { world, order, simulator } = await quietWorld("paystack");
  for (const [index, word] of (["record_succeeded", "record_failed"] as const).entries()) {
    goDarkAfter(simulator, "lost_reply");
    const { id } = await refund(world, order, 2000, word);
    await world.pass(10 * MINUTE);
    await choose(world, await theCase(world, "operation_unknown"), word);
    expect((await world.payments.refunds.get(id)).status).toBe(word.replace("record_", ""));

    simulator.faults.api = () => undefined;
    await world.pass(6 * HOUR);
    expect(await world.payments.refunds.get(id)).toMatchObject({
      status: "succeeded",
      providerReference: refundsAtProvider(world, order)[index].reference,
    });
    expect(await openKinds(world)).toEqual([]);
  }
  expect((await world.get(order)).refundedMinor).toBe(4000);
});

test("a refund asked for during an outage waits unsent, becomes a case if that lasts, and then goes once", async () => {
  const { world, order, simulator } = await quietWorld("paystack");
  simulator.faults.api = () => "unreachable";
  expect((await refund(world, order)).status).toBe("pending");
  await world.pass(22 * DAY, 11 * DAY);
  expect((await openKinds(world)).sort()).toEqual(["provider_failing", "refund_overdue"]);
  mend(simulator);
  await world.pass(10 * MINUTE);
  expect((await world.get(order)).status).toBe("refunded");
  expect(moneyCalls(simulator)).toBe(1);
  await world.pass(MINUTE);
  expect(await openKinds(world)).toEqual([]);
});

test("a refund can't be written off while a resend of it is on its way", async () => {
  const { world, order, simulator } = await quietWorld("stripe");
  simulator.faults.api = ({ kind }) => (kind === "money" ? "unreachable" : undefined);
  await refund(world, order, 3000);
  await world.pass(2 * HOUR, HOUR);
  const { id } = await theCase(world, "operation_unknown");
  let answer: unknown;
  simulator.faults.api = async ({ kind }) => {
    if (kind !== "money") return undefined;
    const writeOff = { remedy: "record_failed", note: "Not in the dashboard." } as const;
    answer = await world.payments.cases.resolve(id, writeOff, { actor: "Operator" }).catch((error) => error);
    return undefined;
  };
  await world.pass(2 * HOUR, HOUR);
  expect(answer).toMatchObject({ code: "remedy_not_offered" });
  expect(world.heardOf(order)).not.toContain("refund.failed");
  expect(refundsAtProvider(world, order)).toHaveLength(1);
});

test("a charge that waited out an outage still blocks another while the provider's reads lag behind it", async () => {
  const world = await createWorld({ providers: ["razorpay"], reconcileDaily: false });
  const { simulator } = world;
  const { customer, cardId } = await savedCard(world);
  const order = await world.order({ customer });
  world.dropWebhooks();
  simulator.faults.api = ({ kind }) => (kind === "money" ? "throttled" : undefined);
  await world.payments.attempts.create(order.id, { cardId, key: "first" });
  world.clock.advance(2 * HOUR);
  simulator.faults.api = () => undefined;
  simulator.faults.lagMs = 30 * MINUTE;
  await world.pass(2 * MINUTE, MINUTE);
  await expect(world.payments.attempts.create(order.id, { cardId, key: "second" })).rejects.toMatchObject({
    code: "payment_processing",
  });
});
