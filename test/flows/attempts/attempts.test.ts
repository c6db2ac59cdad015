import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";

describe.each(["stripe", "paystack"] as const)("on %s", (provider) => {
  const providers = [provider];
  const other = provider === "stripe" ? "paystack" : "stripe";

  test("a buyer who submits again minutes after paying gets the same order, and one charge", async () => {
    const world = await createWorld({ providers });
    const { order } = await world.checkout({ key: "basket" });
    await world.pass(5 * MINUTE);
    expect(await world.order({ key: "basket" })).toMatchObject({ id: order.id, status: "confirmed" });
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "order_not_payable" });
    expect(world.simulator.books()).toHaveLength(1);
  });

  test("taps and tabs that race, in two processes, share one checkout", async () => {
    const world = await createWorld({ providers });
    const order = await world.order();
    const engines = [world.payments, world.open()];
    await engines[1].start({ workers: false });
    const attempts = await Promise.all(Array.from({ length: 12 }, (_, n) => engines[n % 2].attempts.create(order.id)));
    expect(new Set(attempts.map(({ url }) => url)).size).toBe(1);
    expect(world.simulator.calls.filter(({ kind }) => kind === "write")).toHaveLength(1);
  });

  test("a decline is kept, and a later attempt has its own key at the provider", async () => {
    const world = await createWorld({ providers });
    const { order, attempt } = await world.checkout({}, { outcome: "declined" });
    const declined = await world.payments.orders.refresh(order.id);
    expect(declined.attempts).toMatchObject([{ status: "failed", payable: true, declines: [{}] }]);
    expect((await world.attempt(order)).id).toBe(attempt.id);

    await world.pass(2 * HOUR);
    const second = await world.attempt(order);
    world.simulator.pay(second.id);
    await world.settle();
    expect(await world.get(order)).toMatchObject({
      status: "confirmed",
      attempts: [{ id: attempt.id, status: "abandoned", declines: [{}] }, { status: "succeeded" }],
    });
  });

  test("a widget gets its token, and its callback only prompts a look-up", async () => {
    const world = await createWorld({ providers });
    const order = await world.order();
    const { id, widget } = await world.attempt(order, { kind: "widget" });
    expect(widget.token).toMatch(/\w{6}/);
    expect((await world.payments.orders.refresh(order.id)).status).toBe("pending");
    world.simulator.pay(id);
    expect((await world.payments.orders.refresh(order.id)).status).toBe("confirmed");
  });

  test("switching accounts looks at the old checkout first, and stops if it was paid", async () => {
    const world = await createWorld({ providers: [provider, other] });
    world.dropWebhooks();
    const { order } = await world.checkout({ currency: "USD" });
    await expect(world.attempt(order, { account: other })).rejects.toMatchObject({ code: "order_not_payable" });
    expect(await world.get(order)).toMatchObject({ status: "confirmed", attempts: [{}] });
  });

  test("switching is refused while the old checkout's provider can't say whether it was paid", async () => {
    const world = await createWorld({ providers: [provider, other] });
    const { order } = await world.checkout({ currency: "USD" });
    world.simulator.faults.api = () => "unreachable";
    await expect(world.attempt(order, { account: other })).rejects.toMatchObject({ code: "provider_unavailable" });
  });

  test("two pages for one order are one payment where the first can be closed, and else a case", async () => {
    const world = await createWorld({ providers: [provider, other] });
    const order = await world.order({ currency: "USD" });
    const first = await world.attempt(order);
    const second = await world.attempt(order, { account: other });
    world.simulators[other].pay(second.id);
    const paidTwice = world.simulator.pay(first.id) !== null;
    await world.settle();

    expect(paidTwice).toBe(!world.accounts[provider].checkouts.close);
    expect((await world.get(order)).paidMinor).toBe(paidTwice ? 20_000 : 10_000);
    expect(world.heardOf(order).filter((type) => type === "order.confirmed")).toHaveLength(1);
    expect((await world.openCases()).map(({ kind }) => kind)).toEqual(paidTwice ? ["surplus_payment"] : []);
  });

  test("slow money is pending, and blocks another attempt", async () => {
    const world = await createWorld({ providers });
    const { order, attempt } = await world.checkout({}, { outcome: "slow" });
    await world.pass(MINUTE);
    expect(await world.get(order)).toMatchObject({ status: "pending", attempts: [{ status: "processing" }] });
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "payment_processing" });
    world.simulator.clear(attempt.id, "succeeded");
    await world.settle();
    expect((await world.get(order)).status).toBe("confirmed");
  });

  test("a checkout whose reply is lost is dropped, and the next try works", async () => {
    const world = await createWorld({ providers });
    const order = await world.order();
    world.simulator.faults.api = () => "lost_reply";
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "provider_unavailable" });
    world.simulator.faults.api = () => undefined;
    world.simulator.pay((await world.attempt(order)).id);
    await world.settle();
    expect((await world.get(order)).attempts.map(({ status }) => status)).toEqual(["abandoned", "succeeded"]);
  });

  test("a zero total is paid and shipped with no provider call and no takings", async () => {
    const world = await createWorld({ providers });
    const calls = world.simulator.calls.length;
    const order = await world.order({ key: "voucher", amountMinor: 0 });
    await world.order({ key: "voucher", amountMinor: 0 });
    await world.settle();
    expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
    expect(world.simulator.calls).toHaveLength(calls);
    expect(await world.sql("select * from paidonce.ledger")).toEqual([]);
  });

  test("test money can't be offered for a live order", async () => {
    const world = await createWorld({ providers });
    await expect(world.attempt(await world.order({ mode: "live" }))).rejects.toThrow("can't pay a live order");
  });
});

test.each([
  ["stripe", "USD", 820],
  ["stripe", "JPY", 5000],
  ["stripe", "ISK", 900],
  ["stripe", "KWD", 12_340],
  ["paystack", "XOF", 5000],
  ["paystack", "ZAR", 820],
] as const)(
  "%s charges %s %i in its own scale, and it comes back the same",
  async (provider, currency, amountMinor) => {
    const world = await createWorld({ providers: [provider] });
    expect(await world.paidOrder({ currency, amountMinor })).toMatchObject({
      status: "confirmed",
      paidMinor: amountMinor,
    });
    expect(world.simulator.books()).toMatchObject([{ currency, amountMinor }]);
  },
);

test.each([
  ["stripe", "KWD", 12_345],
  ["paystack", "KWD", 12_340],
  ["paystack", "NGN", 100],
] as const)("%s can't express %s %i, which is refused and not rounded", async (provider, currency, amountMinor) => {
  const world = await createWorld({ providers: [provider] });
  const order = await world.order({ currency, amountMinor });
  await expect(world.attempt(order)).rejects.toMatchObject({ code: "amount_not_accepted" });
  expect((await world.get(order)).attempts).toEqual([]);
});

test("pressing Pay all through an outage is rationed, and locks nobody out once the provider is back", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const order = await world.order();
  world.simulator.faults.api = () => "unreachable";
  for (let presses = 0; presses < 23; presses++)
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "provider_unavailable" });
  expect((await world.get(order)).attempts.length).toBeLessThan(23);
  world.simulator.faults.api = () => undefined;
  await world.pass(MINUTE);
  expect((await world.attempt(order)).status).toBe("open");
});
