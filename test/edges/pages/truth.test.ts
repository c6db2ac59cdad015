import { expect, test } from "vitest";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { HOUR, MINUTE, SECOND } from "../../../src/platform/time.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { createWorld } from "../../support/world.ts";
import { nextStop, pageOf, statusOf, submit, wordsOf } from "./support.ts";

const frozen = () => ({ clock: testClock({ frozen: true }), reconcileDaily: false });

test("on every provider, a declined buyer who then paid unheard is never told to pay or order again", async () => {
  const world = await createWorld({ providers: [...PROVIDER_NAMES], ...frozen() });
  const expiresAt = new Date(world.clock.now() + 20 * MINUTE);
  const tries = [];
  for (const simulator of Object.values(world.simulators)) {
    const order = await world.order({ currency: simulator.currency, expiresAt });
    const attempt = await world.attempt(order, { account: simulator.provider });
    simulator.pay(attempt.id, { outcome: "declined" });
    tries.push({ simulator, order, attempt });
  }
  await world.pass(2 * MINUTE);
  const paid = [];
  for (const { simulator, order, attempt } of tries) {
    // A decline ends some providers' checkouts.
    if (!(await nextStop(attempt.url))?.startsWith(order.payUrl)) paid.push({ simulator, order, attempt });
  }
  expect(paid.length).toBeGreaterThan(4);
  await world.sql("update paidonce.attempts set declines_when_sent = null");
  for (const { simulator, attempt } of paid) {
    simulator.pay(attempt.id);
    simulator.faults.api = () => "unauthorized";
  }
  for (const waitMs of [0, 5 * MINUTE, HOUR]) {
    world.clock.advance(waitMs);
    for (const { simulator, order } of paid) {
      expect.soft((await statusOf(order)).state, simulator.provider).toBe("confirming");
      expect.soft(wordsOf(await pageOf(order)), simulator.provider).not.toMatch(/Try again|order again/);
    }
  }
  for (const { simulator } of paid) simulator.faults.api = () => undefined;
  await world.pass(HOUR);
  for (const { simulator, order } of paid)
    expect.soft((await statusOf(order)).state, simulator.provider).toMatch(/^(paid|reserved)$/);
});

test("a page that only polls asks no provider, and hears that the sweeper could not", async () => {
  const world = await createWorld({ providers: ["paystack"], ...frozen() });
  const { order } = await world.checkout({}, { outcome: "declined" });
  await world.pass(2 * MINUTE);
  const polled = async () => (await (await fetch(`${order.payUrl}/status?watching`)).json()) as object;
  const calls = world.simulator.calls.length;
  expect(await polled()).toMatchObject({ state: "failed" });
  expect(world.simulator.calls).toHaveLength(calls);
  for (let read = 0; read < 10; read++) await pageOf(order);
  expect(world.simulator.calls.length - calls).toBe(3);
  world.simulator.faults.api = () => "unauthorized";
  await world.pass(2 * MINUTE);
  expect(await polled()).toMatchObject({ state: "confirming", decline: { message: "Insufficient Funds" } });
  world.simulator.faults.api = () => undefined;
  await world.pass(10 * MINUTE);
  expect(await polled()).toMatchObject({ state: "failed" });
});

test("Razorpay's decline shows to a buyer who comes back late, unless they come as one who paid", async () => {
  const world = await createWorld({ providers: ["razorpay"], ...frozen() });
  for (const [field, state] of [
    ["error[code]", "failed"],
    ["razorpay_payment_id", "confirming"],
  ]) {
    const { order } = await world.checkout({}, { outcome: "declined" });
    await world.settle();
    world.clock.advance(20 * SECOND);
    await fetch(`${order.payUrl}/return`, { method: "POST", body: new URLSearchParams({ [field]: "x" }) });
    expect(await statusOf(order)).toMatchObject({
      state,
      decline: { message: expect.stringContaining("by the bank") },
    });
  }
});

test("iKhokha's decline shows however its callback races the buyer's return", async () => {
  const world = await createWorld({ providers: ["ikhokha"], reconcileDaily: false });
  for (let race = 0; race < 12; race++) {
    const { order } = await world.checkout({}, { outcome: "declined" });
    await world.send(world.simulator.webhooks.raised.at(-1)?.request() as never);
    await Promise.all([world.payments.runOnce(), fetch(`${order.payUrl}/return`)]);
    await world.settle();
    expect((await statusOf(order)).state).toBe("failed");
  }
});

test("a checkout that can't be closed is named before another starts, also to a form that was left open", async () => {
  const world = await createWorld({ providers: ["payfast", "stripe"], ...frozen() });
  const order = await world.order({ currency: "ZAR" });
  const attempt = await world.attempt(order, { account: "payfast" });
  expect(await (await fetch(attempt.url)).text()).toContain("<form");
  world.clock.advance(MINUTE);
  expect(await (await fetch(attempt.url)).text()).not.toContain("<form");
  expect(await (await fetch(`${attempt.url}?anyway`)).text()).toContain("<form");

  const stale = await submit(order, { account: "stripe", warnedOf: "" });
  expect([stale.status, wordsOf(await stale.text())]).toEqual([
    409,
    expect.stringContaining("PayFast can't be closed"),
  ]);
  expect((await world.get(order)).attempts).toHaveLength(1);
  expect((await submit(order, { account: "stripe", warnedOf: attempt.id })).status).toBe(303);
});

test("the page follows a refund that bounces and is sent again, with the right sum in the shop's words", async () => {
  const world = await createWorld({ providers: ["stripe"], shop: { wording: { paidText: "We have your {amount}." } } });
  const order = await world.paidOrder();
  const words = async () => wordsOf(await pageOf(order));
  expect(await words()).toContain("We have your $100.00.");
  const refund = await world.payments.refunds.create({ key: "r", paymentId: order.payments[0].id });
  await world.pass(2 * HOUR);
  expect(await words()).toContain("Your payment was refunded");
  world.simulator.settleRefund(refund.providerReference ?? "", "failed");
  await world.settle();
  expect(await words()).toContain("You are still owed $100.00");
  world.simulator.faults.slowRefunds = true;
  await world.payments.cases.resolve((await world.openCases())[0].id, { remedy: "refund" });
  expect(await words()).toContain("A refund of $100.00 has been started");
});

test("an email that the provider refuses can be typed again, and is not kept", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const order = await world.order({ customer: null });
  const refused = await submit(order, { email: "ada@example" });
  expect(await refused.text()).toMatch(/value="ada@example".*Check your email address/s);
  expect((await world.get(order)).customer.email).toBeNull();
  expect((await submit(order, { email: "ada@example.com" })).status).toBe(303);
  expect((await submit(order, { email: "" })).status).toBe(303);
  expect(await world.get(order)).toMatchObject({ customer: { email: "ada@example.com" }, attempts: [{}, {}] });
});

test.each(["stripe", "razorpay", "ikhokha"])(
  "at %s, a declined buyer whose payment reads don't show yet is told of the decline, and not to pay again",
  async (provider) => {
    const world = await createWorld({ providers: [provider], ...frozen() });
    const { order, attempt } = await world.checkout({}, { outcome: "declined" });
    await world.pass(2 * MINUTE);
    Object.assign(world.simulator.faults, { lagMs: 20 * SECOND, webhook: () => ({ copies: 0, delayMs: 0 }) });
    expect(world.simulator.pay(attempt.id)).not.toBeNull();
    const words = wordsOf(await pageOf(order));
    expect(words).toMatch(/A try was declined.*Already paid\? Don't pay again/);
    expect(words).not.toMatch(/Your payment didn't go through (?!as)|Try again/);
  },
);

test("a buyer who goes back to PayFast at once is warned when it can't be asked", async () => {
  const world = await createWorld({ providers: ["payfast"], ...frozen() });
  const { url } = await world.attempt(await world.order());
  expect(await (await fetch(url)).text()).not.toContain("Have you already paid?");
  world.simulator.faults.api = () => "unauthorized";
  expect(wordsOf(await (await fetch(url)).text())).toContain("We can't check with PayFast just now");
});
