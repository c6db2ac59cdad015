import { expect, test } from "vitest";
import { DAY, HOUR, isoTime } from "../../../src/platform/time.ts";
import { createWorld, type World } from "../../support/world.ts";

const by = { actor: "desk" };
const ids = ({ data }) => data.map(({ id }) => id);

/** An order of 100.00 that the provider took `amountMinor` for. */
async function paidWith(world: World, amountMinor: number, input = {}) {
  const order = await world.order(input);
  await world.pay(order, { amountMinor });
  await world.settle();
  return order;
}

test("one remedy goes to the cases that match, and only as the dry run showed them", async () => {
  const world = await createWorld({ providers: ["stripe", "paystack"] });
  const { cases, refunds } = world.payments;
  const first = await paidWith(world, 1000, { reference: "A-1", customer: { email: "a@example.com" } });
  await paidWith(world, 2000);
  const elsewhere = await world.order({ currency: world.simulators.paystack.currency });
  await world.pay(elsewhere, { amountMinor: 9000 }, { account: "paystack" });
  await world.settle();
  const input = { kind: "short_payment", account: "stripe", remedy: "refund" } as const;

  const seen = await cases.resolveAll({ ...input, dryRun: true });
  expect(seen.cases).toMatchObject([
    { outcome: "ready", amountMinor: 1000, owner: { orderId: first.id, reference: "A-1", email: "a@example.com" } },
    { outcome: "ready", amountMinor: 2000, currency: "USD" },
  ]);
  await paidWith(world, 3000);
  await expect(cases.resolveAll({ ...input, ifDigest: seen.digest })).rejects.toThrow("nothing was done");
  expect((await refunds.list()).data).toEqual([]);

  // Two people at once.
  const { digest } = await cases.resolveAll({ ...input, dryRun: true });
  await Promise.allSettled(
    [by, { actor: "other" }].map((who) => cases.resolveAll({ ...input, ifDigest: digest }, who)),
  );
  await world.settle();
  const sent = world.simulator.books().map((payment) => payment.refunds.map(({ amountMinor }) => amountMinor));
  expect(sent).toEqual([[1000], [2000], [3000]]);
  expect(await world.openCases()).toMatchObject([{ orderId: elsewhere.id }]);
  expect((await refunds.list({ maxAmountMinor: 1000 })).data).toMatchObject([
    { requestedBy: expect.stringMatching(/desk|other/), owner: { reference: "A-1", email: "a@example.com" } },
  ]);
  expect((await refunds.list({ minAmountMinor: 2000, currency: "usd", account: "stripe" })).data).toHaveLength(2);
  expect((await refunds.list({ account: "paystack" })).data).toEqual([]);
  await expect(cases.resolveAll({ ...input, remedy: "credit" })).rejects.toThrow("doesn't offer");
  await expect(cases.resolveAll({ ...input, remedy: "dismiss" })).rejects.toThrow("note");
});

test("a case that can't take the remedy is known beforehand, and holds up no other", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { cases, payments, customers } = world.payments;
  const { id } = await world.order({ customer: { email: "guest@example.com" } });
  await payments.record(id, { method: "bank_transfer", amountMinor: 12_500, reference: "slip" }, by);
  const [guests] = await world.openCases();
  await paidWith(world, 12_500, { customer: { id: "c1" } });
  const possible = (await cases.preview(guests.id)).filter(({ obstacle }) => obstacle === null);
  expect(possible.map(({ remedy }) => remedy)).toEqual(["dismiss"]);
  expect((await cases.resolveAll({ kind: "surplus_payment", remedy: "credit" }, by)).cases).toMatchObject([
    { id: guests.id, outcome: "refused" },
    { outcome: "resolved", amountMinor: 2500 },
  ]);
  expect((await customers.get("c1")).balances).toMatchObject([{ amountMinor: 2500 }]);
});

test("a case is given to a person, and snoozed until its time comes or its facts change", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { cases, payments } = world.payments;
  const order = await world.paidOrder();
  await payments.record(order.id, { method: "bank_transfer", amountMinor: 50, reference: "slip" }, by);
  const [{ id }] = await world.openCases();
  const { revision } = await world.get(order);
  const snooze = (ms) => cases.snooze(id, { until: isoTime(world.clock.now() + ms) }, by);
  const awake = async () => ids(await cases.list({ status: "open", snoozed: false }));

  expect(await cases.assign(id, { to: "accounts" }, by)).toMatchObject({ assignee: "accounts" });
  expect(ids(await cases.list({ assignee: "accounts" }))).toEqual([id]);
  expect(ids(await cases.list({ assigned: false }))).toEqual([]);
  await snooze(HOUR);
  expect([await awake(), ids(await cases.list({ snoozed: true }))]).toEqual([[], [id]]);
  expect((await world.get(order)).revision).toBe(revision);
  await world.pass(HOUR);
  expect(await awake()).toEqual([id]);
  await snooze(DAY);
  await world.payments.refunds.create({ key: "part", paymentId: order.payments[0].id, amountMinor: 20 });
  expect(await awake()).toEqual([id]);
  await expect(snooze(-1)).rejects.toThrow("must be in the future");
  await expect(snooze(91 * DAY)).rejects.toThrow("at most 90 days");
  await cases.resolve(id, { remedy: "dismiss", note: "Kept" }, by);
  await expect(cases.assign(id, { to: null }, by)).rejects.toThrow('desk chose "dismiss"');
});

test("a dispute can't be snoozed up to its deadline", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  world.simulator.dispute((await world.paidOrder()).payments[0].providerReference);
  await world.settle();
  const [{ id, evidence }] = await world.openCases();
  const before = (ms) => ({ until: isoTime(Date.parse(String(evidence.respondBy)) - ms) });
  await expect(world.payments.cases.snooze(id, before(HOUR))).rejects.toThrow("a day before any deadline");
  expect((await world.payments.cases.snooze(id, before(DAY))).snoozedUntil).toBe(before(DAY).until);
});

test("logs and cases are filtered by the days of a time zone", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  await world.pass(DAY - (world.clock.now() % DAY) + 23 * HOUR);
  const days = [];
  for (let day = 0; day < 4; day++) {
    days.push({ date: isoTime(world.clock.now()).slice(0, 10), orderId: (await paidWith(world, 1000)).id });
    await world.pass(DAY);
  }
  const { events, notices, cases } = world.payments;
  for (const { list } of [events, notices, cases]) {
    const found = async (query) => [...new Set((await list(query)).data.map(({ orderId }) => orderId))];
    const [a, b, c, d] = days;
    expect(await found({ from: b.date, to: c.date })).toEqual([c.orderId, b.orderId]);
    expect(await found({ from: b.date, to: b.date, timeZone: "Asia/Tokyo" })).toEqual([a.orderId]);
    expect([await found({ to: a.date }), await found({ from: d.date })]).toEqual([[a.orderId], [d.orderId]]);
    expect([await found({ to: "1000-01-01" }), await found({ from: "9999-12-31" })]).toEqual([[], []]);
    await expect(list({ from: c.date, to: a.date })).rejects.toThrow("must be before");
  }
});
