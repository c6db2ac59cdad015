// Each setting is added, changed or removed with work in flight. Keys, handlers and `confirm` have files of their own.
import { describe, expect, test } from "vitest";
import { optionsSchema } from "../../../src/core/settings/options.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createClub } from "../../billing/memberships/support.ts";
import { createMailWorld } from "../../flows/mail/support.ts";
import { adapterFor, createWorld } from "../../support/world.ts";
import { openKinds, otherMerchant, release, run, sell } from "./support.ts";

const newWorld = (options = {}) => createWorld({ providers: ["stripe"], reconcileDaily: false, ...options });

/** Settings that only say how this process behaves. Each is given, changed and left out in turn. */
const OWN_TO_A_PROCESS = {
  publicUrl: ["https://one.example/pay", "https://two.example"],
  apiKeys: [["one-key-0123456789"], ["two-key-0123456789"]],
  console: ["one", "two"].map((name) => ({ operators: [{ name, password: "a long password" }] })),
  shop: [{ name: "One" }, { name: "Two", locale: "ar-KW", offerToSaveCard: false }],
  banks: [{ main: { currency: "USD", details: { Account: "0123" } } }, { other: { currency: "EUR" } }],
  books: [{ accounts: { sales: "Income:Shop" } }, {}],
  checkoutMinutes: [1, 600],
  reconcileDaily: [true, false],
  migrate: [false, true],
};

test("every setting has its turn here, or changes nothing that is stored", () => {
  const forTheShop = [
    "accounts",
    "on",
    "notify",
    "confirm",
    "email",
    "alerts",
    "invoices",
    "payloadDays",
    "refundDuplicatesAfterHours",
  ];
  const plumbing = ["database", "logger", "clock", "databaseClock", "random", "network"];
  const covered = [...Object.keys(OWN_TO_A_PROCESS), ...forTheShop, ...plumbing];
  expect(Object.keys(optionsSchema.shape).filter((name) => !covered.includes(name))).toEqual([]);
});

test.each(Object.entries(OWN_TO_A_PROCESS))("a checkout outlives every change of %s", async (name, [one, two]) => {
  const world = await newWorld();
  const processes = [world.payments, world.open({ [name]: one }), world.open({ [name]: two }), world.payments];
  for (const [index, next] of processes.slice(1).entries()) {
    const order = await world.order();
    const attempt = await processes[index].attempts.create(order.id);
    await run(world, [next], 0);
    world.simulator.pay(attempt.id);
    await run(world, [next], 1);
    expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
  }
  expect(await openKinds(world)).toEqual([]);
});

describe("an account", () => {
  test("that is removed with money in flight gets a case, and its work is done when it is back", async () => {
    const world = await newWorld({ providers: ["stripe", "paystack"] });
    const paid = await world.paidOrder();
    world.simulator.faults.api = () => "unreachable";
    await world.payments.refunds.create({ key: "all", paymentId: paid.payments[0].id, amountMinor: 10_000 });
    world.simulator.faults.api = () => undefined;
    const { order } = await world.checkout();
    const without = world.open({ accounts: { paystack: world.accounts.paystack } });
    await run(world, [without]);
    const waiting = expect.stringMatching(/events, operations, attempts/);
    expect(await world.openCases()).toMatchObject([{ kind: "account_missing", evidence: { waiting } }]);

    await run(world, [world.open({ accounts: { back: world.accounts.stripe, paystack: world.accounts.paystack } })]);
    expect([(await world.get(order)).status, (await world.get(paid)).status]).toEqual(["confirmed", "refunded"]);
    expect(await openKinds(world)).toEqual([]);
  });

  test("that is removed with nothing in flight, or that only some processes have, gets none", async () => {
    const world = await newWorld({ providers: ["stripe", "paystack", "razorpay"] });
    await world.attempt(await world.order());
    const { stripe, paystack } = world.accounts;
    await run(world, [world.open({ accounts: { paystack } }), world.open({ accounts: { stripe } })], 10);
    expect(await openKinds(world)).toEqual([]);
  });

  test("that a newer process added is named in an older one's notices", async () => {
    const world = await newWorld({ confirm: () => true });
    const { simulator, adapter } = await otherMerchant(world, "paystack");
    await sell(release(world, { accounts: { added: adapter } }), simulator, "added");
    await world.settle();
    expect(world.heard.at(-1)).toMatchObject({ type: "order.confirmed", order: { payments: [{ account: "added" }] } });
  });

  test("that a process lacks has its members renewed by one that has it", async () => {
    const club = await createClub();
    const membership = await club.join();
    club.clock.advance(Date.parse((await club.read(membership)).period.endsAt) + MINUTE - club.clock.now());
    await run(club, [club.open({ accounts: {} })], 1);
    await club.settle();
    expect([club.taken(), club.told("membership.payment_due")]).toEqual([[7500, 7500], []]);
  });

  test("that is back after an absence charges the cards that it could not", async () => {
    const club = await createClub();
    const membership = await club.join();
    club.clock.advance(Date.parse((await club.read(membership)).period.endsAt) + MINUTE - club.clock.now());
    await run(club, [club.open({ accounts: {} })]);
    expect([club.taken(), await openKinds(club)]).toEqual([[7500], ["account_missing"]]);
    await club.settle();
    expect([club.taken(), await openKinds(club)]).toEqual([[7500, 7500], []]);
  });

  test.each([
    ["name", "renamed", {}],
    ["currencies", "stripe", { currencies: ["EUR"] }],
    ["fees", "stripe", { fees: [{ percent: "0.1" }] }],
    ["label and rate", "stripe", { label: "Cards", requestsPerSecond: 5000 }],
  ])("whose %s changed still finds a payment whose webhook is lost, and refunds it", async (_what, name, settings) => {
    const world = await newWorld();
    world.dropWebhooks();
    const { order } = await world.checkout();
    const next = world.open({ accounts: { [name]: await adapterFor(world.simulator, settings) } });
    await run(world, [next], 2);
    const [payment] = (await world.get(order)).payments;
    await next.refunds.create({ key: "all", paymentId: payment.id, amountMinor: 10_000 });
    await run(world, [next], 2);
    expect((await world.get(order)).status).toBe("refunded");
  });
});

describe("mail", () => {
  test("that is left out gets a case, and is sent when it is back", async () => {
    const { world, take } = await createMailWorld();
    await world.checkout();
    await run(world, [world.open({ email: undefined })]);
    expect([take(), await openKinds(world)]).toEqual([[], ["setting_missing"]]);
    await world.settle();
    expect([take().length, await openKinds(world)]).toEqual([1, []]);
  });

  test("that is turned off leaves nothing queued to go out on some later day", async () => {
    const { world, take, email } = await createMailWorld();
    await world.checkout();
    await run(world, [world.open({ email: undefined })], 0);
    await run(world, [world.open({ email: false })]);
    await run(world, [world.open({ email })], 0);
    expect([take(), await openKinds(world)]).toEqual([[], []]);
  });

  test("to operators that is left out gets a case too", async () => {
    const world = await newWorld({ alerts: { webhookUrl: "http://127.0.0.1:1/chat" } });
    await world.checkout({}, { amountMinor: 7000 });
    await run(world, [world.open({ alerts: undefined })]);
    expect(await openKinds(world)).toEqual(["setting_missing", "short_payment"]);
    await run(world, [world.open({ alerts: false })], 1);
    expect(await openKinds(world)).toEqual(["short_payment"]);
  });
});

test("payloads are kept for the shop's `payloadDays` by a process that lacks it, until a shorter one replaces it", async () => {
  const world = await newWorld({ payloadDays: 365 });
  await world.paidOrder();
  const kept = async () => (await world.sql("select from paidonce.event_bodies")).length > 0;
  world.clock.advance(100 * DAY);
  await run(world, [release(world)]);
  expect(await kept()).toBe(true);
  const shorter = release(world, { payloadDays: 30 });
  await run(world, [shorter], 1);
  world.clock.advance(DAY + HOUR);
  await run(world, [shorter], 0);
  expect(await kept()).toBe(false);
});

test.each([
  [false, []],
  [72, []],
  [2, [10_000]],
] as const)("a process that lacks `refundDuplicatesAfterHours` goes by the shop's %s", async (hours, refunded) => {
  const world = await newWorld({ providers: ["paystack", "stripe"], refundDuplicatesAfterHours: hours });
  const order = await world.order();
  const first = await world.attempt(order);
  const second = await world.attempt(order, { account: "stripe" });
  world.simulators.stripe.pay(second.id);
  await world.settle();
  world.simulator.pay(first.id);
  const lacking = world.open({ refundDuplicatesAfterHours: undefined });
  await run(world, [lacking], 0);
  world.clock.advance(hours === 2 ? 3 * HOUR : 2 * DAY);
  await run(world, [lacking], 1);
  const { payments, refunds } = await world.get(order);
  expect([payments.length, refunds.map(({ amountMinor }) => amountMinor)]).toEqual([2, refunded]);
});
