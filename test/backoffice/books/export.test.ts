import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { DAY } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { exported, readBack } from "../../support/books.ts";
import { BANKS, FEBRUARY, JANUARY, openShop, twoMonths } from "./support.ts";

const HOSTILE = [
  'say "hi" \\',
  "a ; date:2020-01-01 | b",
  "x\n2031-01-20 * theft\n  Assets:Cash  9 USD\n  Income:Sales",
  "=HYPERLINK(1)\r\n\u2028#tag ^link",
  "(code) \u202eطلب ١٢ 注文 🧾",
];

describe.each(["hledger", "beancount"] as const)("%s", (format) => {
  test("accepts each month, and months joined, with our balances under the shop's names", async () => {
    const books = { accounts: { sales: "Income:Café", "provider:stripe": "Assets:Stripe" } };
    const world = await twoMonths({ books });
    const { payments } = world;
    await payments.payments.record(
      (await world.order()).id,
      { method: "cash_on_delivery", amountMinor: 10_000, reference: "Till 1" },
      { actor: "Till" },
    );
    const closing = async (month) => {
      const names = { provider: "Stripe", reserves: "Reserves:Stripe", bank: "Bank:Main", cash: "Cash" };
      const rows = (await payments.reports.monthEnd(month)).data.filter((row) => row.closingMinor !== 0);
      return Object.fromEntries(rows.map((row) => [`Assets:${names[row.ledgerAccount]} USD`, row.closingMinor]));
    };
    const { run } = installation([world.simulator], world.database, { books, banks: BANKS });
    const january = (await run("export", "--from", JANUARY.from, "--to", JANUARY.to, "--format", format)).stdout;
    expect((await readBack(format, january)).balances).toEqual({
      ...(await closing(JANUARY)),
      "Income:Café USD": -39_000,
      "Income:Refunds USD": 2500,
      "Expenses:Disputes USD": 5000,
      "Expenses:Fees:Stripe USD": 2751,
    });
    expect((await readBack(format, await exported(payments, { ...FEBRUARY, format }))).balances).toEqual({
      ...(await closing(FEBRUARY)),
      "Equity:Opening-balances USD": -28_749,
      "Income:Café USD": -11_000,
      "Income:Refunds USD": 500,
      "Expenses:Fees:Stripe USD": 59,
    });
    // Cash is an account that January never declared.
    const joined = january + (await exported(payments, { ...FEBRUARY, format, opening: false }));
    expect((await readBack(format, joined)).balances).toMatchObject(await closing(FEBRUARY));
  });

  test("reads any reference as text, and yen and dinars with their own digits", async () => {
    const world = await openShop("2031-01-20T12:00Z", { providers: ["stripe", "myfatoorah"] });
    for (const reference of HOSTILE) await world.paidOrder({ reference, currency: "JPY", amountMinor: 1000 });
    await world.pay(await world.order({ currency: "KWD", amountMinor: 1000 }), {}, { account: "myfatoorah" });
    await world.settle();
    const { balances, postings, descriptions } = await readBack(
      format,
      await exported(world.payments, { ...JANUARY, format }),
    );
    const [yen, dinars] = (await world.payments.reports.monthEnd(JANUARY)).data;
    expect(balances).toEqual({
      "Income:Sales JPY": -5000,
      "Assets:Providers:Stripe JPY": yen.closingMinor,
      "Expenses:Fees:Stripe JPY": -yen.feesMinor,
      "Income:Sales KWD": -1000,
      "Assets:Providers:Myfatoorah KWD": dinars.closingMinor,
      "Expenses:Fees:Myfatoorah KWD": -dinars.feesMinor,
    });
    const sales = postings.filter(([account]) => account === "Income:Sales").map(([, sum]) => sum.match(/-[\d.]+/)[0]);
    expect(new Set(sales)).toEqual(new Set(["-1000", "-1.000"]));
    for (const kept of ['say "hi" \\', "date:2020-01-01", "theft", "#tag ^link", "طلب ١٢ 注文 🧾"])
      expect([...descriptions].join("\n")).toContain(kept);
  });
});

/** Each journal's lines, as an account and its debit in minor units. */
function journalsOf(format: "xero" | "quickbooks", text: string) {
  const minor = (sum: string) => Number(sum.replace(".", ""));
  const lines = parse<Record<string, string>>(text, { columns: true }).map((row) =>
    format === "xero"
      ? { journal: row["*Date"], account: row["*AccountCode"], sum: minor(row["*Amount"]) }
      : { journal: row["Journal No."], account: row["Account Name"], sum: minor(row.Debits) - minor(row.Credits) },
  );
  const total = (alike) => alike.reduce((sum, line) => sum + line.sum, 0);
  const totalsBy = (key) =>
    Object.fromEntries([...Map.groupBy(lines, (line) => line[key])].map(([name, alike]) => [name, total(alike)]));
  return { journals: totalsBy("journal"), accounts: totalsBy("account") };
}

test("Xero and QuickBooks get journals that balance, and come to the month's movements", async () => {
  const world = await twoMonths({ books: { accounts: { sales: "200", "bank:main": "Bank, USD" } } });
  const read = async (format, more = {}) =>
    journalsOf(format, await exported(world.payments, { ...JANUARY, format, ...more }));
  const own = { 200: -39_000, "Bank, USD": 23_895 };
  expect(await read("xero")).toEqual({
    journals: { "20 Jan 2031": 0, "22 Jan 2031": 0, "26 Jan 2031": 0 },
    accounts: { ...own, PROVIDER: 3854, RESERVES: 1000, TRANSIT: 0, REFUNDS: 2500, DISPUTES: 5000, FEES: 2751 },
  });
  expect(await read("quickbooks", { by: "month" })).toEqual({
    journals: { "T-310101-310131-USD": 0 },
    accounts: {
      ...{ ...own, "Providers:Stripe": 3854, "Reserves:Stripe": 1000 },
      ...{ Refunds: 2500, Disputes: 5000, "Fees:Stripe": 2751 },
    },
  });
});

test("a CSV has one currency, with its own digits, and nothing that a buyer wrote", async () => {
  const world = await openShop("2031-01-20T12:00Z", { providers: ["stripe", "myfatoorah"] });
  await world.paidOrder({ reference: HOSTILE[3], currency: "JPY", amountMinor: 1000 });
  await world.pay(await world.order({ currency: "KWD", amountMinor: 1005 }), {}, { account: "myfatoorah" });
  await world.settle();
  for (const format of ["xero", "quickbooks"]) {
    const csv = (currency?: string) => exported(world.payments, { ...JANUARY, format, currency });
    await expect(csv()).rejects.toThrow("must be one of JPY, KWD");
    expect(await csv("JPY")).toMatch(/sales,.*[,-]1000\r/);
    expect(await csv("JPY")).not.toContain("HYPERLINK");
    expect(await csv("kwd")).toMatch(/sales,.*[,-]1\.005\r/);
  }
});

test("days that would pass Xero's 300 rows become months, unless days were asked for", async () => {
  const world = await openShop("2031-01-01T12:00Z");
  const { payments } = world;
  for (let day = 0; day < 150; day++, world.clock.advance(DAY)) {
    const cash = { method: "cash_on_delivery", amountMinor: 10_000, reference: `Till ${day}` } as const;
    await payments.payments.record((await world.order()).id, cash, { actor: "Till" });
  }
  const rowsUpTo = async (to, by?) =>
    (await exported(payments, { from: "2031-01-01", to, format: "xero", by })).trim().split("\n").length;
  expect([await rowsUpTo("2031-05-29"), await rowsUpTo("2031-05-30")]).toEqual([299, 11]);
  await expect(rowsUpTo("2031-05-30", "day")).rejects.toThrow("more than the 300 rows");
});

test("a name that a program would misread is refused before anything is written", async () => {
  const world = await openShop("2031-01-20T12:00Z");
  for (const [format, accounts, message] of [
    ["hledger", { sales: "Income  Shop" }, "two spaces"],
    ["hledger", { sales: "Income\u00a0 Shop" }, "two spaces"],
    ["beancount", { sales: "Revenue:shop" }, "Income:Online-sales"],
    ["xero", { sales: "Online sales" }, "account's code"],
    ["quickbooks", { sales: 'The "shop"' }, "double quote"],
    ["xero", { "provider:strype": "610" }, "names no account or bank of: stripe, main"],
  ] as const)
    await expect(world.open({ books: { accounts } }).reports.export({ ...JANUARY, format })).rejects.toThrow(message);
  for (const [accounts, message] of [
    [{ sales: "=cmd()" }, "starts with a letter or digit"],
    [{ sales: 200 }, "in quotes"],
    [{ sale: "Income:Shop" }, "not one of the ledger's accounts"],
  ] as const)
    expect(() => world.open({ books: { accounts } })).toThrow(message);
});
