import { type Money, sumOf } from "../../platform/money/amounts.ts";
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
import { plainMinor, signed } from "./sums.ts";
import { all, type Element, parseXml, textAt, texts } from "./xml.ts";

/** CAMT.053, .054 and .052, which differ only in these names. */
const STATEMENTS = ["BkToCstmrStmt/Stmt", "BkToCstmrDbtCdtNtfctn/Ntfctn", "BkToCstmrAcctRpt/Rpt"];

export function readCamt(text: string, layout: Layout): StatementFile {
  const document = parseXml(text);
  const statements = STATEMENTS.flatMap((path) => all(document, `Document/${path}`));
  if (statements.length === 0) throw unreadable("This XML is not a CAMT.053 or CAMT.054 statement.");
  const file = emptyFile("camt");
  for (const statement of statements) {
    const account = textAt(statement, "Acct/Id/IBAN", "Acct/Id/Othr/Id") ?? null;
    const entries = all(statement, "Ntry");
    const booked = entries.filter((entry) => (textAt(entry, "Sts/Cd", "Sts", "Sts/Prtry") ?? "BOOK") === "BOOK");
    file.pending += entries.length - booked.length;
    const lines = booked.flatMap((entry, index) => linesOf(entry, account, layout, `Booked entry ${index + 1}`));
    const named = textAt(statement, "Acct/Ccy", "Ntry/Amt/@_Ccy", "Bal/Amt/@_Ccy");
    if (!named && lines.length === 0) continue;
    const currency = currencyOf(named, layout);
    const balanceOf = (...codes: string[]): Element | undefined =>
      codes.flatMap((code) => all(statement, "Bal").filter((each) => textAt(each, "Tp/CdOrPrtry/Cd") === code))[0];
    const [opening, closing] = [balanceOf("OPBD", "PRCD"), balanceOf("CLBD")];
    const minorOf = (balance: Element | undefined): number | null =>
      balance ? moneyOf(balance, { currency }, "A balance").amountMinor : null;
    const days = [dayAt(closing, "Dt")];
    addStatement(file, lines, {
      account,
      currency,
      openingMinor: minorOf(opening),
      closingMinor: minorOf(closing),
      days,
    });
  }
  return file;
}

function dayAt(element: Element | undefined, name: string): string | null {
  return leadingDay(textAt(element, `${name}/Dt`, `${name}/DtTm`));
}

/** `RvslInd` only says why the money moved. The direction is always in `CdtDbtInd`. */
function moneyOf(element: Element, layout: Layout, where: string): Money {
  const currency = currencyOf(textAt(element, "Amt/@_Ccy"), layout);
  const direction = textAt(element, "CdtDbtInd");
  if (direction !== "CRDT" && direction !== "DBIT") throw unreadable(`${where} says neither credit nor debit.`);
  return { amountMinor: signed(plainMinor(textAt(element, "Amt"), currency, where), direction === "DBIT"), currency };
}

/** A batch becomes a line for each of its transfers, but only where they add up to it. */
function linesOf(entry: Element, account: string | null, layout: Layout, where: string): FileLine[] {
  const { amountMinor, currency } = moneyOf(entry, layout, where);
  const valueOn = dayAt(entry, "ValDt");
  const bookedOn = dayAt(entry, "BookgDt") ?? valueOn;
  if (!bookedOn) throw unreadable(`${where} has no date.`);
  const lineOf = (sum: number, transfers: Element[]): FileLine => ({
    bookedOn,
    valueOn,
    amountMinor: sum,
    currency,
    text: oneLine([...transfers.flatMap((each) => wordsOf(each, sum)), textAt(entry, "AddtlNtryInf")]),
    bankReference: textAt(entry, "AcctSvcrRef", "NtryRef") ?? null,
    account,
  });
  const transfers = all(entry, "NtryDtls/TxDtls");
  const parts = transfers.flatMap((transfer) => {
    const path = ["Amt", "AmtDtls/TxAmt/Amt"].find((each) => textAt(transfer, `${each}/@_Ccy`) === currency);
    if (!path || transfers.length < 2) return [];
    const isOut = (textAt(transfer, "CdtDbtInd") ?? textAt(entry, "CdtDbtInd")) === "DBIT";
    return lineOf(signed(plainMinor(textAt(transfer, path), currency, where), isOut), [transfer]);
  });
  const addsUp =
    parts.length > 0 && parts.length === transfers.length && sumOf(parts, (part) => part.amountMinor) === amountMinor;
  return addsUp ? parts : [lineOf(amountMinor, transfers)];
}

function wordsOf(transfer: Element, amountMinor: number): string[] {
  const party = `RltdPties/${amountMinor < 0 ? "Cdtr" : "Dbtr"}`;
  const remittance = ["RmtInf/Ustrd", "RmtInf/Strd/CdtrRefInf/Ref", "RmtInf/Strd/AddtlRmtInf"];
  const words = texts(transfer, `${party}/Nm`, `${party}/Pty/Nm`, ...remittance, "Refs/EndToEndId", "AddtlTxInf");
  return words.filter((word) => word !== "NOTPROVIDED");
}
