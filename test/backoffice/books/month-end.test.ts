import { AxeBuilder } from "@axe-core/playwright";
import { expect, onTestFinished, test } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { AUDITOR, signedIn } from "../../edges/console/support.ts";
import { launchBrowser } from "../../support/browser.ts";
import { creditsOf, csvOf, heldBy, payOut, reconcile } from "../payouts/support.ts";
import { FEBRUARY, JANUARY, openShop, twoMonths } from "./support.ts";

/** Each row without its zeros. */
async function rowsOf({ payments }, month) {
  const { data } = await payments.reports.monthEnd(month);
  return data.map(({ ledgerAccount, name, ...row }) => ({
    where: `${ledgerAccount} ${name}`,
    ...Object.fromEntries(Object.entries(row).filter(([, value]) => typeof value === "number" && value !== 0)),
  }));
}

test("each month opens where the last closed, and is the same once its days are summed", async () => {
  const world = await twoMonths();
  const feesMinor = -(320 + 610 + 175 + 1500 + 146);
  const january = [
    {
      where: "provider stripe",
      ...{ takingsMinor: 39_000, refundsMinor: -2500, disputesMinor: -5000, feesMinor },
      ...{ payoutsMinor: -23_895, otherMinor: -1000, closingMinor: 3854 },
    },
    { where: "reserves stripe", otherMinor: 1000, closingMinor: 1000 },
    { where: "in_transit stripe", payoutsMinor: 23_895, depositsMinor: -23_895 },
    { where: "bank main", depositsMinor: 23_895, closingMinor: 23_895 },
  ];
  const february = [
    {
      where: "provider stripe",
      ...{ openingMinor: 3854, takingsMinor: 1000, refundsMinor: -500, feesMinor: -59 },
      closingMinor: heldBy(world.simulator),
    },
    { where: "reserves stripe", openingMinor: 1000, closingMinor: 1000 },
    { where: "bank main", openingMinor: 23_895, closingMinor: 23_895 },
  ];
  expect([await rowsOf(world, JANUARY), await rowsOf(world, FEBRUARY)]).toEqual([january, february]);
  await world.pass(3 * DAY, DAY);
  expect(await world.sql("select from paidonce.ledger_days where day > '2031-02-01'")).not.toEqual([]);
  expect([await rowsOf(world, JANUARY), await rowsOf(world, FEBRUARY)]).toEqual([january, february]);
});

test("each account stands beside its provider's balance at the moment that it was read", async () => {
  const providers = ["stripe", "payfast", "razorpay"] as const;
  const world = await openShop("2031-01-20T12:00Z", { providers: [...providers] });
  const sell = async (account, amountMinor) => {
    await world.pay(await world.order({ currency: world.simulators[account].currency, amountMinor }), {}, { account });
    await world.settle();
  };
  for (const account of providers) await sell(account, 10_000);
  const foreign = world.simulator.payElsewhere({ amountMinor: 7000, currency: "USD" });
  world.clock.advance(HOUR);
  await reconcile(world);
  const held = Object.fromEntries(providers.map((name) => [name, heldBy(world.simulators[name])]));
  world.clock.advance(HOUR);
  for (const account of providers) await sell(account, 50_000);

  const { data } = await world.payments.reports.monthEnd(JANUARY);
  const differenceMinor = 7000 - world.simulator.books().find(({ reference }) => reference === foreign).feeMinor;
  expect(Object.fromEntries(data.map((row) => [row.name, row.providerBalance]))).toMatchObject({
    stripe: { amountMinor: held.stripe, differenceMinor },
    payfast: { amountMinor: held.payfast, differenceMinor: 0 },
    razorpay: null,
  });
  expect(data.map(({ takingsMinor }) => takingsMinor)).toEqual([60_000, 60_000, 60_000]);
  expect((await world.payments.reports.monthEnd(FEBRUARY)).data.map((row) => row.providerBalance)).toEqual([
    null,
    null,
    null,
  ]);
});

test.each(["America/Los_Angeles", "Pacific/Auckland"])(
  "in %s, a deposit counts on the bank's date, even if that day was summed before it was imported",
  async (timeZone) => {
    const world = await openShop("2031-01-27T12:00Z", { console: { timeZone, operators: [AUDITOR] } });
    const credits = [];
    for (const [amountMinor, day] of [
      [10_000, "2031-01-31"],
      [20_000, "2031-02-01"],
    ] as const) {
      await world.paidOrder({ amountMinor });
      const [credit] = creditsOf(world.simulator, (await payOut(world)).providerReference);
      credits.push({ ...credit, at: Date.parse(day) });
    }
    world.clock.advance(5 * DAY);
    await world.paidOrder();
    await world.pass(2 * DAY, DAY);
    const rent = { at: Date.parse("2031-02-02"), amountMinor: -90_000, text: "Rent" };
    await world.payments.statements.import({ bank: "main", file: csvOf([...credits, rent]) });
    expect([(await rowsOf(world, JANUARY)).at(-1), (await rowsOf(world, FEBRUARY)).at(-1)]).toMatchObject([
      { where: "bank main", depositsMinor: 9680 },
      { where: "bank main", openingMinor: 9680, depositsMinor: 19_390 },
    ]);
  },
);

test("a late fee leaves the known fees and net on every screen, and counts in the month that it comes", async () => {
  const world = await openShop("2031-01-31T12:00Z");
  await world.paidOrder();
  world.simulator.faults.feeDelayMs = DAY;
  await world.paidOrder({ amountMinor: 20_000 });
  const { send } = await signedIn(world, AUDITOR);
  const textOf = async (path) => (await send(`/console${path}`)).text.replace(/<style.*?<\/style>|<[^>]*>/gs, " ");
  for (const [path, shown] of [
    ["", /300\.00/],
    ["/report", /3\.20\s+1 fee missing\s+296\.80\s+1 fee missing/],
    ["/report/payments", /200\.00\s+1 fee missing/],
    ["/month-end", /−3\.20\s+1 fee missing.*296\.80/s],
  ] as const) {
    const text = await textOf(path);
    expect(text, path).not.toMatch(/unknown/i);
    expect(text, path).toMatch(shown);
  }
  const { run } = installation([world.simulator], world.database);
  expect((await run("month-end", "2031-01")).stdout).toMatch(/-3\.20 .* 296\.80 .*1 payment without a fee yet/);
  expect((await run("report", "--from", JANUARY.from, "--to", JANUARY.to)).stdout).toMatch(/3\.20 +296\.80 /);

  const january = await rowsOf(world, JANUARY);
  await world.pass(2 * DAY, 12 * HOUR);
  await reconcile(world);
  expect(await rowsOf(world, JANUARY)).toEqual(january);
  expect(await rowsOf(world, FEBRUARY)).toEqual([
    { where: "provider stripe", openingMinor: 29_680, feesMinor: -610, closingMinor: 29_070 },
  ]);
});

test("an accountant steps back a month, and downloads it for a program that takes the shop's names", async () => {
  const world = await twoMonths({ books: { accounts: { sales: "Online sales" } } });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 800 } })).newPage();
  await page.goto(`${world.url}/console/month-end`);
  await page.getByLabel("Name").fill(AUDITOR.name);
  await page.getByLabel("Password").fill(AUDITOR.password);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "January 2031" }).click();
  await page.getByRole("heading", { name: "Month end: January 2031" }).waitFor();
  expect(await page.getByRole("row", { name: "Total" }).innerText()).toMatch(/390\.00.*−27\.51.*287\.49/s);
  expect(await page.getByRole("row", { name: "Agrees" }).innerText()).toMatch(/38\.54.*38\.54/s);
  expect(await page.getByRole("link", { name: / export$/ }).allInnerTexts()).toEqual([
    "hledger export",
    "QuickBooks export",
  ]);
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByText("QuickBooks export").click()]);
  expect(file.suggestedFilename()).toBe("quickbooks-2031-01-USD.csv");
  expect(await new Response(await file.createReadStream()).text()).toMatch(/,2031-01-20,Online sales,.*,,350\.00/);
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 800 });
    expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
  }
  for (const month of ["2031-13", "0000-01", "9999-12"]) {
    const answer = await page.goto(`${world.url}/console/month-end?month=${month}`);
    expect(answer.status(), month).toBeLessThan(500);
  }
});
