import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { BUGS } from "../../simulation/bugs/list.ts";
import { patchedFiles } from "../../simulation/bugs/plant.ts";
import { describeFailure } from "../../simulation/report.ts";
import { type Plan, simulate } from "../../simulation/run.ts";
import { Server } from "../../simulation/stage/server.ts";
import { TROUBLES } from "../../simulation/stage/troubles.ts";
import { PROVIDER_NAMES } from "../../src/providers/list.ts";
import { createDatabase } from "../support/database.ts";

const ROOT = join(import.meta.dirname, "..", "..");

let server: Server;
beforeAll(async () => {
  server = await Server.open(await createDatabase());
});
afterAll(() => server.close());

async function expectPromisesToHold(plan: Plan) {
  const outcome = await simulate(server, plan);
  if (outcome.findings.length > 0) expect.fail(await describeFailure(server, outcome));
  expect(Object.keys(outcome.orders)).not.toHaveLength(0);
  return outcome;
}

test("a seed replays the same way, whatever ran before it, and another seed differs", async () => {
  const plan = { seed: 1, stories: 8, flows: ["refunds", "memberships", "two-tabs"], troubles: [...TROUBLES] };
  const first = await expectPromisesToHold(plan);
  const other = await expectPromisesToHold({ ...plan, seed: 2, stories: 3 });
  const again = await expectPromisesToHold(plan);
  expect(again.history).toEqual(first.history);
  expect(again.hash).toBe(first.hash);
  expect(other.hash).not.toBe(first.hash);
});

// Few of the usual flows fit Klarna, which only reserves. Its seed once left a lost release unsent.
const KLARNA: Plan = { seed: 22, stories: 60, flows: ["reservations", "endings"], troubles: [] };

test.each(PROVIDER_NAMES)("the promises hold under faults on %s", async (provider) => {
  const seed = PROVIDER_NAMES.length + PROVIDER_NAMES.indexOf(provider);
  const { payments, faults } = await expectPromisesToHold(provider === "klarna" ? KLARNA : { seed, stories: 15 });
  expect(payments[provider]).toBeGreaterThan(0);
  expect(Object.keys(faults).length).toBeGreaterThan(3);
});

test("the promises hold when nobody answers a refused order, and it expires only as its reservation lapses", async () => {
  await expectPromisesToHold({ seed: 500174, stories: 150, flows: ["endings"], troubles: [] });
});

test("the promises hold while another system's payments are imported", async () => {
  const { orders } = await expectPromisesToHold({ seed: 9, stories: 8, flows: ["switching", "refunds"] });
  expect(orders.switching).toBeGreaterThan(0);
});

test.each([
  ["clocks", "skewed clock"],
  ["freezes", "freeze just before a request is written"],
  ["hangs", "handler hangs inside its transaction"],
  ["deploys", "deploy with"],
  ["restore", "restore from a backup"],
] as const)("the promises hold under %s", async (trouble, fault) => {
  const { faults } = await expectPromisesToHold({
    seed: 9,
    stories: 20,
    flows: ["refunds", "paid-twice", "endings"],
    troubles: [trouble],
  });
  expect(Object.keys(faults).join()).toContain(fault);
});

test("every planted bug still fits the engine, and one that doesn't is an error", async () => {
  for (const bug of BUGS) expect((await patchedFiles(ROOT, bug)).size).toBeGreaterThan(0);
  const stale = { ...BUGS[0], patches: [["src/index.ts", "code that is gone", ""]] } as (typeof BUGS)[number];
  await expect(patchedFiles(ROOT, stale)).rejects.toThrow("no longer applies");
});
