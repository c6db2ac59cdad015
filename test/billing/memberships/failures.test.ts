import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import type { CardOutcome } from "../../../src/providers/simulator-kit/simulator.ts";
import { createClub } from "./support.ts";

async function failedRenewal(outcome: CardOutcome) {
  const club = await createClub();
  const joined = await club.join();
  club.simulator.cardOutcome = outcome;
  const membership = await club.renew(joined);
  return { club, membership };
}

describe("a renewal that fails", () => {
  it("is retried after 1, 2 and 3 days, keeps access for the grace, and ends when its order expires", async () => {
    const { club, membership } = await failedRenewal("declined");
    const waitedDays = [];
    for (let { nextTryAt } = membership; nextTryAt; { nextTryAt } = await club.read(membership)) {
      waitedDays.push(Math.round((Date.parse(nextTryAt) - club.clock.now()) / DAY));
      await club.goTo(nextTryAt);
    }
    expect([waitedDays, await club.tries(membership), await club.hasAccess()]).toEqual([[1, 2, 3], [1, 4], true]);
    const asks = club.heard.filter(({ type }) => type === "membership.payment_due");
    expect(asks.map(({ order, reason }) => [order.payUrl, reason])).toEqual(
      Array(4).fill([membership.payUrl, "declined"]),
    );
    await club.days(1);
    expect([(await club.read(membership)).status, await club.hasAccess()]).toEqual(["past_due", false]);
    await club.goTo(membership.period.endsAt);
    await club.pass(60 * DAY);
    expect(await club.read(membership)).toMatchObject({ status: "ended", endReason: "unpaid" });
    expect(await club.tries(membership)).toEqual([1, 4]);
    expect(club.told("access")).toEqual(["access.started", "access.ended"]);
    expect(club.told("membership.ended")).toHaveLength(1);
  });

  it("keeps its dates and its access when a retry works", async () => {
    const { club, membership } = await failedRenewal("declined");
    club.simulator.cardOutcome = "succeeded";
    await club.goTo(membership.nextTryAt);
    expect(await club.read(membership)).toMatchObject({ status: "active", period: membership.period });
    expect([club.taken().length, club.told("access")]).toEqual([2, ["access.started"]]);
  });

  it.each([
    ["declined_for_good", [1, 1, 0]],
    ["needs_buyer", [1, 1, 1]],
  ] as const)("heeds the bank's advice after %s", async (outcome, tries) => {
    const { club, membership } = await failedRenewal(outcome);
    await club.days(2);
    await club.memberships.changeCard(membership.id, { cardId: club.cardId });
    await club.payByLink(membership);
    await club.renew(membership);
    expect(await club.tries(membership)).toEqual(tries);
  });

  it("stops retrying once the member has paid by hand", async () => {
    const { club, membership } = await failedRenewal("declined");
    club.simulator.cardOutcome = "succeeded";
    // The member is at the checkout when the retry falls due.
    await club.goTo(membership.nextTryAt, -MINUTE);
    const checkout = await club.attempt({ id: membership.period.orderId });
    await club.pass(10 * MINUTE, 5 * MINUTE);
    club.simulator.pay(checkout.id);
    await club.days(7);
    expect([club.taken().length, await club.tries(membership), await club.openCases()]).toEqual([2, [1, 1], []]);
    expect((await club.read(membership)).status).toBe("active");
  });

  it("shows a surplus when a payment by hand truly races the retry", async () => {
    const { club, membership } = await failedRenewal("declined");
    club.simulator.cardOutcome = "succeeded";
    club.simulator.faults.api = async ({ kind }) => {
      const transfer = { method: "cash_on_delivery", reference: "slip 7", amountMinor: 7_500 } as const;
      if (kind === "money")
        await club.payments.payments.record(membership.period.orderId, transfer, { actor: "clerk" });
      return undefined;
    };
    await club.goTo(membership.nextTryAt);
    expect(await club.openCases()).toMatchObject([{ kind: "surplus_payment", orderId: membership.period.orderId }]);
    expect(club.told("membership.renewed")).toHaveLength(2);
  });

  it("is charged to a new card at once", async () => {
    const { club, membership } = await failedRenewal("declined_for_good");
    club.simulator.cardOutcome = "succeeded";
    await club.pass(HOUR);
    const cardId = await club.saveCard();
    expect(await club.memberships.changeCard(membership.id, { cardId })).toMatchObject({ status: "active", cardId });
    expect(await club.tries(membership)).toEqual([1, 2]);
  });
});

describe("a membership with no card to charge", () => {
  it("sends a pay link each period, until the member saves a card with one", async () => {
    const club = await createClub();
    const membership = await club.join({ cardId: null });
    expect([membership.status, await club.hasAccess()]).toEqual(["pending", false]);
    await club.payByLink(membership);
    expect(await club.renew(membership)).toMatchObject({ status: "past_due" });
    await club.payByLink(membership, { saveCard: true });
    expect(await club.renew(membership)).toMatchObject({ status: "active", cardId: expect.any(String) });
    expect(await club.tries(membership)).toEqual([0, 0, 1]);
    expect(club.heard.flatMap(({ reason }) => reason ?? [])).toEqual(["no_card", "no_card"]);
    expect(club.told("access")).toEqual(["access.started"]);
  });

  it("sends one when the card has been removed", async () => {
    const club = await createClub();
    const membership = await club.join();
    await club.payments.customers.removeCard("ada", club.cardId);
    await club.renew(membership);
    expect(club.heard.flatMap(({ reason }) => reason ?? [])).toEqual(["card_unusable"]);
  });
});

describe("money that goes back", () => {
  it("takes access with it only when all of it goes, and the next period is billed as usual", async () => {
    const club = await createClub();
    const membership = await club.join();
    const [{ payments }] = await club.orders(membership);
    for (const [amountMinor, access] of [
      [500, true],
      [7_000, false],
    ] as const) {
      await club.payments.refunds.create({ key: `back ${amountMinor}`, paymentId: payments[0].id, amountMinor });
      await club.settle();
      expect(await club.hasAccess()).toBe(access);
    }
    expect((await club.read(membership)).status).toBe("suspended");
    await club.renew(membership);
    expect(club.told("access")).toEqual(["access.started", "access.ended", "access.started"]);
  });

  it("suspends access during a dispute, and leaves the card alone until it is won", async () => {
    const club = await createClub();
    const membership = await club.join();
    const [{ payments }] = await club.orders(membership);
    const dispute = club.simulator.dispute(payments[0].providerReference);
    await club.settle();
    expect(await club.hasAccess()).toBe(false);
    await club.renew(membership);
    expect(await club.tries(membership)).toEqual([1, 0]);
    club.simulator.settleDispute(dispute, "won");
    await club.settle();
    expect([await club.tries(membership), await club.hasAccess()]).toEqual([[1, 1], true]);
  });
});
