import { describe, expect, it, onTestFinished } from "vitest";
import { type Grant, setGrants } from "../../../src/billing/entitlements/grants.ts";
import { optionsSchema } from "../../../src/core/settings/options.ts";
import { createLifecycle } from "../../../src/edges/library/lifecycle.ts";
import { DAY, HOUR, isoTime } from "../../../src/platform/time.ts";
import { PROVIDERS } from "../../../src/providers/list.ts";
import { adapterFor, createWorld } from "../../support/world.ts";

async function shop({ live = false } = {}) {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const { database, url, clock } = world;
  const accounts = { ...world.accounts };
  if (live) {
    const simulator = (await PROVIDERS.paystack.simulator())({ clock, mode: "live" });
    await simulator.listen();
    onTestFinished(() => simulator.close());
    accounts.live = await adapterFor(simulator);
  }
  const lifecycle = createLifecycle(optionsSchema.parse({ database, publicUrl: url, accounts, clock }));
  onTestFinished(() => lifecycle.stop());
  const engine = await lifecycle.ready();
  const grant = (
    sourceId: string,
    until: number | null | "revoked",
    more: Partial<Grant> = {},
    leewayMs = 0,
  ): Grant => ({
    source: "store",
    sourceId,
    mode: "test",
    customerId: "ada",
    entitlements: until === "revoked" ? [] : [{ name: "pro", until, leewayMs }],
    ...more,
  });
  const set = (...grants: Grant[]) =>
    engine.db.transaction(async (tx) => {
      for (const each of grants) await setGrants(engine, tx, [each]);
    });
  const heard = async (customerId = "ada") => {
    await world.settle();
    return world.heard.filter((each) => each.customerId === customerId).map((each) => `${each.sequence} ${each.type}`);
  };
  const payments = world.open({ accounts });
  const access = async (customerId = "ada") => (await payments.customers.get(customerId)).entitlements;
  return { engine, clock, grant, set, heard, access };
}

describe("entitlements", () => {
  it("announces a start once however many race, and an end once when access just runs out", async () => {
    const { clock, grant, set, heard, access } = await shop();
    const until = clock.now() + DAY;
    await Promise.all([set(grant("a", until)), set(grant("a", until)), set(grant("b", until - HOUR))]);
    expect(await access()).toEqual([{ name: "pro", active: true, until: isoTime(until), source: "store" }]);
    expect(await heard()).toEqual(["1 access.started"]);
    clock.advance(DAY);
    expect(await access()).toMatchObject([{ active: false, until: isoTime(until) }]);
    expect(await heard()).toEqual(["1 access.started", "2 access.ended"]);
    await set(grant("a", null));
    expect(await heard()).toEqual(["1 access.started", "2 access.ended", "3 access.started"]);
    expect(await access()).toMatchObject([{ active: true, until: null }]);
  });

  it("says nothing when a renewal is on time, or one grant takes over from another", async () => {
    const { clock, grant, set, heard, access } = await shop();
    await set(grant("a", clock.now() + DAY, {}, 2 * HOUR));
    clock.advance(DAY + HOUR);
    expect(await heard()).toEqual(["1 access.started"]);
    await set(grant("a", clock.now() + DAY));
    await set(grant("a", "revoked"), grant("b", clock.now() + DAY, { source: "other" }));
    expect(await heard()).toEqual(["1 access.started"]);
    expect(await access()).toMatchObject([{ active: true, source: "other" }]);
  });

  it("moves a grant to another customer, and never lets it serve two", async () => {
    const { grant, set, heard, access } = await shop();
    await set(grant("a", null));
    await Promise.all(["bo", "cy"].map((customerId) => set(grant("a", null, { customerId }))));
    expect(await heard()).toEqual(["1 access.started", "2 access.ended"]);
    expect([...(await access()), ...(await access("bo")), ...(await access("cy"))]).toHaveLength(1);
    expect([(await heard("bo")).length, (await heard("cy")).length].sort()).toEqual([1, 2]);
  });

  it("grants nothing for test money on a live installation", async () => {
    const { grant, set, access, engine } = await shop({ live: true });
    await set(grant("a", null), grant("b", null, { mode: "live", customerId: "bo" }));
    expect(await access()).toEqual([]);
    expect(await access("bo")).toMatchObject([{ active: true }]);
    expect(await engine.db.query("select type from paidonce.notices")).toEqual([{ type: "access.started" }]);
  });

  it("rolls back with the caller's transaction", async () => {
    const { grant, heard, access, engine } = await shop();
    const failing = engine.db.transaction(async (tx) => {
      await setGrants(engine, tx, [grant("a", null)]);
      throw new Error("changed its mind");
    });
    await expect(failing).rejects.toThrow("changed its mind");
    expect([await access(), await heard()]).toEqual([[], []]);
  });
});
