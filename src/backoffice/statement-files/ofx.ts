import { leadingDay } from "./dates.ts";
import {
  addStatement,
  currencyOf,
  emptyFile,
  type FileLine,
  type Layout,
  oneLine,
  type StatementFile,
  unreadable,
} from "./statement-file.ts";
import { plainMinor } from "./sums.ts";
import { all, parseXml, textAt, texts } from "./xml.ts";

const STATEMENTS = ["BANKMSGSRSV1/STMTTRNRS/STMTRS", "CREDITCARDMSGSRSV1/CCSTMTTRNRS/CCSTMTRS"];

/** Version 1 leaves a value's tag open and its text unescaped, and headers can't be trusted to say which version it is. */
function asXml(text: string): string {
  const body = text
    .slice(text.search(/<OFX>/i))
    .replace(/<!\[CDATA\[(.{0,4000}?)\]\]>/gs, (_, words: string) =>
      words.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
    )
    .replace(/&(?!#?\w{1,8};)/g, "&amp;")
    .replace(/<(?!\/?[A-Z][\w.]{0,40}\/?>|!--)/gi, "&lt;");
  const closed = new Set(body.match(/(?<=<\/)[\w.]+/g));
  return body.replace(/<([\w.]+)>([^<]*)(<\/\1>)?/g, (whole, name: string, value: string, end?: string) =>
    end || (closed.has(name) && value.trim() === "") || /^(OFX|STMTTRN|BANKTRANLIST)$/.test(name)
      ? whole
      : `${whole}</${name}>`,
  );
}

export function readOfx(text: string, layout: Layout): StatementFile {
  const document = parseXml(asXml(text));
  const statements = STATEMENTS.flatMap((path) => all(document, `OFX/${path}`));
  if (statements.length === 0) throw unreadable("This OFX file holds no statement of a bank account or a card.");
  const file = emptyFile("ofx");
  for (const statement of statements) {
    const account = textAt(statement, "BANKACCTFROM/ACCTID", "CCACCTFROM/ACCTID") ?? null;
    const currency = currencyOf(textAt(statement, "CURDEF", "BANKTRANLIST/STMTTRN/CURRENCY/CURSYM"), layout);
    const lines = all(statement, "BANKTRANLIST/STMTTRN").map((row, index): FileLine => {
      const where = `Transaction ${index + 1}`;
      const bookedOn = leadingDay(textAt(row, "DTPOSTED"));
      if (!bookedOn) throw unreadable(`${where} has no date.`);
      // Under `CURRENCY` the sum is still in that currency. Under `ORIGCURRENCY` it has been converted.
      const its = currencyOf(textAt(row, "CURRENCY/CURSYM") ?? currency, layout);
      return {
        bookedOn,
        valueOn: leadingDay(textAt(row, "DTAVAIL")),
        amountMinor: plainMinor(textAt(row, "TRNAMT"), its, where),
        currency: its,
        text: oneLine(texts(row, "NAME", "PAYEE/NAME", "EXTDNAME", "MEMO", "REFNUM")),
        bankReference: textAt(row, "FITID") ?? null,
        account,
      };
    });
    file.pending += all(statement, "BANKTRANLISTP/STMTTRNP").length;
    const days = texts(statement, "BANKTRANLIST/DTSTART", "BANKTRANLIST/DTEND").map(leadingDay);
    // The balance is often that of the day of the download, and then says nothing about these lines.
    const isAtEnd = leadingDay(textAt(statement, "LEDGERBAL/DTASOF")) === days[1];
    const balance = textAt(statement, "LEDGERBAL/BALAMT");
    const closingMinor = balance && isAtEnd ? plainMinor(balance, currency, "The balance") : null;
    addStatement(file, lines, { account, currency, openingMinor: null, closingMinor, days });
  }
  return file;
}
