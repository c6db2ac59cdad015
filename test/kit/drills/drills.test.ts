import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import type { Drill } from "../../../src/kit/drills/drill.ts";
import { kill } from "../../../src/kit/drills/gateways/kill.ts";
import { DRILLS } from "../../../src/kit/drills/gateways/list.ts";
import { redelivery } from "../../../src/kit/drills/gateways/redelivery.ts";
import { replay } from "../../../src/kit/drills/gateways/replay.ts";
import { rehearse } from "../../../src/kit/drills/rehearse.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { createDatabase, queryOnce } from "../../support/database.ts";

// The command's own test plays these two, with the kill.
const others = PROVIDER_NAMES.filter((name) => name !== "stripe" && name !== "klarna");

test.each(others)("%s passes the drills that need no second process", async (provider) => {
  const drills = DRILLS.filter((drill) => drill !== kill);
  const rehearsal = await rehearse({ provider, database: await createDatabase(), drills });
  expect(rehearsal.drills.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(rehearsal).toMatchObject({ ok: true, passed: drills.length });
});

test("a handler that writes a second row on a redelivery is told which table grew", async () => {
  const database = await createDatabase();
  await queryOnce(database, "create table parcels (order_id text)");
  const pool = new pg.Pool({ connectionString: database });
  onTestFinished(() => pool.end());
  const on = { "order.confirmed": ({ order }) => pool.query("insert into parcels values ($1)", [order.id]) };
  const { ok, drills } = await rehearse({ provider: "paystack", database, shop: { on }, drills: [redelivery] });
  expect([ok, drills[0].detail]).toEqual([false, expect.stringContaining("added rows to public.parcels")]);
});

test.each([
  ["refuses", () => ({ refuse: "out of stock" }), /confirm check refused the order: out of stock/],
  ["throws", () => Promise.reject(new Error("no warehouse")), /confirm check failed.*no warehouse/],
])("a confirm check that %s is named as the cause", async (_, confirm, cause) => {
  const plan = { provider: "paystack" as const, shop: { confirm }, drills: [replay] };
  const { drills } = await rehearse({ ...plan, database: await createDatabase() });
  expect(drills).toMatchObject([{ status: "failed", detail: expect.stringMatching(cause) }]);
});

test("a drill that checks nothing fails", async () => {
  const idle: Drill = { name: "idle", title: "Idle", lesson: "Nothing.", play: async () => {} };
  const rehearsal = await rehearse({ provider: "paystack", database: await createDatabase(), drills: [idle] });
  expect(rehearsal).toMatchObject({ ok: false, passed: 0, drills: [{ detail: "The drill checked nothing." }] });
});
