import { DAY } from "../../../src/platform/time.ts";
import { createWorld, type WorldOptions } from "../../support/world.ts";

export type Row = [daysAgo: number, amountMinor: number, text: string];

const BANKS = {
  main: { currency: "EUR", details: { IBAN: "DE02 1203 0000 0000 2020 51" } },
  savings: { currency: "EUR" },
};

/** A shop with two bank accounts, and ways to write what its bank would. */
export async function createBankWorld(options: Partial<WorldOptions> = {}) {
  const world = await createWorld({ providers: ["stripe"], banks: BANKS, ...options });
  const { statements } = world.payments;
  const today = world.clock.now();
  const day = (daysAgo: number) => new Date(today - daysAgo * DAY).toISOString().slice(0, 10);

  const csv = (rows: Row[]) =>
    ["Date,Description,Credit,Debit"]
      .concat(
        rows.map(
          ([ago, sum, text]) =>
            `${day(ago)},"${text}",${sum < 0 ? "," : ""}${(Math.abs(sum) / 100).toFixed(2)}${sum < 0 ? "" : ","}`,
        ),
      )
      .join("\n");

  function mt940(rows: Row[], openingMinor: number, { account = "12030000/202051", wrongByMinor = 0 } = {}) {
    const date = (ago: number) => day(ago).slice(2).replaceAll("-", "");
    const figure = (sum: number) => (Math.abs(sum) / 100).toFixed(2).replace(".", ",");
    const mark = (sum: number) => (sum < 0 ? "D" : "C");
    const balance = (ago: number, sum: number) => `${mark(sum)}${date(ago)}EUR${figure(sum)}`;
    const closingMinor = rows.reduce((total, [, sum]) => total + sum, openingMinor + wrongByMinor);
    return [
      ":20:STATEMENT",
      `:25:${account}`,
      ":28C:1/1",
      `:60F:${balance(rows[0][0], openingMinor)}`,
      ...rows.flatMap(([ago, sum, text]) => [`:61:${date(ago)}${mark(sum)}${figure(sum)}NTRFNONREF`, `:86:${text}`]),
      `:62F:${balance(rows.at(-1)[0], closingMinor)}`,
      "-",
    ].join("\r\n");
  }

  /** A CAMT.054. Each entry is a line, or a batch of lines with one day. */
  function notice(entries: Record<string, Row[]>) {
    const money = (sum: number) =>
      `<Amt Ccy="EUR">${(Math.abs(sum) / 100).toFixed(2)}</Amt><CdtDbtInd>${sum < 0 ? "DBIT" : "CRDT"}</CdtDbtInd>`;
    const written = Object.entries(entries).map(
      ([id, rows]) => `<Ntry>${money(rows.reduce((total, [, sum]) => total + sum, 0))}<Sts>BOOK</Sts>
        <BookgDt><Dt>${day(rows[0][0])}</Dt></BookgDt><AcctSvcrRef>${id}</AcctSvcrRef><NtryDtls>
        ${rows.map(([, sum, text]) => `<TxDtls>${money(sum)}<RmtInf><Ustrd>${text}</Ustrd></RmtInf></TxDtls>`).join("")}
        </NtryDtls></Ntry>`,
    );
    return `<Document><BkToCstmrDbtCdtNtfctn><Ntfctn><Acct><Id><IBAN>DE02120300000000202051</IBAN></Id></Acct>
      ${written.join("")}</Ntfctn></BkToCstmrDbtCdtNtfctn></Document>`;
  }

  return {
    ...world,
    statements,
    day,
    csv,
    mt940,
    notice,
    importFile: (file: string | Uint8Array, more = {}) => statements.import({ bank: "main", file, ...more }),
    shipped: (order: { id: string }) => world.heardOf(order).filter((type) => type === "order.confirmed").length,
    order: (input = {}) => world.order({ currency: "EUR", ...input }),
    importRows: (rows: Row[], more = {}) => statements.import({ bank: "main", file: csv(rows), ...more }),
    /** Oldest first. */
    lines: async (query = {}) => (await statements.lines({ limit: 200, ...query })).data.reverse(),
  };
}
