import { expect, test } from "vitest";
import { rehearse } from "../../../src/kit/drills/rehearse.ts";
import { STORE_DRILLS } from "../../../src/kit/drills/stores/list.ts";
import { STORE_NAMES } from "../../../src/providers/list.ts";
import { createDatabase } from "../../support/database.ts";

test.each(STORE_NAMES)("%s passes the drills that need no second process", async (provider) => {
  const drills = STORE_DRILLS.filter(({ name }) => name !== "kill");
  const rehearsal = await rehearse({ provider, database: await createDatabase(), drills });
  expect(rehearsal.drills.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(rehearsal).toMatchObject({ ok: true, provider, passed: 7 });
});

test("a handler that fails on access is named as the cause", async () => {
  const shop = { on: { "access.started": () => Promise.reject(new Error("no such user")) } };
  const drills = STORE_DRILLS.slice(0, 1);
  const rehearsal = await rehearse({ provider: "revenuecat", database: await createDatabase(), shop, drills });
  expect(rehearsal.drills).toMatchObject([
    { status: "failed", detail: expect.stringMatching(/access.started.*no such user/) },
  ]);
});
