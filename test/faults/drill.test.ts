import { expect, onTestFinished, test } from "vitest";
import { runDrill } from "../../faults/drill.ts";
import { judge } from "../../faults/judge.ts";
import { distDirectory } from "../support/cli.ts";

test("three processes lose and double nothing under kills, a freeze, a crash, cut connections and a failover", async () => {
  const cleanup = new AsyncDisposableStack();
  onTestFinished(() => cleanup.disposeAsync());
  const faults = { kills: 4, freezes: 1, crashes: 1, cuts: 1 };
  const plan = { ...faults, dist: distDirectory, freezeMs: 1000, buyers: 4, lifeMsMax: 300, skipWaiting: true };
  const { problems, tally, payments, refunds, refundsUnknown, evidence } = await runDrill(cleanup, plan);

  expect(problems).toEqual([]);
  expect(tally).toMatchObject({ ...faults, promotions: 1 });
  expect(payments).toBe(evidence.acknowledged.orders.size);
  expect(refunds + refundsUnknown).toBe(evidence.acknowledged.refunds.size);
  expect(refunds).toBeGreaterThan(0);

  // The judge can fail: each kind of damage is planted, and named.
  const [simulator] = evidence.simulators;
  simulator.faults.webhook = () => ({ copies: 0, delayMs: 0 });
  simulator.refund(simulator.books()[0].reference, 100);
  simulator.payElsewhere({ amountMinor: 5000, currency: simulator.currency });
  [...evidence.shop.shipNotices.values()][0].add("another id");
  evidence.acknowledged.refunds.add("forgotten");
  await evidence.query(`
    delete from paidonce.event_bodies where body = (select body from paidonce.event_bodies limit 1);
    insert into shipments select * from shipments limit 1;
    create temp table copy as select * from paidonce.ledger where kind = 'fee' limit 1;
    update copy set sequence = 99;
    insert into paidonce.ledger select * from copy`);
  const found = (await judge(evidence)).problems.join("\n");
  for (const damage of [
    "an acknowledged webhook is lost",
    "forgotten was acknowledged",
    "shipments: 2, not 1",
    "ids of its ship notice: 2, not 1",
    "fees in the ledger",
    "refunds in the ledger",
    `we have ${payments} payments, the providers ${payments + 1}`,
  ]) {
    expect(found).toContain(damage);
  }
});
