import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";
import { ALWAYS, expectRowsToOpen, iso, readCsv, total } from "./support.ts";

const PROVIDERS = ["stripe", "paystack", "razorpay", "payfast", "ikhokha"] as const;

const story = fc.record({
  amountMinor: fc.integer({ min: 5000, max: 90_000 }),
  fate: fc.constantFrom("kept", "declined first", "refunded", "disputed"),
  gapMs: fc.integer({ min: MINUTE, max: 5 * HOUR }),
});

test("after a seeded run the report equals the simulators' books, sealed or not, however it is cut", async () => {
  const world = await createWorld({ providers: [...PROVIDERS], reconcileDaily: false });
  const { payments, simulators, clock } = world;
  const start = clock.now();
  simulators.stripe.faults.feeDelayMs = 3 * HOUR;
  for (const [index, { amountMinor, fate, gapMs }] of (await fc.sample(story, { seed: 8, numRuns: 25 })).entries()) {
    const simulator = simulators[PROVIDERS[index % PROVIDERS.length]];
    const via = { account: simulator.provider };
    const order = await world.order({ amountMinor, currency: simulator.currency });
    if (fate === "declined first") {
      await world.pay(order, { outcome: "declined" }, via);
      await world.settle();
    }
    const reference = (await world.pay(order, {}, via)).result?.paymentReference ?? "";
    await world.settle();
    clock.advance(gapMs);
    if (fate === "refunded") simulator.refund(reference, 1200);
    if (fate === "disputed") simulator.dispute(reference);
  }
  await world.pass(DAY, 8 * HOUR);
  await payments.reconcile({ from: iso(start - DAY) });
  await world.pass(3 * HOUR);

  const { data } = await payments.reports.payments(ALWAYS);
  for (const provider of PROVIDERS) {
    const rows = data.filter((row) => row.provider === provider);
    const books = simulators[provider].books();
    const refunds = books.flatMap((paid) => paid.refunds).filter(({ status }) => status === "succeeded");
    const disputes = books.flatMap((paid) => paid.disputes);
    expect(books.length).toBe(5);
    const fields = [
      "payments",
      "grossMinor",
      "refundsMinor",
      "disputesMinor",
      "knownFeesMinor",
      "feesUnknown",
    ] as const;
    expect([provider, ...fields.map((field) => total(rows, field))]).toEqual([
      provider,
      books.length,
      total(books, "amountMinor"),
      total(refunds, "amountMinor"),
      total(disputes, "withdrawnMinor"),
      total(books, "feeMinor"),
      books.filter(({ feeMinor }) => feeMinor === null).length,
    ]);
  }
  const [{ declines }] = await world.sql(
    "select sum(json_array_length(declines))::int as declines from paidonce.attempts",
  );
  expect(total(data, "failedAttempts")).toBe(declines);
  for (const field of ["failedAttempts", "refundsMinor", "disputesMinor"] as const)
    expect(total(data, field)).toBeGreaterThan(0);

  const journal = (await readCsv(await payments.reports.journalCsv(ALWAYS))).records;
  for (const currency of new Set(data.map((row) => row.currency))) {
    const side = (name: string) =>
      journal
        .filter((line) => line.currency === currency && line[name] === "provider")
        .reduce((sum, line) => sum + Number(line.amount.replace(".", "")), 0);
    const rows = data.filter((row) => row.currency === currency);
    expect(total(rows, "knownNetMinor")).toBe(side("debit") - side("credit"));
  }

  const bounds = await fc.sample(fc.tuple(fc.nat(2 * DAY), fc.integer({ min: HOUR, max: 2 * DAY })), {
    seed: 1,
    numRuns: 12,
  });
  const cuts = [
    ALWAYS,
    { from: iso(start), to: iso(clock.now()), timeZone: "Asia/Kathmandu", by: "day" as const },
    ...bounds.map(([afterMs, lengthMs]) => ({ from: iso(start + afterMs), to: iso(start + afterMs + lengthMs) })),
  ];
  const reports = () => Promise.all(cuts.map((cut) => payments.reports.payments(cut)));
  const sealed = await reports();
  await expectRowsToOpen(world, [...sealed[0].data, ...sealed[1].data]);
  expect((await world.sql("select from paidonce.report_slots where about_slot < slot")).length).toBeGreaterThan(0);
  await world.sql(
    "truncate paidonce.report_slots; update paidonce.report_progress set sealed_to = null, due_at = 'epoch'",
  );
  expect(await reports()).toEqual(sealed);
  await world.settle();
  expect(await reports()).toEqual(sealed);
});
