import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { PaidonceError } from "../../platform/errors.ts";
import { readStatementFile } from "./read.ts";
import { STATEMENT_BYTES_MAX } from "./statement-file.ts";

const read = (file, layout = {}) => readStatementFile(Buffer.from(file), { currency: "EUR", ...layout });
const sums = async (file, layout) =>
  (await read(file, layout)).lines.map(({ bookedOn, amountMinor }) => `${bookedOn} ${amountMinor}`);

const TWO_LINES = ["2027-01-04 123456", "2027-01-15 -2050"];

const camt = (entries: string, name = "BkToCstmrStmt", part = "Stmt") => `<?xml version="1.0"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><${name}><${part}>
<Acct><Id><IBAN>DE02120300000000202051</IBAN></Id></Acct>${entries}</${part}></${name}></Document>`;

const entry = (sum: string, way: string, day: string, more = "<Sts><Cd>BOOK</Cd></Sts>") =>
  `<Ntry><Amt Ccy="EUR">${sum}</Amt><CdtDbtInd>${way}</CdtDbtInd><BookgDt><DtTm>${day}T23:30:00-05:00</DtTm></BookgDt>${more}</Ntry>`;

const mt940 = (lines: string, closing = "1214,06") =>
  `:20:X\r\n:25:123\r\n:60F:C270101EUR0,\r\n${lines}\r\n:62F:C270131EUR${closing}\r\n-`;

const FILES = {
  camt: camt(
    entry("1234.56", "CRDT", "2027-01-04") +
      entry("20.5", "DBIT", "2027-01-15", "<Sts>BOOK</Sts><RvslInd>true</RvslInd>") +
      entry("9", "CRDT", "2027-01-16", "<Sts><Cd>PDNG</Cd></Sts>"),
  ),
  mt940: mt940(":61:2701040104CR1234,56NTRFNONREF\r\n:86:Order 7\r\n:61:270115RC20,5NTRFNONREF"),
  ofx: `OFXHEADER:100\n\n<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>EUR<BANKTRANLIST>
<STMTTRN><DTPOSTED>20270104235959[-8:PST]<TRNAMT>1234,56<NAME>Fish & chips <3<MEMO>
</STMTTRN><STMTTRN><DTPOSTED>20270115<TRNAMT>-20.5<FITID><NAME><![CDATA[A <b> & c]]></NAME></STMTTRN>
</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>`,
  csv: "Date,Description,Amount\n2027-01-04,Order 7,1234.56\n2027-01-15,Rent,-20.50\n",
};

test.each(Object.entries(FILES))("%s is read, in UTF-16 and in an archive too", async (format, text) => {
  expect(await read(text)).toMatchObject({ format, warnings: [] });
  for (const file of [
    text,
    `\uFEFF${text}`,
    Buffer.from(`\uFEFF${text}`, "utf16le"),
    zipSync({ "a/b.txt": strToU8(text) }),
  ])
    expect(await sums(file)).toEqual(TWO_LINES);
});

test.each([
  [
    "a preamble, a total and semicolons",
    "Konto;123\nKontostand vom;31.01.2027;1,00\n\nBuchungstag;Text;Betrag (EUR)\n04.01.27;A;1.234,56\n15.01.27;B;-20,50\nSumme;;1.214,06",
  ],
  ["the newest row first, and the month first", 'Date,Memo,Amount\n1/15/2027,B,(€20.50)\n1/4/2027,A,"€1,234.56"'],
  ["debit and credit columns", "Date\tDetails\tDebit\tCredit\n4 Jan 2027\tA\t\t1 234.56\n15 Jan 2027\tB\t20.50\t0.00"],
  [
    "a column that gives the direction",
    'Datum,Naam,Af Bij,Bedrag (EUR)\n20270104,A,Bij,"1234,56"\n20270115,B,Af,"20,50"',
  ],
  ["Dr and Cr", 'Txn Date,Narration,Amount\n04-Jan-27,A,"1,234.56 Cr"\n15-Jan-27,B,20.50 Dr'],
  [
    "a card's unsigned spending",
    "Date,Text,Amount\n2027-01-04,Thank you,1234.56 CR\n2027-01-15,Shop,20.50\nPending,Shop,5.00",
  ],
  ["no heading", "04/01/2027,A,1234.56\n15/01/2027,B,-20.50"],
  ["no heading, and a balance", "2027-01-04,A,,1234.56,1234.56\n2027-01-15,B,20.50,,1214.06"],
  [
    "a status, and an opening balance",
    "Date,Text,Amount,Status\n2027-01-01,Opening balance,5.00,\n2027-01-04,A,1234.56,Posted\n2027-01-05,C,7.00,Pending\n2027-01-15,B,20.50-,Posted",
  ],
  [
    "a heading that comes again, and CRs alone",
    "Date,Text,Amount\r2027-01-04,A,1234.56\r,,\rDate,Text,Amount\r2027-01-15,B,-20.50",
  ],
  ["a spreadsheet's day numbers", "Date,Text,Amount\n46391,A,1234.56\n46402,B,-20.5"],
])("a CSV file with %s", async (_, text) => {
  expect(await sums(text)).toEqual(TWO_LINES);
});

test("an Excel workbook", async () => {
  const day = (date) => ({ value: new Date(date), type: Date, format: "mm/dd/yyyy" });
  const rows = [
    ["Statement"],
    ["Date", "Remarks", "Debits", "Credits"],
    [day("2027-01-04"), "A", null, 1234.56],
    [day("2027-01-15"), "B", 20.4 + 0.1, null],
  ];
  expect(await sums(await writeExcelFile(rows).toBuffer())).toEqual(TWO_LINES);
});

test.each([
  ["currency", FILES.csv, { currency: undefined }, { currency: "usd" }, TWO_LINES],
  ["dateOrder", "Date,Amount\n02/01/2027,-5.00", {}, { dateOrder: "mdy" }, ["2027-02-01 -500"]],
  ["decimalMark", 'Date,Amount\n2027-01-04,"-1,250"', { currency: "KWD" }, { decimalMark: "," }, ["2027-01-04 -1250"]],
  ["unsigned", "Date,Amount\n2027-01-04,5.00", {}, { unsigned: "out" }, ["2027-01-04 -500"]],
  ["fees", "Date,Amount,Fee\n2027-01-04,-5.00,0.10", {}, { fees: "separate" }, ["2027-01-04 -500", "2027-01-04 -10"]],
  ["columns", "Päivä,Määrä,Muu\n2027-01-04,-5.00,1.00", {}, { columns: { amount: "määrä" } }, ["2027-01-04 -500"]],
])("a file that leaves %s open is asked about, and not guessed at", async (field, text, given, answer, lines) => {
  await expect(read(text, given)).rejects.toMatchObject({ code: "statement_unclear", fields: [{ field }] });
  expect(await sums(text, { ...given, ...answer })).toEqual(lines);
});

test("what a file proves outranks a remembered answer", async () => {
  const file = 'Date,Amount\n15/01/2027,"-20,50"';
  expect(await sums(file, { dateOrder: "mdy", decimalMark: "." })).toEqual(["2027-01-15 -2050"]);
});

test("three decimals are fils, and the balance proves a sign and a separate fee", async () => {
  expect(await sums("Date,Amount\n2027-01-04,-1.250", { currency: "KWD" })).toEqual(["2027-01-04 -1250"]);
  const file = "Date,Amount,Fee,Balance\n2027-01-04,10.00,0,10.00\n2027-01-05,5.00,0,15.00\n2027-01-06,5.00,1.00,19.00";
  expect((await sums(file)).slice(2)).toEqual(["2027-01-06 500", "2027-01-06 -100"]);
});

test("text keeps a reference that was wrapped, and is read in a named encoding", async () => {
  const wrapped = mt940(
    ":61:2512310102C1214,06NTRFNONREF\r\n:86:166?00GUTSCHRIFT?20PAYMENT FOR ORDER NO RF18 5\r\n?21390 0754 7034?32FERN",
  );
  expect((await read(wrapped)).lines).toMatchObject([
    { bookedOn: "2026-01-02", valueOn: "2025-12-31", text: "GUTSCHRIFT PAYMENT FOR ORDER NO RF18 5390 0754 7034 FERN" },
  ]);
  expect((await read(FILES.ofx)).lines.map(({ text }) => text)).toEqual(["Fish & chips <3", "A <b> & c"]);
  const latin = Buffer.from("Datum;Empfänger;Betrag\n04.01.2027;Bäcker;-5,00", "latin1");
  expect((await read(latin)).warnings).toEqual([expect.stringContaining("encoding")]);
  expect(await read(latin, { encoding: "windows-1252" })).toMatchObject({ lines: [{ text: "Bäcker" }], warnings: [] });
});

test("a batch is split only where its transfers add up to it", async () => {
  const transfer = (sum) => `<TxDtls><Amt Ccy="EUR">${sum}</Amt><RmtInf><Ustrd>00${sum}</Ustrd></RmtInf></TxDtls>`;
  const batch = (sum) =>
    camt(
      entry(sum, "CRDT", "2027-01-04", `<NtryDtls>${transfer(1)}${transfer(2)}</NtryDtls>`),
      "BkToCstmrDbtCdtNtfctn",
      "Ntfctn",
    );
  expect((await read(batch("3"))).lines).toMatchObject([
    { amountMinor: 100, text: "001" },
    { amountMinor: 200, text: "002" },
  ]);
  expect((await read(batch("4"))).lines).toMatchObject([{ amountMinor: 400, text: "001 002" }]);
});

test("balances that don't add up are told, and the lines are kept", async () => {
  const { lines, warnings } = await read(mt940(":61:270104C5,NTRFNONREF", "6,"));
  expect([lines.length, warnings]).toEqual([1, [expect.stringContaining("5.00 EUR, but the bank gives 6.00 EUR")]]);
});

test.each([
  ["", "empty"],
  ["%PDF-1.7", "a PDF"],
  ["Date,Amount\n4 Jan,-5.00", 'Line 2 has a sum, but "4 Jan" is not a date with its year'],
  ["Date,Amount\n2027-01-04,-5.0055", "fraction of a minor unit"],
  ["Date,Amount\n2027-01-04,#REF!", 'Line 2: "#REF!" is not a sum'],
  ["Date,Text,Amount\n2027-01-04,A,-5,50", "Line 2 has more cells"],
  [FILES.camt.slice(0, -40), "cut short"],
  [FILES.ofx.slice(0, -60), "cut short"],
  [FILES.mt940.slice(0, -30), "cut short"],
  ['<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"],
])("%j is refused with its cause", async (text, cause) => {
  await expect(read(text)).rejects.toMatchObject({
    code: "statement_unreadable",
    message: expect.stringContaining(cause),
  });
});

test("a file is refused past the limit, and so is an archive that would unpack past it", async () => {
  const large = new Uint8Array(STATEMENT_BYTES_MAX + 1);
  for (const file of [large, zipSync({ large }, { level: 1 })])
    await expect(read(file)).rejects.toMatchObject({ code: "too_large" });
});

test.each(Object.entries(FILES))(
  "%s with any damage gives whole sums on real days, or an error of ours",
  async (_, text) => {
    const piece = fc.oneof(
      fc.string({ unit: "binary", maxLength: 4 }),
      fc.constantFrom("\n", ":61:", "<", "</", '"', ",", ";", "-", "99999999999", "constructor"),
    );
    const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(6), piece), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const damaged = changes.reduce((all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut), text);
      const { lines } = await read(damaged).catch((error) =>
        error instanceof PaidonceError ? { lines: [] } : Promise.reject(error),
      );
      for (const { amountMinor, bookedOn } of lines) {
        expect(Number.isSafeInteger(amountMinor)).toBe(true);
        expect(new Date(bookedOn).toISOString().slice(0, 10)).toBe(bookedOn);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  },
);

const SAMPLES = new URL("../../../../shared/bank/samples/", import.meta.url);
const samples = existsSync(SAMPLES) ? JSON.parse(readFileSync(new URL("index.json", SAMPLES), "utf8")) : [];

describe.runIf(samples.length > 0)("banks' own files", () => {
  test.each(samples)(
    "$file",
    async ({ file, currency, lines, linesIfBatchesSplit, sumMinor, firstDate, balancesAgree }) => {
      const bytes = readFileSync(new URL(file, SAMPLES));
      // Its one date is 05/03/2021.
      const dateOrder = file === "csv/payoneer.csv" ? "mdy" : undefined;
      if (dateOrder) await expect(read(bytes, { currency })).rejects.toMatchObject({ code: "statement_unclear" });
      const found = await read(bytes, { currency, dateOrder });
      expect({
        lines: found.lines.length,
        sumMinor: found.lines.reduce((sum, line) => sum + line.amountMinor, 0),
        firstDate: found.lines.map(({ bookedOn }) => bookedOn).sort()[0] ?? null,
        unbalanced: found.warnings.some((warning) => warning.includes("balance")),
      }).toEqual({ lines: linesIfBatchesSplit ?? lines, sumMinor, firstDate, unbalanced: balancesAgree === false });
    },
  );
});
