import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { chargeTwice } from "../../edges/console/support.ts";
import { choose, mend, openKinds, theCase } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

async function paidTwice(options = {}) {
  const world = await createWorld({ providers: ["paystack"], reconcileDaily: false, ...options });
  const order = await chargeTwice(world, { customer: { id: "ada", email: "ada@example.com" } });
  world.dropWebhooks();
  const back = () =>
    order.payments.map(({ providerReference }) =>
      world.simulator
        .books()
        .find(({ reference }) => reference === providerReference)
        .refunds.reduce((sum, each) => sum + each.amountMinor, 0),
    );
  return { world, order, back, found: await theCase(world, "surplus_payment") };
}

test("a second whole payment has a case for a day, and then goes back", async () => {
  const { world, order, back, found } = await paidTwice();
  const { refundAt } = order.payments[1];
  expect(Date.parse(refundAt) - world.clock.now()).toBeGreaterThan(DAY - MINUTE);
  expect(order.payments.map((payment) => payment.refundAt)).toEqual([null, refundAt]);
  expect(found.summary).toContain(refundAt);
  await world.pass(DAY - MINUTE);
  expect(back()).toEqual([0, 0]);
  await world.pass(HOUR, 10 * MINUTE);
  expect(back()).toEqual([0, 10_000]);
  expect(await world.get(order)).toMatchObject({ status: "confirmed", covered: true });
  expect(await openKinds(world, order)).toEqual([]);
});

test.each([
  ["the setting is off", { refundDuplicatesAfterHours: false }, null, [0, 0]],
  ["the setting is shorter", { refundDuplicatesAfterHours: 0.5 }, null, [0, 10_000]],
  ["its case is dismissed", {}, "dismiss", [0, 0]],
  ["it is credited", {}, "credit", [0, 0]],
  ["a person refunds it first", {}, "refund", [0, 10_000]],
])("when %s", async (_, options, remedy, expected) => {
  const { world, back, found } = await paidTwice(options);
  if (remedy) await choose(world, found, remedy);
  await world.pass(remedy || !options.refundDuplicatesAfterHours ? 3 * DAY : HOUR, remedy ? DAY : undefined);
  expect(back()).toEqual(expected);
});

test("turning the setting off stops a refund that was waiting", async () => {
  const { world, order, back } = await paidTwice();
  world.clock.advance(2 * DAY);
  await world.open({ refundDuplicatesAfterHours: false }).runOnce();
  expect(back()).toEqual([0, 0]);
  expect(await openKinds(world, order)).toEqual(["surplus_payment"]);
});

test.each(["refund", "credit"])(
  "a dashboard refund of the other charge, not yet heard of, stops the case's %s",
  async (remedy) => {
    const { world, order, back, found } = await paidTwice();
    world.simulator.refund(order.payments[0].providerReference, 10_000);
    await expect(choose(world, found, remedy)).rejects.toThrow(/resolved already.*cause went away/);
    await world.pass(2 * DAY, DAY);
    expect(back()).toEqual([10_000, 0]);
  },
);

test.each([
  ["a dashboard refund", (simulator, reference) => simulator.refund(reference, 10_000), [10_000, 0], []],
  ["a dispute", (simulator, reference) => simulator.dispute(reference), [0, 0], ["dispute_open"]],
])(
  "%s of the other charge stops a refund that has not left yet, and leaves no debt",
  async (_, takeBack, expected, cases) => {
    const { world, order, back, found } = await paidTwice();
    world.simulator.faults.api = () => "unreachable";
    await expect(choose(world, found, "credit")).rejects.toMatchObject({ code: "provider_unavailable" });
    await choose(world, found, "refund");
    takeBack(world.simulator, order.payments[0].providerReference);
    mend(world.simulator);
    await world.pass(2 * HOUR, 30 * MINUTE);
    expect(back()).toEqual(expected);
    expect((await world.get(order)).refunds).toContainEqual(
      expect.objectContaining({ status: "failed", owedMinor: 0 }),
    );
    expect(await openKinds(world, order)).toEqual(cases);
  },
);

test("the automatic refund looks at the other charge too", async () => {
  const { world, order, back } = await paidTwice();
  world.simulator.refund(order.payments[0].providerReference, 4000);
  await world.pass(3 * DAY, DAY);
  expect(back()).toEqual([4000, 0]);
  expect((await theCase(world, "surplus_payment")).evidence).toMatchObject({ surplusMinor: 6000, refundAt: null });
});
