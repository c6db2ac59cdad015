import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createClub } from "../../billing/memberships/support.ts";
import { createWorld } from "../../support/world.ts";

const refuseCharges = ({ simulator }) => {
  simulator.faults.api = ({ kind }) => (kind === "money" ? "malformed" : undefined);
};
const mend = ({ simulator }) => {
  simulator.faults.api = () => undefined;
};

async function refusedRenewal(provider?) {
  const club = await createClub(provider);
  const joined = await club.join();
  refuseCharges(club);
  return { club, membership: await club.renew(joined) };
}

describe("a renewal that the provider finds malformed", () => {
  test.each(["stripe", "razorpay", "paystack", "payfast", "stitch", "myfatoorah"])(
    "at %s opens one case, spares the member, and goes through once it is mended",
    async (provider) => {
      const { club, membership } = await refusedRenewal(provider);
      await club.pass(8 * DAY, 2 * DAY);
      expect(await club.openCases()).toMatchObject([{ kind: "charge_refused", orderId: membership.period.orderId }]);
      expect([(await club.read(membership)).status, await club.hasAccess()]).toEqual(["active", true]);
      const order = (await club.orders(membership)).at(-1);
      expect(order.attempts.flatMap(({ declines }) => declines)).toEqual([]);

      mend(club);
      await club.pass(DAY + MINUTE);
      expect([club.taken().length, await club.openCases()]).toEqual([2, []]);
      expect([club.told("charge."), club.told("membership.payment_due")]).toEqual([[], []]);
      expect([club.told("case."), club.told("access.")]).toEqual([["case.opened"], ["access.started"]]);
    },
  );

  test("leaves the member all their grace and retries for a real decline", async () => {
    const { club, membership } = await refusedRenewal();
    await club.pass(2 * DAY, DAY);
    mend(club);
    club.simulator.cardOutcome = "declined";
    await club.pass(DAY);
    const { status, nextTryAt } = await club.read(membership);
    expect([status, Math.round((Date.parse(nextTryAt) - club.clock.now()) / HOUR)]).toEqual(["past_due", 24]);
    expect([club.told("membership.payment_due").length, await club.openCases()]).toEqual([1, []]);
    await club.pass(7 * DAY - HOUR);
    expect(await club.hasAccess()).toBe(true);
    await club.pass(2 * HOUR);
    expect(await club.hasAccess()).toBe(false);
  });

  test("is left to the member when a person says so", async () => {
    const { club, membership } = await refusedRenewal();
    const [{ id }] = await club.openCases();
    expect((await club.payments.cases.resolve(id, { remedy: "ask_buyer" })).status).toBe("resolved");
    await club.pass(2 * DAY, DAY);
    expect([club.told("membership.payment_due").length, await club.tries(membership)]).toEqual([1, [1, 1]]);
    mend(club);
    await club.payByLink(membership);
    expect((await club.read(membership)).status).toBe("active");
  });
});

test("a checkout that the provider refuses is a case until it makes one", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const order = await world.order();
  world.simulator.faults.api = () => "malformed";
  await expect(world.attempt(order)).rejects.toMatchObject({ code: "checkout_refused" });
  expect(await world.openCases()).toMatchObject([
    { kind: "checkouts_refused", evidence: { answer: expect.stringContaining("required field") } },
  ]);
  mend(world);
  await world.attempt(order);
  expect(await world.openCases()).toEqual([]);
});
