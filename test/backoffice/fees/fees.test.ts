// The simulator charges 2.9% and 30 cents, on a Visa card: 3.20 on 100.00.
import { expect, test } from "vitest";
import type { AgreedRate } from "../../../src/index.ts";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { AUDITOR, signedIn } from "../../edges/console/support.ts";
import { referenceOf } from "../../support/money.ts";
import { adapterFor, createWorld, type World } from "../../support/world.ts";

const newWorld = (fees?: AgreedRate[]) =>
  createWorld({ providers: ["stripe"], reconcileDaily: false, account: { fees }, console: { operators: [AUDITOR] } });
const dayOf = (world: World, days = 0) => new Date(world.clock.now() + days * DAY).toISOString().slice(0, 10);
const withRates = async (world: World, fees?: AgreedRate[]) =>
  world.open({ accounts: { stripe: await adapterFor(world.simulator, { fees }) } });

test("each way of writing a rate gives its fee, and only more than a minor unit over it is claimed", async () => {
  const world = await newWorld();
  await world.paidOrder();
  const [today, tomorrow] = [dayOf(world), dayOf(world, 1)];
  const table: [AgreedRate[], agreedMinor: number | null, claimMinor?: number][] = [
    [[{ percent: "2.9", fixedMinor: 30 }], 320],
    [[{ percent: "2.9", fixedMinor: 29 }], 319],
    [[{ percent: "2.9", fixedMinor: 28 }], 318, 2],
    [[{ percent: "5" }], 500],
    [[{ percent: "1.005" }], 101, 219],
    [[{ percent: "2", taxPercent: "18" }], 236, 84],
    [[{ percent: "2.9", fixedMinor: 30, capMinor: 200, taxPercent: "7.5" }], 215, 105],
    [[{ percent: "9" }, { method: "card", percent: "3" }, { method: "card:amex", percent: "1" }], 300, 20],
    [
      [
        { method: "Card:Visa", percent: "2" },
        { method: "card", percent: "3" },
      ],
      200,
      120,
    ],
    [[{ method: "upi", percent: "0" }], null],
    [[{ currency: "EUR", percent: "1" }], null],
    [
      [
        { currency: "USD", percent: "3" },
        { percent: "1", from: today },
      ],
      300,
      20,
    ],
    [
      [
        { currency: "USD", percent: "1" },
        { method: "card", percent: "3" },
      ],
      300,
      20,
    ],
    [[{ percent: "4" }, { percent: "3", from: today }, { percent: "1", from: tomorrow }], 300, 20],
    [[{ percent: "1", from: tomorrow }], null],
  ];
  for (const [fees, agreedMinor, claimMinor] of table) {
    const payments = await withRates(world, fees);
    expect(await payments.reconcile()).toMatchObject([{ error: null }]);
    const [row] = (await payments.reports.payments({ from: today, to: today })).data;
    const claims = (await world.openCases()).map(({ evidence }) => evidence.claimMinor);
    expect([row.agreedFeesMinor, claims], JSON.stringify(fees)).toEqual([agreedMinor, claimMinor ? [claimMinor] : []]);
    await payments.stop();
  }
});

test("a month has one case, which follows late fees, outlives a process without the rates, and reopens for more", async () => {
  const world = await newWorld([{ percent: "2.5", fixedMinor: 30 }]);
  const { payments } = world;
  const cases = async () => {
    await payments.reconcile();
    return world.openCases();
  };
  const [first] = (await world.paidOrder()).payments;
  await payments.reconcile({ dryRun: true });
  expect(await world.openCases()).toEqual([]);
  world.simulator.faults.feeDelayMs = HOUR;
  await world.paidOrder({ amountMinor: 20_000 });
  const month = dayOf(world).slice(0, 7);
  const [opened] = await cases();
  expect(opened).toMatchObject({ kind: "fee_mismatch", account: "stripe", evidence: { month, claimMinor: 40 } });
  expect(opened.evidence.overcharged).toBe(`${first.providerReference} (${first.id}): charged 3.20 USD, agreed 2.80`);

  await world.pass(2 * HOUR, HOUR);
  expect(await cases()).toMatchObject([{ id: opened.id, evidence: { claimMinor: 120, payments: 2, currency: "USD" } }]);
  await (await withRates(world)).reconcile();
  expect(await world.openCases()).toHaveLength(1);
  await payments.cases.resolve(opened.id, { remedy: "dismiss", note: "Claimed." });
  expect(await cases()).toEqual([]);

  world.simulator.faults.feeDelayMs = 0;
  await world.paidOrder();
  expect(await cases()).toMatchObject([{ id: opened.id, evidence: { claimMinor: 160 } }]);
  world.clock.advance(32 * DAY);
  await world.paidOrder();
  expect((await cases()).map(({ evidence }) => evidence.claimMinor).sort()).toEqual([160, 40]);
});

test("an older month is compared on request, in the console's time zone, and without a dispute's fee", async () => {
  const clock = testClock({ start: Date.parse("2031-01-31T20:00Z") });
  const console = { timeZone: "Pacific/Auckland", operators: [AUDITOR] };
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false, clock, console });
  world.simulator.dispute(referenceOf(await world.paidOrder()));
  await world.settle();
  clock.advance(90 * DAY);
  for (let run = 0; run < 2; run++) await world.payments.reconcile();
  const payments = await withRates(world, [{ percent: "2.5", fixedMinor: 30, from: "2031-02-01" }]);
  const claims = async () => (await payments.cases.list({ kind: "fee_mismatch" })).data.map(({ evidence }) => evidence);
  await payments.reconcile();
  expect(await claims()).toEqual([]);
  await payments.reconcile({ from: "2031-01-01T00:00:00Z" });
  expect(await claims()).toMatchObject([{ month: "2031-02", claimMinor: 40 }]);
});

test("a fee in another currency is not compared", async () => {
  const world = await newWorld();
  await world.paidOrder();
  const { lookUp, ...adapter } = await adapterFor(world.simulator, { fees: [{ percent: "1" }] });
  const inYen: typeof lookUp = async (query, io) => {
    const snapshot = await lookUp(query, io);
    const fee = { amountMinor: 480, currency: "JPY" };
    return { ...snapshot, payments: snapshot.payments.map((payment) => ({ ...payment, fee })) };
  };
  const payments = world.open({ accounts: { stripe: { ...adapter, lookUp: inYen } } });
  const { order } = await world.checkout();
  expect((await payments.orders.refresh(order.id)).payments).toMatchObject([{ feeCurrency: "JPY" }]);
  await payments.reconcile();
  expect(await world.openCases()).toMatchObject([{ evidence: { payments: 1, claimMinor: 220 } }]);
});

test("the report, its CSV, the CLI and the console have the agreed rate beside the one that was charged", async () => {
  const world = await newWorld([{ percent: "2.5", fixedMinor: 30 }]);
  await world.paidOrder();
  const { reports } = world.payments;
  const day = { from: dayOf(world), to: dayOf(world) };
  expect((await reports.payments(day)).data).toMatchObject([{ feeRate: 0.032, agreedFeeRate: 0.028 }]);
  expect(await new Response(await reports.paymentsCsv(day)).text()).toMatch(
    /"agreed_fees","agreed_fee_rate".*,2\.80,0\.028/s,
  );
  expect((await reports.rowPayments(day)).data).toMatchObject([{ feesMinor: 320, agreedFeeMinor: 280 }]);
  const accounts = { stripe: { ...world.simulator.settings, fees: [{ percent: "2.5", fixedMinor: 30 }] } };
  const { stdout } = await installation([], world.database, { accounts }).run(
    "report",
    "--from",
    day.from,
    "--to",
    day.to,
  );
  expect(stdout).toMatch(/Fee rate +Agreed rate.*3\.20% +2\.80%/s);
  const { send } = await signedIn(world, AUDITOR);
  expect((await send("/console/report")).text).toMatch(/Agreed rate.*3\.20%.*2\.80%/s);
  await world.payments.reconcile();
  expect((await send(`/console/cases/${(await world.openCases())[0].id}`)).text).toMatch(
    /Overcharged payments.*3\.20 USD.*2\.80/s,
  );
});

test("a rate that could be misread is refused", async () => {
  const { simulator } = await newWorld();
  for (const [fees, message] of [
    [[{ percent: 2.9 }], "decimal text"],
    [[{ percent: "2,9" }], "decimal text"],
    [[{ percent: "2.9%" }], "no % sign"],
    [[{ percent: "2.9", fixedMinor: 0.3 }], "minor units"],
    [[{ percent: "2.9" }, { percent: "2.5" }], "two rates"],
    [{ percent: "2.9" }, "a list of rates"],
  ] as const)
    await expect(adapterFor(simulator, { fees })).rejects.toThrow(message);
});
