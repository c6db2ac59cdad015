import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import type { ApiFault } from "../../../src/providers/simulator-kit/simulator.ts";
import { distDirectory, spawnNode } from "../../support/cli.ts";
import { ADA, CLERK, saveCard, taken } from "../../support/ways-to-pay.ts";
import { createWorld, type World } from "../../support/world.ts";

const SIZE = Number(process.env.OVERNIGHT_CHARGES ?? 50);
const KILLS = Math.max(Math.floor(SIZE / 50), 2);
const CALLS_BETWEEN_KILLS = Math.floor(SIZE / (KILLS + 1));
const TIMEOUT_MS = 2 * MINUTE + SIZE * 500;

/** Runs the job until it finishes, killing it in the middle of calls and losing replies on the way. */
async function runNight(world: World, cardId: string) {
  const { simulator, clock, database, url: publicUrl } = world;
  const { settings, currency } = simulator;
  const counts = { calls: 0, kills: 0, lostReplies: 0 };
  for (;;) {
    const job = { dist: distDirectory, database, publicUrl, settings, size: SIZE, currency, customer: ADA, cardId };
    const child = spawnNode([join(import.meta.dirname, "overnight-job.mjs")], {
      env: { JOB: JSON.stringify({ ...job, aheadMs: clock.now() - Date.now() }) },
    });
    const killAt = counts.kills < KILLS ? counts.calls + CALLS_BETWEEN_KILLS : null;
    simulator.faults.api = async ({ kind }): Promise<ApiFault | undefined> => {
      if (kind !== "money") return undefined;
      if (++counts.calls === killAt) {
        await child.kill("SIGKILL");
        // By turns, the call dies with its process, or the provider acts on it with nobody left to hear.
        return counts.kills % 2 === 0 ? "unreachable" : undefined;
      }
      if (counts.calls % 10 !== 0) return undefined;
      return ++counts.lostReplies % 2 === 0 ? "error_after" : "lost_reply";
    };
    const { code, stderr } = await child.exited;
    if (code !== null) {
      expect(code, stderr).toBe(0);
      simulator.faults.api = () => undefined;
      return counts;
    }
    counts.kills++;
    clock.advance(MINUTE);
  }
}

test.for(["stripe", "payfast"] as const)(
  `${SIZE} overnight charges on %s, with kills and lost replies, are each made once`,
  { timeout: TIMEOUT_MS },
  async (provider, { annotate }) => {
    const world = await createWorld({ providers: [provider], reconcileDaily: false });
    const { payments } = world;
    const { card } = await saveCard(world);
    world.dropWebhooks();
    const counts = await runNight(world, card.id);
    expect(counts.kills).toBe(KILLS);
    await world.pass(HOUR, 20 * MINUTE);

    // Each order has a sum of its own, so the provider's books tell which were charged.
    const charged = () => taken(world).slice(1);
    const byMorning = charged();
    // With every webhook dropped, a long night also raises the account's own alarm.
    const ordersCases = async () => (await world.openCases()).filter(({ kind }) => kind !== "webhooks_missing");
    const cases = await ordersCases();
    expect(new Set(byMorning).size).toBe(byMorning.length);
    expect(byMorning.length + cases.length).toBe(SIZE);
    if (provider === "stripe") expect(cases).toEqual([]);
    else {
      expect(cases.length).toBeGreaterThanOrEqual(KILLS / 2);
      expect(await world.sql("select id from paidonce.operations where sends > 1")).toEqual([]);
    }
    for (const { id, kind, orderId } of cases) {
      const order = await payments.orders.get(String(orderId));
      expect(kind).toBe("operation_unknown");
      expect(byMorning).not.toContain(order.amountMinor);
      await payments.cases.resolve(id, { remedy: "record_failed", note: "Not in the dashboard." }, CLERK);
      await payments.attempts.create(order.id, { cardId: card.id, key: "morning" });
    }
    await world.pass(HOUR);

    expect(charged().sort((a, b) => a - b)).toEqual(Array.from({ length: SIZE }, (_, number) => 1000 + number));
    expect(
      await world.sql(
        "select status, paid_minor = amount_minor as exact, count(*)::int from paidonce.orders where key like 'night %' group by 1, 2",
      ),
    ).toEqual([{ status: "confirmed", exact: true, count: SIZE }]);
    expect(await ordersCases()).toEqual([]);
    await annotate(JSON.stringify({ ...counts, chargedByMorning: byMorning.length, cases: cases.length }));
  },
);
