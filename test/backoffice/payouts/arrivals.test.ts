import { expect, test } from "vitest";
import { DAY } from "../../../src/platform/time.ts";
import { openKinds, refund, theCase } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";
import { balances, creditsOf, importLines, payOut, reconcile } from "./support.ts";

async function shopWithBank(provider, currency: string, others: string[] = []) {
  const banks = Object.fromEntries(["main", ...others].map((name) => [name, { currency }]));
  const world = await createWorld({ providers: [provider], reconcileDaily: false, banks });
  const start = world.clock.now();
  const order = await world.paidOrder();
  return {
    world,
    order,
    show: (lines, bank?: string) => importLines(world, start, lines, bank),
    credits: ({ providerReference }) => creditsOf(world.simulator, providerReference),
    again: ({ id }) => world.payments.payouts.get(id),
  };
}

test("a payout in parts has arrived only with its last, and is overdue while one is missing", async () => {
  const { world, show, credits, again } = await shopWithBank("razorpay", "INR");
  const payout = await payOut(world, { parts: 3 });
  const parts = credits(payout);
  world.clock.advance(2 * DAY);
  expect(await show(parts.slice(0, 2))).toMatchObject({ matched: 2 });
  const arrivedMinor = parts[0].amountMinor + parts[1].amountMinor;
  expect(await again(payout)).toMatchObject({ status: "in_transit", arrivedMinor });
  expect(await openKinds(world)).toEqual([]);

  world.clock.advance(6 * DAY);
  await show(parts.slice(0, 2));
  expect((await theCase(world, "payout_overdue")).summary).toContain("show only");
  await show([...parts.slice(0, 2), { ...parts[2], at: world.clock.now() }]);
  expect(await again(payout)).toMatchObject({ status: "arrived", arrivedMinor: payout.amountMinor });
  expect(await balances(world)).not.toHaveProperty("in_transit");
  expect(await openKinds(world)).toEqual([]);
});

test("a payout is overdue only by the statements of the banks that it could reach, for its own days", async () => {
  const { world, show, credits } = await shopWithBank("stripe", "USD", ["savings"]);
  const first = await payOut(world);
  world.clock.advance(10 * DAY);
  await reconcile(world);
  await show([], "savings");
  await importLines(world, world.clock.now() - 2 * DAY, []);
  expect(await openKinds(world)).toEqual([]);
  await show([]);
  expect((await theCase(world, "payout_overdue")).evidence).toMatchObject({ payoutId: first.id });
  await show(credits(first));
  expect(await openKinds(world)).toEqual([]);

  // The account is now known to pay into `main`.
  await world.paidOrder();
  const second = await payOut(world);
  world.clock.advance(7 * DAY);
  await show(credits(first));
  expect((await theCase(world, "payout_overdue")).evidence).toMatchObject({ payoutId: second.id });
});

test("a negative payout arrives as a debit", async () => {
  const { world, order, show, credits, again } = await shopWithBank("stripe", "USD");
  const first = await payOut(world);
  await refund(world, order);
  await world.settle();
  const debit = await payOut(world);
  world.clock.advance(2 * DAY);
  await show([...credits(first), ...credits(debit)]);
  expect(await again(debit)).toMatchObject({ status: "arrived", arrivedMinor: -10_000 });
  const fees = world.simulator.books()[0].feeMinor;
  expect(await balances(world)).toEqual({ sales: -10_000, refunds: 10_000, fees, bank: -fees });
});

test.each(["before", "after"])(
  "the bank's credit is imported %s the payout fails, and its debit takes it back",
  async (when) => {
    const { world, show, credits, again } = await shopWithBank("stripe", "USD");
    const payout = await payOut(world);
    const [credit] = credits(payout);
    world.clock.advance(3 * DAY);
    if (when === "before") await show([credit]);
    world.simulator.failPayout(payout.providerReference);
    await reconcile(world);
    expect((await theCase(world, "payout_failed")).summary).toContain(
      when === "before" ? "match the debit" : "bank details",
    );

    await show([credit, { ...credit, at: world.clock.now(), amountMinor: -credit.amountMinor }]);
    expect(await again(payout)).toMatchObject({ status: "failed", arrivedMinor: 0, arrivals: [{}, {}] });
    expect(await balances(world)).toEqual({
      sales: -10_000,
      fees: 10_000 - payout.amountMinor,
      provider: payout.amountMinor,
    });
    await payOut(world);
    expect(await openKinds(world)).toEqual([]);
  },
);

test("a failure has its case even though other payouts have followed it", async () => {
  const { world } = await shopWithBank("paystack", "NGN");
  const first = await payOut(world);
  await world.paidOrder();
  await payOut(world);
  world.simulator.failPayout(first.providerReference);
  await reconcile(world);
  expect((await theCase(world, "payout_failed")).evidence).toMatchObject({ payoutId: first.id });
});

test("what a bank kept of a payout is unexplained once a person says that no more is coming", async () => {
  const { world, show, credits, again } = await shopWithBank("stripe", "USD");
  const { statements } = world.payments;
  const payout = await payOut(world);
  const [credit] = credits(payout);
  world.clock.advance(2 * DAY);
  await show([{ ...credit, text: "STRIPE", amountMinor: credit.amountMinor - 150 }]);
  const line = (await statements.lines()).data.find(({ text }) => text === "STRIPE");
  await statements.match(line.id, { parts: [{ kind: "payout", id: payout.id, isLast: true }] });
  expect(await again(payout)).toMatchObject({ status: "arrived", unexplainedMinor: -150 });
  expect(await balances(world)).toMatchObject({ unexplained: 150, bank: credit.amountMinor - 150 });
  expect(await openKinds(world)).toEqual(["payout_unexplained"]);

  await statements.undo(line.id);
  expect(await again(payout)).toMatchObject({ status: "in_transit", unexplainedMinor: 0 });
  expect(await openKinds(world)).toEqual([]);
});

test("where the provider lists no payouts, one is recorded from its statement line, and can be undone", async () => {
  const { world, show } = await shopWithBank("ikhokha", "ZAR");
  const { statements, payouts } = world.payments;
  world.clock.advance(2 * DAY);
  await show([{ at: world.clock.now(), amountMinor: 9700, text: "IKHOKHA" }]);
  const line = (await statements.lines()).data.find(({ text }) => text === "IKHOKHA");
  await statements.recordPayout(line.id, { account: "ikhokha" });
  expect((await payouts.list()).data).toMatchObject([
    { status: "arrived", amountMinor: 9700, providerReference: null },
  ]);
  expect(await balances(world)).toEqual({ sales: -10_000, provider: 300, bank: 9700 });

  await statements.undo(line.id);
  expect((await payouts.list()).data).toEqual([]);
  await statements.recordPayout(line.id, { account: "ikhokha" });
  expect(await balances(world)).toEqual({ sales: -10_000, provider: 300, bank: 9700 });
});
