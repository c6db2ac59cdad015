import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/platform/time.ts";
import { FEBRUARY, JANUARY, openShop } from "../../backoffice/books/support.ts";
import { installation } from "../../cli/support.ts";
import { AUDITOR, signedIn } from "../../edges/console/support.ts";
import { exported, readBack } from "../../support/books.ts";
import { BASKET, createShop, documents, INVOICES } from "./support.ts";

const BUYER = { name: "=Ada Lovelace", address: "12 St James's Square", taxId: "GB999" };

/** January has two baskets and a cake, ten minutes apart. In February a mug comes back. */
async function twoMonths(options = {}) {
  const world = await openShop("2031-01-20T12:05Z", { invoices: INVOICES, ...options });
  await world.payments.customers.update("ada", BUYER);
  const order = await world.paidOrder({ ...BASKET, customer: { id: "ada" } });
  world.clock.advance(10 * MINUTE);
  await world.paidOrder(BASKET);
  await world.paidOrder({ amountMinor: 1075, lines: [{ name: "Cake", unitAmountMinor: 1075, taxPercent: "7.5" }] });
  world.clock.advance(15 * DAY);
  await world.payments.refunds.create({ key: "mug", paymentId: order.payments[0].id, lines: [{ sku: "mug" }] });
  await world.settle();
  return world;
}

const rowsOf = async (csv: Promise<ReadableStream>) =>
  parse(await new Response(await csv).text(), { columns: true, bom: true }) as Record<string, string>[];

test("the report has tax by rate, less credit notes, for any interval and on every surface", async () => {
  const world = await twoMonths();
  const { reports } = world.payments;
  const both = { from: JANUARY.from, to: FEBRUARY.to };
  const taxOf = async (query) =>
    (await reports.payments(query)).tax.map((row) => `${row.period} ${row.taxPercent} ${row.netMinor} ${row.taxMinor}`);
  expect(await taxOf({ ...both, by: "month" })).toEqual([
    ...["2031-01 20 9994 2000", "2031-01 7.5 1000 75", "2031-01 5 4762 238", "2031-01 0 3006 0"],
    "2031-02 20 -1666 -333",
  ]);
  expect((await taxOf({ from: "2031-01-20T11:00:00Z", to: "2031-01-20T12:10:00Z" }))[0]).toBe("null 20 4997 1000");
  expect((await taxOf({ from: "2031-01-20T12:10:00Z", to: FEBRUARY.to }))[0]).toBe("null 20 3331 667");

  expect((await rowsOf(reports.taxCsv(both)))[0]).toMatchObject({
    ...{ tax_percent: "20", invoices: "2", credit_notes: "1" },
    ...{ net: "83.28", tax: "16.67", total: "99.95", invoiced_tax: "20.00", credited_tax: "3.33" },
  });
  const listed = await rowsOf(reports.invoicesCsv(both));
  expect(listed).toHaveLength(8);
  expect(listed.at(-1)).toMatchObject({
    ...{ number: "TEST-INV-CN-000001", credits: "TEST-INV-000001", date: "2031-02-04" },
    ...{ buyer: "'=Ada Lovelace", tax_percent: "20", tax: "-3.33", total: "-19.99" },
  });
  const { run } = installation([world.simulator], world.database);
  expect((await run("report", "--from", both.from, "--to", both.to)).stdout).toMatch(/20% +2 +1 +83.28 +16.67 +99.95/);
  const { send } = await signedIn(world, AUDITOR);
  expect((await send(`/console/report?${new URLSearchParams(both)}`)).text).toMatch(/Tax in USD.*20%.*16\.67/s);
});

test("the books hold each rate's tax as a liability, and income without it", async () => {
  const { payments } = await twoMonths({ books: { accounts: { "sales_tax:5": "Liabilities:Reduced" } } });
  for (const format of ["hledger", "beancount"] as const) {
    const balancesOf = async (month) =>
      (await readBack(format, await exported(payments, { ...month, format }))).balances;
    expect(await balancesOf(JANUARY)).toMatchObject({
      "Income:Sales USD": -18_762,
      "Liabilities:Sales-tax:20 USD": -2000,
      "Liabilities:Sales-tax:7-5 USD": -75,
      "Liabilities:Reduced USD": -238,
    });
    expect(await balancesOf(FEBRUARY)).toMatchObject({
      "Income:Refunds USD": 1666,
      "Liabilities:Sales-tax:20 USD": -1667,
    });
  }
  const journal = await exported(payments, { ...JANUARY, format: "quickbooks" });
  expect(journal).toMatch(/Sales-tax:20,.*,,20\.00\r\n/);
  expect(journal).toMatch(/Sales,.*,,187\.62\r\n/);
});

test("erasure issues what is due first, keeps it as it is, and says so", async () => {
  const world = await createShop();
  const { payments } = world;
  await payments.customers.update("ada", BUYER);
  const order = await world.paidOrder({ ...BASKET, customer: { id: "ada", email: "ada@example.com" } });
  const [invoice] = await documents(world, order);
  await payments.pause();
  await world.paidOrder({ customer: { id: "ada" } });
  await expect(payments.customers.erase({ customerId: "ada" })).rejects.toThrow("still to be issued");
  await payments.resume({ force: true });
  await world.settle();

  const { stdout } = await installation([world.simulator], world.database).run("erase", "--customer", "ada");
  expect(stdout).toContain("Kept 2 invoices and credit notes");
  expect(await payments.customers.erase({ customerId: "ada" })).toMatchObject({ orders: 0, invoicesKept: 2 });
  await payments.refunds.create({ key: "late", paymentId: order.payments[0].id, amountMinor: 10_000 });
  await world.settle();
  expect(await documents(world, order)).toMatchObject([
    invoice,
    { buyer: BUYER, lines: invoice.lines, taxMinor: 1119 },
  ]);
  expect(JSON.stringify(await world.sql("select * from paidonce.invoices"))).not.toContain("ada@example.com");
});
