import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createClub } from "./support.ts";

const MAX = { amountMinor: 6_000, entitlement: "max", when: "now" } as const;

/** Ada pays 30.00 a month from 1 April, so that a day is worth 1.00, and it is now that many days later. */
async function midApril(days = 15, input: Parameters<Awaited<ReturnType<typeof createClub>>["join"]>[0] = {}) {
  const club = await createClub();
  const year = new Date(club.clock.now()).getUTCFullYear() + 1;
  const startsAt = `${year}-04-01T00:00:00.000Z`;
  await club.goTo(startsAt, 0);
  const membership = await club.join({ amountMinor: 3_000, startsAt, ...input });
  if (input.cardId === null) await club.payByLink(membership);
  if (days > 0) await club.goTo(startsAt, days * DAY);
  const { id } = membership;
  let keys = 0;
  return {
    ...club,
    id,
    year,
    membership,
    onDay: (day: number) => club.goTo(startsAt, day * DAY),
    async change(input: object) {
      await club.memberships.change(id, { key: `change-${++keys}`, when: "now", ...input });
      await club.settle();
      return club.read(membership);
    },
    access: async () =>
      (await club.payments.customers.get("ada")).entitlements.flatMap(({ name, active }) => (active ? name : [])),
    decline(outcome = "declined") {
      club.simulator.cardOutcome = () => outcome as never;
    },
    async refund(place: number, amountMinor?: number) {
      const [payment] = (await club.orders(membership))[place].payments;
      amountMinor ??= payment.amountMinor;
      await club.payments.refunds.create({ key: `refund-${++keys}`, paymentId: payment.id, amountMinor });
      await club.settle();
      return club.read(membership);
    },
  };
}

const amounts = ({ lines }) => lines.map((line) => line.quantity * line.unitAmountMinor);

describe("an upgrade now", () => {
  it("charges what its preview showed, with lines that add up, and renews on the same day at the new price", async () => {
    const club = await midApril(15, { taxPercent: "15", sku: "PRO", description: "Pro" });
    const asked = { ...MAX, description: "Max", sku: "MAX" };
    const preview = await club.memberships.preview(club.id, asked);
    const dates = `(${club.year}-04-16 – ${club.year}-05-01)`;
    expect(preview).toMatchObject({ dueNowMinor: 1_500, nextChargeMinor: 6_000, renewsAt: club.membership.renewsAt });
    expect(preview.lines).toEqual([
      { name: `Max ${dates}`, quantity: 1, unitAmountMinor: 3_000, sku: "MAX", taxPercent: "15" },
      { name: `Unused: Pro ${dates}`, quantity: 1, unitAmountMinor: -1_500, taxPercent: "15" },
    ]);
    expect([await club.read(club.membership), club.taken()]).toEqual([club.membership, [3_000]]);

    await club.pass(50 * MINUTE);
    const changed = await club.memberships.change(club.id, { key: "up", ...asked, quote: preview.quote });
    expect(changed).toMatchObject({ entitlement: "max", pendingChange: null, payUrl: null, period: { number: 1 } });
    expect(await club.access()).toEqual(["max"]);
    expect((await club.orders(changed))[1].lines).toEqual(preview.lines);
    await club.renew(changed);
    expect([club.taken(), club.told("membership.changed").length]).toEqual([[3_000, 1_500, 6_000], 1]);
  });

  it("charges once for repeated and racing requests, whatever their keys", async () => {
    const club = await midApril();
    await Promise.all(["a", "a", "b", "c", "a"].map((key) => club.memberships.change(club.id, { key, ...MAX })));
    await club.change({ amountMinor: 9_000 });
    expect(await club.memberships.change(club.id, { key: "a", ...MAX })).toMatchObject({ amountMinor: 9_000 });
    expect(club.taken()).toEqual([3_000, 1_500, 1_500]);
    await expect(club.memberships.change(club.id, { key: "a", ...MAX, quantity: 2 })).rejects.toMatchObject({
      code: "key_reused",
    });
  });

  it("changes nothing when the card declines, until the link is paid", async () => {
    const club = await midApril();
    club.decline();
    const { pendingChange, payUrl, ...unchanged } = await club.change(MAX);
    expect(unchanged).toMatchObject({ status: "active", entitlement: "pro", amountMinor: 3_000 });
    expect([pendingChange.dueMinor, await club.access(), club.told("membership.pay")]).toEqual([1_500, ["pro"], []]);
    expect(payUrl).toBe((await club.payments.orders.get(pendingChange.orderId)).payUrl);
    club.simulator.pay((await club.attempt({ id: pendingChange.orderId })).id);
    await club.settle();
    expect([await club.access(), club.taken()]).toEqual([["max"], [3_000, 1_500]]);
  });

  it("lapses unpaid after a day, and the old plan renews", async () => {
    const club = await midApril();
    club.decline();
    await club.change(MAX);
    club.decline("succeeded");
    await club.days(2);
    expect(await club.read(club.membership)).toMatchObject({ status: "active", pendingChange: null, payUrl: null });
    await club.renew(club.membership);
    expect([await club.access(), club.taken()]).toEqual([["pro"], [3_000, 3_000]]);
  });

  it("tries a declined card again on a new request, ten times a period at most", async () => {
    const club = await midApril();
    club.decline();
    for (let count = 0; count < 12; count++) await club.change(MAX);
    expect((await club.tries(club.membership)).slice(1).filter(Boolean)).toHaveLength(10);
    expect((await club.orders(club.membership)).filter(({ status }) => status === "pending")).toHaveLength(1);
  });

  it("refuses another change while the payment's outcome is unknown, and then takes effect once", async () => {
    const club = await midApril();
    let refusal: unknown;
    club.simulator.faults.api = async ({ kind }) => {
      if (kind !== "money") return;
      refusal = await club.memberships.change(club.id, { key: "other", ...MAX, quantity: 2 }).catch(({ code }) => code);
      return "lost_reply" as const;
    };
    await club.change(MAX);
    club.simulator.faults.api = () => undefined;
    await club.pass(HOUR, 5 * MINUTE);
    expect([refusal, await club.access(), club.taken()]).toEqual(["payment_processing", ["max"], [3_000, 1_500]]);
  });

  it("sends no charge that the member's cancellation overtook", async () => {
    const club = await midApril();
    club.simulator.faults.api = () => "unreachable";
    await club.change({ amountMinor: 30_000, interval: "year" });
    await club.memberships.cancel(club.id);
    club.simulator.faults.api = () => undefined;
    await club.pass(HOUR, 5 * MINUTE);
    expect([club.taken(), (await club.read(club.membership)).pendingChange]).toEqual([[3_000], null]);
  });

  it("gives the rest of the period on the old plan if the difference goes back", async () => {
    const club = await midApril();
    await club.change({ ...MAX, quantity: 2 });
    expect((await club.refund(1)).period).toMatchObject({ entitlement: "pro", quantity: 1 });
    expect(await club.access()).toEqual(["pro"]);
    await club.onDay(20);
    await club.change({ ...MAX, quantity: 2 });
    expect([await club.access(), club.taken()]).toEqual([["max"], [3_000, 4_500, 3_000]]);
  });

  it("refuses a preview that is old, of another change, or overtaken", async () => {
    const club = await midApril();
    const { quote } = await club.memberships.preview(club.id, MAX);
    const refused = (input: object) => expect(club.change(input)).rejects.toMatchObject({ code: "quote_expired" });
    await refused({ ...MAX, quantity: 2, quote });
    await refused({ ...MAX, quote: quote.replace(/^\d+/, (at) => String(Number(at) + 30 * MINUTE)) });
    await club.refund(0, 1_000);
    await refused({ ...MAX, quote });
    const fresh = await club.memberships.preview(club.id, MAX);
    await club.pass(61 * MINUTE);
    await refused({ ...MAX, quote: fresh.quote });
    expect(club.taken()).toEqual([3_000]);
  });

  it("leaves a sum that is too small for the provider to the next period", async () => {
    const club = await midApril(27);
    expect(await club.change({ amountMinor: 3_100 })).toMatchObject({ creditMinor: -10, nextChargeMinor: 3_110 });
    await club.renew(club.membership);
    expect(await club.renew(club.membership)).toMatchObject({ creditMinor: 0 });
    expect(club.taken()).toEqual([3_000, 3_110, 3_100]);
  });
});

describe("what was really paid", () => {
  it.each([
    ["a part refund", {}, (club) => club.refund(0, 1_000), [3_000, -1_000]],
    ["an intro", { intro: { amountMinor: 600, periods: 2 } }, () => {}, [3_000, -300]],
    ["a coming price", {}, (club) => club.memberships.changePrice(club.id, { amountMinor: 5_000 }), [3_000, -1_500]],
    ["an earlier upgrade", {}, (club) => club.change({ amountMinor: 4_000 }), [3_000, -2_000]],
  ])("counts after %s", async (_, input, happen, lines) => {
    const club = await midApril(15, input);
    await happen(club);
    expect(amounts(await club.memberships.preview(club.id, MAX))).toEqual(lines);
  });

  it("is never topped up for a downgrade", async () => {
    const club = await midApril();
    await club.refund(0, 2_800);
    expect(await club.change({ amountMinor: 2_000 })).toMatchObject({ creditMinor: 0, amountMinor: 2_000 });
    expect(club.taken()).toEqual([3_000]);
  });

  it("is nothing once it has all gone back, so only the next period can change", async () => {
    const club = await midApril();
    await club.refund(0);
    await expect(club.change(MAX)).rejects.toThrow("nothing to prorate");
    expect(await club.change({ ...MAX, when: "period_end" })).toMatchObject({ nextChargeMinor: 6_000 });
  });
});

describe("credit", () => {
  it("comes from a downgrade, and pays for later periods until it is used up", async () => {
    const club = await midApril(10);
    const changed = await club.change({ amountMinor: 600, entitlement: "lite" });
    expect(changed).toMatchObject({ creditMinor: 1_600, nextChargeMinor: 0 });
    expect(await club.access()).toEqual(["lite"]);
    const credits = [];
    for (let count = 0; count < 4; count++) credits.push((await club.renew(changed)).creditMinor);
    expect([credits, club.taken(), await club.access()]).toEqual([[1_000, 400, 0, 0], [3_000, 200, 600], ["lite"]]);
    expect((await club.orders(changed)).map(amounts)).toEqual([[3_000], [600, -600], [600, -600], [600, -400], [600]]);
  });

  it("pays for going up again, so that switching back and forth makes no money", async () => {
    const club = await midApril(10);
    for (const amountMinor of [600, 3_000, 1_700, 3_000]) await club.change({ amountMinor });
    expect([(await club.read(club.membership)).creditMinor, club.taken()]).toEqual([0, [3_000]]);
  });

  it("goes with the money that gave it, and stays when a renewal is never paid", async () => {
    const club = await midApril();
    await club.change({ amountMinor: 2_000 });
    expect((await club.refund(0, 200)).creditMinor).toBe(300);
    club.decline();
    await club.renew(club.membership);
    await club.memberships.pause(club.id);
    club.decline("succeeded");
    expect(await club.memberships.resume(club.id)).toMatchObject({ creditMinor: 0, nextChargeMinor: 2_000 });
    expect(club.taken()).toEqual([3_000, 1_700]);
  });

  it("never leaves a renewal too small to charge", async () => {
    const club = await midApril();
    await club.change({ amountMinor: 1_010 });
    expect(await club.renew(club.membership)).toMatchObject({ status: "active", creditMinor: -15 });
    await club.renew(club.membership);
    expect(club.taken()).toEqual([3_000, 1_025]);
  });
});

describe("another interval", () => {
  it("starts a year now, less what is left of the month", async () => {
    const club = await midApril();
    const { period } = await club.change({ amountMinor: 30_000, interval: "year" });
    const [startsAt, endsAt] = [0, 1].map((more) => expect.stringContaining(`${club.year + more}-04-16`));
    expect(period).toMatchObject({ number: 2, startsAt, endsAt });
    await club.onDay(45);
    expect(await club.renew(club.membership)).toMatchObject({ period: { number: 3, startsAt: period.endsAt } });
    expect([club.taken(), club.told("access")]).toEqual([[3_000, 28_500, 30_000], ["access.started"]]);
  });

  it("turns what is left of a year into credit for months", async () => {
    const club = await midApril(0, { amountMinor: 30_000, interval: "year" });
    expect(await club.change({ amountMinor: 3_000, interval: "month" })).toMatchObject({ creditMinor: 27_000 });
    expect(amounts((await club.orders(club.membership))[1])).toEqual([3_000, -30_000, 27_000]);
    expect(await club.renew(club.membership)).toMatchObject({ creditMinor: 24_000, status: "active" });
    expect((await club.refund(0)).creditMinor).toBe(0);
  });

  it("keeps the month going while the year is unpaid", async () => {
    const club = await midApril(15, { cardId: null });
    const { pendingChange, period } = await club.change({ amountMinor: 30_000, interval: "year" });
    expect([period.number, (await club.change(pendingChange.plan)).pendingChange]).toEqual([1, pendingChange]);
    club.simulator.pay((await club.attempt({ id: pendingChange.orderId }, { saveCard: true })).id);
    await club.settle();
    expect(await club.read(club.membership)).toMatchObject({ interval: "year", cardId: expect.any(String) });
  });
});

describe("a change at the period's end", () => {
  it("waits, can be taken back, and counts its dates from that day", async () => {
    const club = await midApril();
    const quarterly = { ...MAX, interval: "month", intervalCount: 3, when: "period_end" };
    await club.change(quarterly);
    expect(await club.change({ when: "period_end" })).toMatchObject({ scheduledChange: null, nextChargeMinor: 3_000 });
    expect(await club.change(quarterly)).toMatchObject({ amountMinor: 3_000, nextChargeMinor: 6_000 });
    expect(await club.access()).toEqual(["pro"]);
    expect((await club.renew(club.membership)).renewsAt).toContain("-08-01");
    expect((await club.renew(club.membership)).renewsAt).toContain("-11-01");
    expect([await club.access(), club.taken()]).toEqual([["max"], [3_000, 6_000, 6_000]]);
  });

  it("grants the old plan through the grace, and the new one when it is paid", async () => {
    const club = await midApril();
    await club.change({ ...MAX, when: "period_end" });
    club.decline();
    expect(await club.renew(club.membership)).toMatchObject({ status: "past_due", period: { entitlement: "pro" } });
    expect(await club.access()).toEqual(["pro"]);
    await club.payByLink(club.membership);
    expect(await club.access()).toEqual(["max"]);
  });
});

describe("a change with nothing paid", () => {
  it("replaces a past-due period's order, and keeps its dates and its grace", async () => {
    const club = await midApril();
    club.decline();
    const { period } = await club.renew(club.membership);
    const { until } = (await club.payments.customers.get("ada")).entitlements[0];
    expect((await club.change(MAX)).period).toMatchObject({ endsAt: period.endsAt, entitlement: "pro" });
    expect((await club.payments.customers.get("ada")).entitlements).toMatchObject([{ name: "pro", until }]);
    club.decline("succeeded");
    expect(await club.change({ amountMinor: 400, entitlement: "lite" })).toMatchObject({ status: "active" });
    expect((await club.renew(club.membership)).period.startsAt).toBe(period.endsAt);
    expect([await club.access(), club.taken()]).toEqual([["lite"], [3_000, 400, 400]]);
  });

  it("is free in a trial, which goes on", async () => {
    const club = await midApril(5, { trialDays: 14 });
    expect(await club.change({ ...MAX, interval: "year" })).toMatchObject({ status: "trialing" });
    expect([await club.access(), club.taken()]).toEqual([["max"], []]);
    expect((await club.renew(club.membership)).renewsAt).toContain(`${club.year + 1}-04-15`);
    expect(club.taken()).toEqual([6_000]);
  });

  it("bills a period that is overdue on the new plan", async () => {
    const club = await midApril();
    club.clock.advance(15 * DAY + MINUTE);
    expect(await club.memberships.preview(club.id, MAX)).toMatchObject({ dueNowMinor: 6_000 });
    await club.change(MAX);
    expect(club.taken()).toEqual([3_000, 6_000]);
  });
});

describe("seats and an intro", () => {
  it("holds the intro for its periods, also for seats that are added meanwhile", async () => {
    const club = await midApril(15, { quantity: 2, intro: { amountMinor: 1_000, periods: 2 } });
    expect(await club.change({ quantity: 3, amountMinor: 3_000 })).toMatchObject({ intro: { periods: 1 } });
    for (const _ of [1, 2]) await club.renew(club.membership);
    expect(club.taken()).toEqual([2_000, 500, 3_000, 9_000]);
    expect((await club.orders(club.membership))[3].lines).toMatchObject([{ quantity: 3, unitAmountMinor: 3_000 }]);
  });

  it.each([
    [{ quantity: 0 }, "quantity"],
    [{ quantity: 1_000_000, amountMinor: 999_999_999 }, "times the price"],
    [{ amountMinor: 1 }, "can't take this price"],
    [{ when: undefined }, "when"],
    [{ currency: "EUR" }, "currency"],
  ])("refuses %j", async (input, message) => {
    await expect((await midApril()).change(input)).rejects.toThrow(message);
  });
});

describe("a second membership for the same thing", () => {
  const kinds = async (club) => (await club.payments.cases.list({ status: "open" })).data.map(({ kind }) => kind);

  it("opens one case, which closes when one of them ends", async () => {
    const club = await createClub();
    const [first, second] = await Promise.all([1, 2].map(() => club.join()));
    await club.renew(second);
    const [{ summary }] = (await club.payments.cases.list({ kind: "duplicate_membership" })).data;
    expect([summary.includes(first.id), summary.includes(second.id), club.told("case").length]).toEqual([
      true,
      true,
      1,
    ]);
    await club.memberships.cancel(first.id, { when: "now" });
    expect(await kinds(club)).toEqual([]);
  });

  it("opens none where it is meant, unpaid, or follows on", async () => {
    const club = await createClub();
    const first = await club.join();
    await club.join({ allowDuplicate: true });
    await club.join({ cardId: null });
    await club.join({ entitlement: "other" });
    await club.memberships.cancel(first.id);
    await club.join({ startsAt: first.period.endsAt });
    await club.renew(first);
    expect(club.told("case")).toEqual([]);
  });

  it("opens for a change of plan too, and after a dismissal only for a third", async () => {
    const club = await createClub();
    const first = await club.join();
    const { id } = await club.join({ entitlement: "other" });
    await club.memberships.change(id, { key: "same", entitlement: "pro", when: "now" });
    const [found] = (await club.payments.cases.list({ status: "open" })).data;
    await club.payments.cases.resolve(found.id, { remedy: "dismiss", note: "One is a gift." });
    await club.renew(first);
    expect(await kinds(club)).toEqual([]);
    await club.join();
    expect(await kinds(club)).toEqual(["duplicate_membership"]);
  });
});
