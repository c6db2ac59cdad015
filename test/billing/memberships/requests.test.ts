import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createClub } from "./support.ts";

describe("what a member can ask for", () => {
  it("cancels now: access ends, and nothing more is billed or can be changed", async () => {
    const club = await createClub();
    const { id } = await club.join();
    for (const _ of [1, 2]) await club.memberships.cancel(id, { when: "now" });
    expect(await club.hasAccess()).toBe(false);
    await club.pass(40 * DAY);
    expect([club.taken().length, club.told("access.ended").length, club.told("membership.ended").length]).toEqual([
      1, 1, 1,
    ]);
    await expect(club.memberships.resume(id)).rejects.toMatchObject({ code: "transition_refused" });
  });

  it("cancels at the period's end with no grace after it, unless the member changes their mind", async () => {
    const club = await createClub();
    const membership = await club.join();
    expect(await club.memberships.cancel(membership.id)).toMatchObject({ status: "active", renewsAt: null });
    await club.memberships.resume(membership.id);
    const { period } = await club.renew(membership);
    await club.memberships.cancel(membership.id);
    expect(await (await club.goTo(period.endsAt, -MINUTE)).hasAccess()).toBe(true);
    expect(await (await club.goTo(period.endsAt)).hasAccess()).toBe(false);
    expect(await club.read(membership)).toMatchObject({ status: "ended", endReason: "cancelled_at_period_end" });
    expect(club.taken()).toHaveLength(2);
  });

  it.each(["cancel", "pause"] as const)("stops a charge that is planned but not yet sent, on %s", async (request) => {
    const club = await createClub();
    const membership = await club.join();
    club.simulator.faults.api = () => "unreachable";
    await club.renew(membership);
    await club.memberships[request](membership.id);
    club.simulator.faults.api = () => undefined;
    await club.pass(HOUR);
    expect([club.taken().length, await club.hasAccess()]).toEqual([1, false]);
    expect((await club.orders(membership))[1].status).toBe("cancelled");
  });

  it("gives the period to a member who cancels while its charge is on the way", async () => {
    const club = await createClub();
    const membership = await club.join();
    club.simulator.faults.api = async ({ kind }) =>
      void (kind === "money" && (await club.memberships.cancel(membership.id)));
    expect(await club.renew(membership)).toMatchObject({ status: "active", cancelAtPeriodEnd: true });
    expect([await club.hasAccess(), await club.openCases()]).toEqual([true, []]);
  });

  it("pauses: paid time runs out, and resuming later starts a whole new period", async () => {
    const club = await createClub();
    const membership = await club.join();
    await club.memberships.pause(membership.id);
    expect(await club.memberships.resume(membership.id)).toMatchObject({ period: membership.period });
    await club.memberships.pause(membership.id);
    expect(await club.hasAccess()).toBe(true);
    await club.pass(100 * DAY);
    expect([await club.hasAccess(), club.taken().length]).toEqual([false, 1]);
    const resumedAt = club.clock.now();
    const [{ period }] = await Promise.all([1, 2].map(() => club.memberships.resume(membership.id)));
    await club.settle();
    expect(Date.parse(period.startsAt)).toBeGreaterThanOrEqual(resumedAt);
    expect([period.number, await club.hasAccess(), club.taken().length]).toEqual([2, true, 2]);
  });

  it("changes the price from the next period, also to nothing", async () => {
    const club = await createClub();
    const membership = await club.join({ cardId: null });
    await club.memberships.changePrice(membership.id, { amountMinor: 3_000 });
    await club.memberships.changeCard(membership.id, { cardId: club.cardId });
    await expect(club.memberships.changePrice(membership.id, { amountMinor: 1 })).rejects.toThrow(
      "can't take this price",
    );
    await club.renew(membership);
    await club.memberships.changePrice(membership.id, { amountMinor: 0 });
    expect(await club.renew(membership)).toMatchObject({ status: "active", period: { number: 3 } });
    expect([club.taken(), club.told("access")]).toEqual([[7_500, 3_000], ["access.started"]]);
  });
});
