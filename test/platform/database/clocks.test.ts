import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/platform/time.ts";
import { createWorld, type World } from "../../support/world.ts";

/** A process whose host is `aheadMs` ahead. */
function skewed(world: World, host: { aheadMs: number }) {
  return world.open({ clock: { now: () => world.clock.now() + host.aheadMs, sleep: world.clock.sleep } });
}

const health = async (world: World, payments) => (await payments.fetch(new Request(`${world.url}/healthz`))).status;

async function transfer(world: World, amountMinor: number, payments = world.payments) {
  const { id } = await world.order({ amountMinor });
  await payments.payments.record(id, { method: "bank_transfer", amountMinor, reference: `EFT-${amountMinor}` });
}

describe("a host's wrong clock", () => {
  test("dates nothing, by PostgreSQL's own clock, whether it was wrong from the start or is set while running", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const realNow = Date.now;
    let aheadMs = 2 * HOUR;
    const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + aheadMs);
    onTestFinished(() => spy.mockRestore());
    const payments = world.open({ clock: undefined, databaseClock: undefined });
    const serverTime = async () => (await world.sql<{ at: Date }>("select clock_timestamp() as at"))[0].at.getTime();

    for (const [ms, status] of [
      [2 * HOUR, 503],
      [30 * SECOND, 200],
      [-DAY, 503],
      [0, 200],
    ]) {
      aheadMs = ms;
      const before = await serverTime();
      const { createdAt } = await payments.orders.create({ key: `at-${ms}`, amountMinor: 100, currency: "USD" });
      expect(Date.parse(createdAt)).toBeGreaterThan(before - 5 * SECOND);
      expect(Date.parse(createdAt)).toBeLessThan((await serverTime()) + 5 * SECOND);
      expect(await health(world, payments)).toBe(status);
    }
  });

  test("takes no lease from a live worker, and none of the account's calls from buyers", async () => {
    const handling = Promise.withResolvers<void>();
    const finish = Promise.withResolvers<void>();
    const ship = vi.fn(() => {
      handling.resolve();
      return finish.promise;
    });
    const on = { "order.confirmed": ship };
    const world = await createWorld({ providers: ["stripe"], account: { requestsPerSecond: 20 }, on });
    const fast = skewed(world, { aheadMs: 3 * MINUTE });
    await transfer(world, 1000);
    const working = world.payments.runOnce();
    await handling.promise;
    const stealing = fast.runOnce();
    await fast.attempts.create((await world.order()).id, { account: "stripe" });
    await world.attempt(await world.order());
    finish.resolve();
    await Promise.all([working, stealing]);
    expect(ship).toHaveBeenCalledTimes(1);
  });

  test("far off, takes its process out of work with a case, until it is mended", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const host = { aheadMs: 2 * HOUR };
    const fast = skewed(world, host);
    await transfer(world, 1000, fast);
    await expect(fast.runOnce()).rejects.toMatchObject({ code: "clock_wrong", message: /120 minutes ahead/ });
    await fast.start();
    await expect.poll(world.openCases).toMatchObject([{ kind: "clock_wrong" }]);
    expect(world.logged.join()).toContain("Turn on NTP");
    expect(world.heard).toEqual([]);

    host.aheadMs = 0;
    world.clock.advance(SECOND);
    await expect.poll(world.openCases, { timeout: 10_000 }).toEqual([]);
    await expect.poll(() => world.heard.map(({ type }) => type), { timeout: 10_000 }).toContain("order.confirmed");
  });
});

describe("after the database's own clock was ahead, and is put back", () => {
  async function aheadForAWhile(options = {}) {
    const world = await createWorld({ providers: ["stripe"], ...options });
    const clock = { now: () => world.clock.now() + 3 * HOUR, sleep: world.clock.sleep };
    return { world, ahead: world.open({ clock, databaseClock: clock }) };
  }

  test("the report has what was posted into half hours that were already summed", async () => {
    const { world, ahead } = await aheadForAWhile();
    const gross = async () => {
      const [from, to] = [-DAY, DAY].map((ms) => new Date(world.clock.now() + ms).toISOString());
      return (await world.payments.reports.payments({ from, to })).data.map((row) => row.grossMinor);
    };
    await transfer(world, 1000);
    await ahead.runOnce();
    expect(await world.sql("select from paidonce.report_slots")).toHaveLength(1);
    await transfer(world, 5000);
    expect(await gross()).toEqual([6000]);

    await world.pass(4 * HOUR, 4 * HOUR);
    expect(await world.sql("select sum(gross_minor)::int from paidonce.report_slots")).toEqual([{ sum: 6000 }]);
    expect(await gross()).toEqual([6000]);
  });

  test("buyers don't wait for the rate limit to catch up", async () => {
    const { world, ahead } = await aheadForAWhile({ account: { requestsPerSecond: 20 } });
    await ahead.attempts.create((await world.order()).id, { account: "stripe" }).catch(() => {});
    expect(await world.sql("select from paidonce.rate_limits")).toHaveLength(1);
    expect((await world.attempt(await world.order())).url).toContain("http");
  });
});
