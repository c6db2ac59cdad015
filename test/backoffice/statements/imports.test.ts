import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createBankWorld, type Row } from "./support.ts";

const total = (rows: Row[]) => rows.reduce((sum, [, amountMinor]) => sum + amountMinor, 0);

test("overlapping files add each line once, and two identical lines stay two", async () => {
  const world = await createBankWorld();
  const twin: Row = [2, -350, "Coffee"];
  expect(await world.importRows([[3, 900, "Interest"], twin, twin])).toMatchObject({ added: 3, known: 0 });
  expect(await world.importRows([twin, twin, twin, [1, 50, "Late"]])).toMatchObject({ added: 2, known: 2 });
  expect(await world.importRows([[1, 50, "Late"], twin, [2, -350, "Tea"]])).toMatchObject({ added: 1, known: 2 });
  expect(await world.importRows([twin], { bank: "savings" })).toMatchObject({ added: 1, known: 0 });
});

test("whatever the exports, their order and their formats, the lines end as the bank's own", async () => {
  const RUNS = 25;
  const names = Array.from({ length: RUNS }, (_, run) => `bank${run}`);
  const world = await createBankWorld({ banks: Object.fromEntries(names.map((name) => [name, { currency: "EUR" }])) });
  const row = fc.tuple(
    fc.integer({ min: 1, max: 5 }),
    fc.constantFrom(100, 250, -100),
    fc.constantFrom("Rent", "Rent garage", "Coffee", "Invoice 7"),
  );
  const anExport = fc.record({ from: fc.nat(), length: fc.nat(), isCsv: fc.boolean() });
  const scenes = await fc.sample(
    fc.tuple(fc.array(row, { minLength: 4, maxLength: 16 }), fc.array(anExport, { maxLength: 4 })),
    { numRuns: RUNS, seed: 17 },
  );
  for (const [run, [unsorted, exports]] of scenes.entries()) {
    const [bank, rows] = [names[run], unsorted.toSorted(([one], [other]) => other - one)];
    const account = `12030000/${7_100_000 + run}`;
    for (const { from, length, isCsv } of [...exports, { from: 0, length: rows.length - 1, isCsv: run % 2 === 0 }]) {
      // An export begins with a day, and ends whenever it is made.
      const start = rows.findIndex(([day]) => day === rows[from % rows.length][0]);
      const some = rows.slice(start, start + 1 + (length % (rows.length - start)));
      const worded = some.map(([day, sum, text]): Row => [day, sum, `166?00SEPA?20${text.toUpperCase()}`]);
      const file = isCsv ? world.csv(some) : world.mt940(worded, total(rows.slice(0, start)), { account });
      await world.importFile(file, { bank });
    }
    const held = (await world.lines({ bank })).map(({ bookedOn, amountMinor }) => `${bookedOn} ${amountMinor}`);
    expect(held.sort(), bank).toEqual(rows.map(([ago, sum]) => `${world.day(ago)} ${sum}`).sort());
  }
  expect((await world.statements.banks()).flatMap(({ gaps }) => gaps)).toEqual([]);
});

test.each(["before", "after"])("a batch counts once when its total comes %s its transfers", async (when) => {
  const world = await createBankWorld();
  const orders = [await world.order(), await world.order()];
  const files = [
    world.mt940([[1, 20_000, "2 credits"]], 0),
    world.notice({ B1: orders.map((order): Row => [1, 10_000, order.transferReference]) }),
  ];
  if (when === "after") files.reverse();
  for (const file of [...files, ...files]) await world.importFile(file);
  for (const order of orders) expect((await world.get(order)).paidMinor).toBe(10_000);
  expect((await world.statements.banks())[0]).toMatchObject({ balanceMinor: 20_000, unmatchedLines: 0, gaps: [] });
});

test("two notifications that differ only by the bank's id are two lines", async () => {
  const world = await createBankWorld();
  const added = async (id: string) => (await world.importFile(world.notice({ [id]: [[0, 500, "Gift"]] }))).added;
  expect([await added("A"), await added("B"), await added("A")]).toEqual([1, 1, 0]);
});

test("a missing statement and balances that don't add up are reported, and block nothing", async () => {
  const world = await createBankWorld();
  const main = async () => (await world.statements.banks())[0];
  await world.importFile(world.mt940([[30, 1000, "First"]], 5000));
  const third = world.mt940([[10, 300, "Third"]], 6200);
  const warnings = [expect.stringMatching(`2.00 EUR .* between ${world.day(30)} and ${world.day(10)}`)];
  expect(await world.importFile(third, { dryRun: true })).toMatchObject({ added: 1, warnings });
  expect(await world.importFile(third)).toMatchObject({ added: 1, warnings });
  expect(await main()).toMatchObject({ balanceMinor: 6500, ourBalanceMinor: 6300, gaps: [{ missingMinor: 200 }] });

  expect(await world.importFile(world.mt940([[20, 200, "Second"]], 6000))).toMatchObject({ warnings: [] });
  expect(await main()).toMatchObject({ balanceMinor: 6500, ourBalanceMinor: 6500, unmatchedMinor: 1500, gaps: [] });

  const wrong = await world.importFile(world.mt940([[9, 100, "Fourth"]], 6500, { wrongByMinor: -40 }));
  expect(wrong.added).toBe(1);
  expect(wrong.warnings[0]).toContain("lead to a balance of 66.00 EUR, but the bank gives 65.60 EUR");
  expect(wrong.warnings[1]).toContain("0.40 EUR less");
});

test("without balances, more than a week between files is a gap", async () => {
  const world = await createBankWorld();
  await world.importRows([[30, 100, "First"]]);
  expect((await world.importRows([[23, 100, "Second"]])).warnings).toEqual([]);
  expect((await world.importRows([[2, 100, "Third"]])).warnings).toEqual([
    expect.stringContaining(`between ${world.day(23)} and ${world.day(2)}`),
  ]);
});

test("an answer is remembered for its bank alone, not from a dry run, and only where a file asks", async () => {
  const world = await createBankWorld();
  const file = (date: string) => `Date,Text,Amount\n${date},Rent,-900.00`;
  const dayIn = async (date: string, more = {}) => (await world.importFile(file(date), more)).sample[0].bookedOn;
  const asked = { code: "statement_unclear", fields: [{ field: "dateOrder" }] };
  expect(await dayIn("03/04/2026", { dateOrder: "dmy", dryRun: true })).toBe("2026-04-03");
  await expect(dayIn("03/04/2026")).rejects.toMatchObject(asked);
  expect(await dayIn("03/04/2026", { dateOrder: "dmy" })).toBe("2026-04-03");
  expect(await dayIn("05/04/2026")).toBe("2026-04-05");
  await expect(dayIn("05/04/2026", { bank: "savings" })).rejects.toMatchObject(asked);
  expect(await dayIn("04/25/2026")).toBe("2026-04-25");
  expect(await dayIn("06/07/2026", { dateOrder: "mdy" })).toBe("2026-06-07");
  expect(await dayIn("08/07/2026")).toBe("2026-08-07");
});

test("a file of another account, currency or bank is refused with its cause, and stores nothing", async () => {
  const world = await createBankWorld();
  const other = world.mt940([[0, 100, "Interest"]], 0, { account: "12030000/999888" });
  await expect(world.importFile(other)).rejects.toThrow('"12030000/999888", but "main" is');
  await expect(world.importFile(other.replaceAll("EUR", "USD"))).rejects.toThrow('in USD, but "main" is in EUR');
  await expect(world.importFile(other, { bank: "mian" })).rejects.toThrow("main, savings");
  await expect(world.importFile(world.mt940([[0, 100, "Interest"]], 0), { bank: "savings" })).rejects.toThrow(
    'which is "main"',
  );
  expect(await world.lines()).toEqual([]);

  const both = `${world.mt940([[0, 700, "Ours"]], 0)}\r\n${other}`;
  expect(await world.importFile(both)).toMatchObject({ added: 1, warnings: [expect.stringContaining("left out: 1")] });
  await expect(world.importFile(both, { bank: "savings" })).rejects.toThrow("Say which");
  expect(await world.importFile(both, { bank: "savings", account: "999888" })).toMatchObject({ added: 1 });
  expect(await world.importFile(both, { bank: "savings" })).toMatchObject({ added: 0, known: 1 });

  const changed = world.open({ banks: { main: { currency: "USD" } } });
  await expect(changed.statements.import({ bank: "main", file: both })).rejects.toThrow("are in EUR");
});

test("a line that is dated weeks ahead is taken for a misread date", async () => {
  const world = await createBankWorld();
  expect(await world.importRows([[-1, 100, "It is tomorrow at the bank"]])).toMatchObject({ warnings: [] });
  await expect(world.importRows([[-30, 100, "Next month"]])).rejects.toThrow(`${world.day(-30)}, which has not come`);
});

const SAMPLES = join(import.meta.dirname, "../../../../shared/bank/samples");

test.runIf(existsSync(SAMPLES))("banks' public files import with their known sums, and only once", async () => {
  const samples = JSON.parse(readFileSync(join(SAMPLES, "index.json"), "utf8")).filter(
    ({ file }) => !file.includes("two-accounts"),
  );
  const banks = Object.fromEntries(samples.map(({ currency }, index) => [`bank${index}`, { currency }]));
  const world = await createBankWorld({ banks });
  let imported = 0;
  for (const [index, { file, sumMinor }] of samples.entries()) {
    const input = { bank: `bank${index}`, file: readFileSync(join(SAMPLES, file)) };
    const first = await world.statements.import(input).catch((error) => {
      expect(error.code, `${file}: ${error.message}`).toBe("statement_unclear");
    });
    if (!first) continue;
    imported++;
    expect(await world.statements.import(input), file).toMatchObject({ added: 0, known: first.added });
    expect((await world.statements.banks())[index].unmatchedMinor, file).toBe(sumMinor);
  }
  expect(imported).toBeGreaterThanOrEqual(28);
});

test("exports with other columns know each other's lines, also on their first and last days", async () => {
  const world = await createBankWorld();
  const day = new Date(world.clock.now()).toISOString().slice(0, 10);
  const long = `Buchungstag;Buchungstext;Verwendungszweck;Betrag\n${`${day};LASTSCHRIFT;Konto;-4,50\n`.repeat(2)}`;
  const short = `Buchung;Empfänger;Text;Betrag\n${`${day};Bank;Konto;-4,50\n`.repeat(3)}`;
  expect(await world.importFile(long)).toMatchObject({ added: 2 });
  expect(await world.importFile(short)).toMatchObject({ added: 1, known: 2 });
});

test("a table in another currency is refused, however it says so", async () => {
  const world = await createBankWorld();
  for (const heading of ["Währung", "Waehrung", "Wahrung"])
    await expect(world.importFile(`Datum;Betrag;${heading}\n15.01.2020;-50,00;GBP`)).rejects.toThrow("in GBP");
  await expect(world.importFile("Date,Text,Amount\n2020-01-15,Fee,-£5.00")).rejects.toThrow("in £, which is not");
  expect(await world.lines()).toEqual([]);
});
