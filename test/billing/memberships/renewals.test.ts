import { describe, expect, it } from "vitest";
import { DAY, HOUR, isoTime, MINUTE } from "../../../src/platform/time.ts";
import { API_KEY } from "../../support/world.ts";
import { createClub } from "./support.ts";

const nextYear = new Date().getUTCFullYear() + 1;

describe("starting a membership", () => {
  it("charges the first period at once, and one key makes one membership however many race", async () => {
    const club = await createClub();
    const [first, ...rest] = await Promise.all([1, 2, 3].map(() => club.join({ key: "same" })));
    expect(rest.map(({ id }) => id)).toEqual([first.id, first.id]);
    const membership = await club.read(first);
    expect(membership).toMatchObject({ status: "active", period: { number: 1 }, payUrl: null });
    expect(club.taken()).toEqual([7_500]);
    expect(await club.orders(first)).toMatchObject([{ kind: "membership", status: "confirmed" }]);
    expect((await club.payments.customers.get("ada")).entitlements).toEqual([
      { name: "pro", active: true, until: membership.renewsAt, source: "membership" },
    ]);
    await expect(club.join({ key: "same", amountMinor: 1_000, interval: "year" })).rejects.toMatchObject({
      code: "key_reused",
      message: expect.stringContaining("amountMinor, interval"),
    });
    await club.payments.customers.removeCard("ada", club.cardId);
    expect((await club.join({ key: "same" })).id).toBe(first.id);
  });

  it("gives a trial free, and nothing before a start date", async () => {
    const club = await createClub();
    const membership = await club.join({ startsAt: isoTime(club.clock.now() + 2 * DAY), trialDays: 14 });
    expect([membership.status, await club.hasAccess()]).toEqual(["scheduled", false]);
    await club.goTo(membership.startsAt);
    expect([(await club.read(membership)).status, await club.hasAccess(), club.taken()]).toEqual([
      "trialing",
      true,
      [],
    ]);
    const renewed = await club.renew(membership);
    expect(renewed).toMatchObject({ status: "active", period: { number: 1, startsAt: membership.renewsAt } });
    expect(Date.parse(renewed.period.startsAt) - Date.parse(membership.startsAt)).toBe(14 * DAY);
    expect([club.taken(), club.told("access")]).toEqual([[7_500], ["access.started"]]);
  });

  it("grants nothing while the first charge is declined", async () => {
    const club = await createClub();
    club.simulator.cardOutcome = "declined";
    const membership = await club.join();
    expect(membership).toMatchObject({ status: "pending", payUrl: expect.stringContaining("/pay/") });
    expect([await club.hasAccess(), club.told("access")]).toEqual([false, []]);
  });

  it("refuses what could never work, and names the cause", async () => {
    const club = await createClub();
    const refusals = [
      [{ interval: "day" }, "interval"],
      [{ timeZone: "Mars/Olympus" }, "IANA time zone"],
      [{ amountMinor: 25.5 }, "whole number"],
      [{ amountMinor: 1 }, "can't take this price"],
      [{ startsAt: "9999-01-01T00:00:00Z" }, "startsAt"],
      [{ graceDays: 31 }, "graceDays"],
      [{ cardId: "card_none" }, "no card"],
      [{ customerId: "bo" }, "only its owner's"],
      [{ mode: "live" }, "can't pay a live membership"],
    ] as const;
    for (const [input, cause] of refusals) await expect(club.join(input as never)).rejects.toThrow(cause);
    expect((await club.memberships.list()).data).toEqual([]);
  });

  it("is served over HTTP", async () => {
    const club = await createClub();
    const api = async (path: string, body?: object, headers = {}) => {
      const response = await fetch(`${club.url}/v1${path}`, {
        headers: { authorization: `Bearer ${API_KEY}`, "content-type": "application/json", ...headers },
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      return response.json();
    };
    const { cardId, simulator } = club;
    const terms = { customerId: "ada", cardId, amountMinor: 900, currency: simulator.currency };
    const body = { ...terms, interval: "week", entitlement: "gym" };
    expect(await api("/memberships", body)).toMatchObject({ status: 400 });
    const { id, status } = await api("/memberships", body, { "idempotency-key": "k" });
    expect(status).toBe("active");
    expect(await api("/customers/ada")).toMatchObject({ entitlements: [{ name: "gym", active: true }] });
    expect(await api(`/memberships/${id}/price`, { amountMinor: 950 })).toMatchObject({ amountMinor: 950 });
    expect(await api(`/memberships/${id}/card`, { cardId: null })).toMatchObject({ cardId: null });
    expect(await api(`/memberships/${id}/pause`, {})).toMatchObject({ status: "paused" });
    expect(await api(`/memberships/${id}/resume`, {})).toMatchObject({ status: "active" });
    expect(await api(`/memberships/${id}/cancel`, { when: "now" })).toMatchObject({ status: "ended" });
    expect(await api("/memberships?customerId=ada&status=ended")).toMatchObject({ data: [{ id }], next: null });
    expect(await api("/memberships/mem_none")).toMatchObject({ code: "not_found" });
  });
});

describe("renewing", () => {
  it("returns to the 31st after February, with three schedulers and no gap in access", async () => {
    const club = await createClub();
    const schedulers = [club.payments, club.open(), club.open()];
    const startsAt = `${nextYear}-01-31T09:00:00-05:00`;
    const membership = await club.join({ startsAt, timeZone: "America/New_York", graceDays: 0 });
    const starts = [];
    for (let month = 0; month < 4; month++) {
      club.clock.advance(Date.parse((await club.read(membership)).renewsAt) + MINUTE - club.clock.now());
      await Promise.all(schedulers.map((each) => each.runOnce()));
      await club.settle();
      starts.push((await club.read(membership)).period.startsAt.slice(5, 16));
    }
    const february = nextYear % 4 === 0 ? "02-29" : "02-28";
    expect(starts).toEqual(["01-31T14:00", `${february}T14:00`, "03-31T13:00", "04-30T13:00"]);
    expect(await club.tries(membership)).toEqual([1, 1, 1, 1]);
    expect(club.taken()).toHaveLength(4);
    expect(club.told("access")).toEqual(["access.started"]);
    expect(club.told("membership")).toEqual(Array(4).fill("membership.renewed"));
  });

  it.each(["operations", "payments"])("charges once though the %s table can't be written for days", async (table) => {
    const club = await createClub();
    const membership = await club.join();
    await club.sql(
      `create trigger full_disk before insert on paidonce.${table} execute function paidonce.refuse('full')`,
    );
    await club.renew(membership);
    await club.days(2);
    // With no committed plan there is no charge, and a charge that can't be recorded is not made again.
    expect(club.taken()).toHaveLength(table === "operations" ? 1 : 2);
    await club.sql(`drop trigger full_disk on paidonce.${table}`);
    await club.days(1);
    expect(club.taken()).toHaveLength(2);
    expect(await club.orders(membership)).toMatchObject([{ paidMinor: 7_500 }, { paidMinor: 7_500 }]);
    expect(club.told("access")).toEqual(["access.started"]);
  });

  it("bills only the present period after long downtime, and not the tail of one", async () => {
    const club = await createClub();
    const membership = await club.join({ interval: "week" });
    await club.goTo(membership.startsAt, 10 * 7 * DAY + DAY);
    expect([(await club.read(membership)).period.number, club.taken().length]).toEqual([11, 2]);
    await club.goTo(membership.startsAt, 20 * 7 * DAY - HOUR);
    expect(await club.read(membership)).toMatchObject({ status: "active", period: { number: 20, orderId: null } });
    expect([await club.hasAccess(), club.taken().length]).toEqual([true, 2]);
    expect([(await club.renew(membership)).period.number, club.taken().length]).toEqual([21, 3]);
  });

  it("drops a charge that was planned just before long downtime, and keeps the member", async () => {
    const club = await createClub();
    const membership = await club.join({ interval: "week" });
    club.simulator.faults.api = () => "unreachable";
    await club.renew(membership);
    club.simulator.faults.api = () => undefined;
    await club.goTo(membership.startsAt, 5 * 7 * DAY + HOUR);
    await club.pass(HOUR, 20 * MINUTE);
    expect((await club.orders(membership)).map(({ paidMinor }) => paidMinor)).toEqual([7_500, 0, 7_500]);
    expect(await club.read(membership)).toMatchObject({ status: "active", period: { number: 6 } });
  });

  it("lets a payment by link that a restore forgot be assigned before the card is charged", async () => {
    const club = await createClub();
    const membership = await club.join();
    const restore = await club.backUp();
    club.simulator.cardOutcome = "declined";
    await club.renew(membership);
    await club.payByLink(membership);
    club.simulator.cardOutcome = "succeeded";
    await restore();
    await club.payments.pause();
    await club.pass(HOUR);
    await club.payments.reconcile();
    const [unmatched] = await club.openCases();
    const { orderId } = (await club.read(membership)).period;
    await club.payments.cases.resolve(unmatched.id, { remedy: "assign", orderId, note: "Ada's." }, { actor: "clerk" });
    await club.payments.resume();
    await club.days(2);
    expect([club.taken().length, await club.hasAccess(), await club.openCases()]).toEqual([2, true, []]);
  });

  it("is not charged again when a restore forgot a refused try and the later one that succeeded", async () => {
    const club = await createClub();
    const membership = await club.join();
    const restore = await club.backUp();
    club.simulator.faults.api = ({ kind }) => (kind === "money" ? "malformed" : undefined);
    await club.renew(membership);
    club.simulator.faults.api = () => undefined;
    await club.days(2);
    expect([await club.tries(membership), club.taken().length]).toEqual([[1, 2], 2]);
    await restore();
    await club.payments.pause();
    await club.pass(HOUR);
    await club.payments.reconcile();
    await club.payments.resume();
    await club.days(2);
    expect([club.taken().length, await club.hasAccess(), await club.openCases()]).toEqual([2, true, []]);
  });

  it.each(["stripe", "paystack", "razorpay", "stitch", "myfatoorah", "payfast"] as const)(
    "renews on %s, and not again after a restore from a backup that predates the renewal",
    async (provider) => {
      const club = await createClub(provider);
      const membership = await club.join();
      await club.days(2);
      const restore = await club.backUp();
      await club.renew(membership);
      await club.days(2);
      expect(club.taken()).toEqual([7_500, 7_500]);
      await restore();
      await club.payments.pause();
      await club.pass(HOUR);
      await club.payments.reconcile();
      await club.payments.resume({ force: true });
      await club.days(2);
      expect(club.taken()).toEqual([7_500, 7_500]);
      expect(await club.orders(membership)).toMatchObject([{ paidMinor: 7_500 }, { paidMinor: 7_500 }]);
      expect(await club.hasAccess()).toBe(true);
    },
  );
});
