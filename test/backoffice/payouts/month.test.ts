// One month on three providers. Every expected figure comes from the simulators' own books.
import { expect, test } from "vitest";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import type { Simulator } from "../../../src/providers/simulator-kit/simulator.ts";
import { exported, readBack } from "../../support/books.ts";
import { referenceOf, refund } from "../../support/money.ts";
import { createWorld, type World } from "../../support/world.ts";
import { csvOf, heldBy, THREE } from "./support.ts";

const START = Date.parse("2031-03-01T08:00Z");
const MARCH = { from: "2031-03-01", to: "2031-03-31" };
const BANK_OF = { stripe: "dollars", paystack: "naira", razorpay: "rupees" };

/** Paystack's simulator knows no cap, so one large sale is overcharged. */
const AGREED = [
  { currency: "USD", percent: "2.9", fixedMinor: 30 },
  { currency: "NGN", percent: "1.5", capMinor: 200_000 },
  { currency: "INR", percent: "2", taxPercent: "18" },
];

const sum = (rows, amountOf) => rows.reduce((total, row) => total + amountOf(row), 0);

/** What the bank booked. A failed payout came and went back, and a lost one never came. */
function bankLinesOf(simulator: Simulator, lost: Set<string>) {
  return simulator
    .payouts()
    .filter(({ id }) => !lost.has(id))
    .flatMap(({ credits, arrivesAt, failedAt }) =>
      credits.flatMap(({ amountMinor, bankReference }) => [
        // Stripe's credits show no reference, as at many banks.
        { at: arrivesAt, amountMinor, text: simulator.provider === "stripe" ? "STRIPE" : `TRF ${bankReference}` },
        ...(failedAt ? [{ at: failedAt, amountMinor: -amountMinor, text: `RETURNED ${bankReference}` }] : []),
      ]),
    );
}

async function importStatements({ payments, simulators, clock }: World, lost: Set<string>) {
  // Each export reaches back into the one before.
  const [from, to] = [Math.max(START, clock.now() - 12 * DAY), clock.now()];
  const dayOf = (at: number) => Math.floor(at / DAY);
  const charges = Array.from({ length: 31 }, (_, day) => ({ at: START + day * DAY, amountMinor: -50, text: "Wages" }));
  let known = 0;
  for (const name of THREE) {
    const lines = [...bankLinesOf(simulators[name], lost), ...charges];
    const file = csvOf(lines.filter(({ at }) => dayOf(at) >= dayOf(from) && at <= to));
    known += (await payments.statements.import({ bank: BANK_OF[name], file })).known;
  }
  return known;
}

async function playMonth(withTrouble: boolean) {
  const world = await createWorld({
    providers: [...THREE],
    clock: testClock({ start: START }),
    account: { fees: AGREED },
    banks: { dollars: { currency: "USD" }, naira: { currency: "NGN" }, rupees: { currency: "INR" } },
  });
  const { stripe, paystack, razorpay } = world.simulators;
  const lost = new Set<string>();
  const foreign = new Set<string>();
  const sold = { stripe: [], paystack: [], razorpay: [] };
  const sell = async (account: string, amountMinor: number) => {
    const order = await world.order({ amountMinor, currency: world.simulators[account].currency });
    await world.pay(order, {}, { account });
    return order;
  };
  let known = 0;

  for (let day = 1; day <= 30; day++) {
    for (const name of THREE) {
      const simulator = world.simulators[name];
      const old = (daysAgo: number) => world.get(sold[name][day - 1 - daysAgo]);
      sold[name].push(await sell(name, 20_000 + day * 1337));
      if (day % 6 === 0) await refund(world, await old(5), 1000 + day);
      if (day === 9) simulator.refund(referenceOf(await old(7)));
      if (day === 5 || day === 14) simulator.dispute(referenceOf(await old(2)));
      if (day === 11 || day === 20) {
        const { reference } = simulator
          .books()
          .flatMap(({ disputes }) => disputes)
          .at(-1);
        simulator.settleDispute(reference, day === 11 ? "lost" : "won");
      }
      if (day % 5 === 2 && day < 25)
        foreign.add(simulator.payElsewhere({ amountMinor: 7000 + day, currency: simulator.currency }));
    }
    if (day === 8) stripe.adjustBalance({ kind: "reserve", amountMinor: -5000 });
    if (day === 13) stripe.adjustBalance({ kind: "fee", amountMinor: -200 });
    if (day === 10) razorpay.failPayout(razorpay.payouts()[1].id);
    if (day === 16 && withTrouble) await sell("paystack", 20_000_000);
    await world.pass(HOUR);

    if (day % 3 === 0 && day < 30) {
      stripe.payOut({ shortMinor: withTrouble && day === 12 ? 321 : 0 });
      paystack.payOut();
      const reference = razorpay.payOut();
      if (withTrouble && day === 15) lost.add(reference);
    }
    await world.pass(23 * HOUR);
    if (day % 7 === 2) known += await importStatements(world, lost);
  }
  await world.payments.reconcile();
  expect(known).toBeGreaterThan(30);
  return { world, lost, foreign };
}

/** What each account of the export should hold, debits being positive. */
function booksOf(simulator: Simulator, lost: Set<string>, foreign: Set<string>) {
  const { provider, currency } = simulator;
  const title = (name: string) => name[0].toUpperCase() + name.slice(1);
  const [name, bank] = [title(provider), title(BANK_OF[provider])];
  const { ours, theirs } = Object.groupBy(simulator.books(), (each) =>
    foreign.has(each.reference) ? "theirs" : "ours",
  );
  const sent = simulator.payouts().filter(({ status }) => status === "paid");
  const lines = (wanted: string) => sent.flatMap(({ lines }) => lines).filter(({ kind }) => kind === wanted);
  const amount = ({ amountMinor }) => amountMinor;
  const balances = {
    "Income:Sales": -sum(ours, amount),
    "Income:Refunds": sum(ours, ({ refunds }) => sum(refunds, amount)),
    "Expenses:Disputes": sum(ours, ({ disputes }) => sum(disputes, (each) => each.withdrawnMinor)),
    [`Expenses:Fees:${name}`]: sum(ours, (each) => each.feeMinor) - sum(lines("fee"), amount),
    "Liabilities:Other-systems": -sum(theirs, (each) => each.amountMinor - each.feeMinor),
    [`Assets:Providers:${name}`]: heldBy(simulator),
    [`Assets:Reserves:${name}`]: -sum(lines("reserve"), amount),
    [`Assets:In-transit:${name}`]: sum(sent, (each) => (lost.has(each.id) ? each.amountMinor : 0)),
    [`Assets:Bank:${bank}`]: sum(bankLinesOf(simulator, lost), amount),
    [`Assets:Unexplained:${name}`]: sum(sent, (each) => each.shortMinor),
  };
  return Object.entries(balances).flatMap(([account, minor]) => (minor ? [[`${account} ${currency}`, minor]] : []));
}

async function expectBooksToAgree({ world, lost, foreign }: Awaited<ReturnType<typeof playMonth>>) {
  const { payments, simulators } = world;
  const expected = Object.fromEntries(THREE.flatMap((name) => booksOf(simulators[name], lost, foreign)));
  for (const format of ["hledger", "beancount"] as const)
    expect((await readBack(format, await exported(payments, { ...MARCH, format }))).balances).toEqual(expected);

  const { data } = await payments.reports.monthEnd(MARCH);
  const assets = Object.entries(expected).filter(([account]) => account.startsWith("Assets:"));
  expect(data.flatMap(({ closingMinor }) => closingMinor || []).sort()).toEqual(
    assets.map(([, minor]) => minor).sort(),
  );
  expect(data.flatMap(({ providerBalance }) => providerBalance?.differenceMinor ?? [])).toContain(0);
  const unmatched = await payments.statements.lines({ status: "unmatched", limit: 200 });
  expect(new Set(unmatched.data.map(({ text }) => text))).toEqual(new Set(["Wages"]));
}

test("a month with refunds, disputes, a failed payout and another system's sales ends with every minor unit explained", async () => {
  const month = await playMonth(false);
  await expectBooksToAgree(month);
  const { payments, simulators } = month.world;
  expect(await month.world.openCases()).toEqual([]);
  for (const account of THREE) {
    const { data } = await payments.payouts.list({ account });
    expect(data.reverse()).toMatchObject(
      simulators[account].payouts().map(({ id, amountMinor, status }) => ({
        providerReference: id,
        amountMinor,
        status: status === "paid" ? "arrived" : "failed",
        unexplainedMinor: 0,
      })),
    );
  }
}, 120_000);

test("in that month, a missing payout, a short one and an overcharged fee each open one case", async () => {
  const month = await playMonth(true);
  await expectBooksToAgree(month);
  const { data } = await month.world.payments.cases.list({ limit: 200 });
  const everOpened = data.filter(({ kind }) => kind !== "dispute_open").sort((a, b) => a.kind.localeCompare(b.kind));
  expect(everOpened).toMatchObject([
    { kind: "fee_mismatch", status: "open", account: "paystack", summary: expect.stringContaining("1000.00 NGN") },
    { kind: "payout_failed", status: "resolved", account: "razorpay" },
    { kind: "payout_overdue", status: "open", evidence: { reference: [...month.lost][0] } },
    { kind: "payout_unexplained", status: "open", account: "stripe", evidence: { unexplainedMinor: -321 } },
  ]);
}, 120_000);
