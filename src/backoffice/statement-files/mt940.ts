import { isoDay } from "./dates.ts";
import {
  addStatement,
  currencyOf,
  emptyFile,
  type FileLine,
  type Layout,
  oneLine,
  quoted,
  type StatementFile,
  unreadable,
} from "./statement-file.ts";
import { plainMinor, signed } from "./sums.ts";

interface Field {
  tag: string;
  rows: string[];
  where: string;
}

// Only the format's own tags count, since wrapped text can begin with a time such as ":15:".
const TAG = /^(?:\{.*\{4:|[\p{Cc}\s]*):(20|21|25P?|28C?|60[FM]|61|62[FM]|64|65|86|NS|13D?|34F|90[CD]):/u;

/** The statements of a file, each as its fields. */
function statementsOf(text: string): Field[][] {
  const statements: Field[][] = [];
  let field: Field | undefined;
  for (const [index, row] of text.split(/\r\n|\r|\n|@@/).entries()) {
    const [start, tag] = TAG.exec(row.slice(0, 400)) ?? [];
    if (start && tag) {
      const last = statements.at(-1);
      const isNext = tag === "20" || (tag.startsWith("60") && last?.some((each) => each.tag.startsWith("62")));
      field = { tag, rows: [row.slice(start.length)], where: `Line ${index + 1}` };
      if (!last || isNext) statements.push([field]);
      else last.push(field);
    } else if (/^-(\}.*|XXX)?[\p{Cc}\s]*$/u.test(row)) field = undefined;
    else field?.rows.push(row);
  }
  return statements;
}

const BALANCE = /^([CD])(\d\d)(\d\d)(\d\d)([A-Z]{3})?([\d,.]+)/;

function balanceOf(
  field: Field | undefined,
  layout: Layout,
): { day: string | null; minor: number; currency: string } | null {
  if (!field) return null;
  const [, side, year, month, day, named, figure] = BALANCE.exec(field.rows[0]?.trim() ?? "") ?? [];
  if (!side) throw unreadable(`${field.where}: ${quoted(field.rows[0] ?? "")} is not an MT940 balance.`);
  const currency = currencyOf(named, layout);
  const minor = signed(plainMinor(figure, currency, field.where), side === "D");
  return { day: isoDay(Number(year), Number(month), Number(day)), minor, currency };
}

export function readMt940(text: string, layout: Layout): StatementFile {
  const file = emptyFile("mt940");
  let account: string | null = null;
  for (const fields of statementsOf(text)) {
    const tagged = (start: string): Field | undefined => fields.find(({ tag }) => tag.startsWith(start));
    account = tagged("25")?.rows[0]?.trim() || account;
    if (tagged("34F"))
      throw unreadable("This is an MT942 report of lines that are not final. Export the MT940 statement.");
    const [opening, closing] = [balanceOf(tagged("60"), layout), balanceOf(tagged("62"), layout)];
    if (!opening && !tagged("61")) continue;
    if (!closing)
      throw unreadable(
        `${fields[0]?.where}: this statement has no closing balance, so the file may be cut short. Download it again.`,
      );
    const { currency } = opening ?? closing;
    const lines: FileLine[] = [];
    for (const [index, field] of fields.entries()) {
      const next = fields[index + 1];
      if (field.tag !== "61") continue;
      const more = next?.tag === "86" || next?.tag === "NS" ? next.rows : [];
      lines.push({ ...movementOf(field, currency, more), currency, account });
    }
    const openingMinor = opening?.minor ?? null;
    addStatement(file, lines, { account, currency, openingMinor, closingMinor: closing.minor, days: [closing.day] });
  }
  return file;
}

/** The value date, the booking date without its year, the direction, a funds code, the sum, a type and the references. */
const MOVEMENT = /^(\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)| {4})?(R?[CD])[A-Z]?(\d[\d,.]*)(?:[A-Z].{3})?(.*)$/;

function movementOf(
  { rows: [row = "", ...extra], where }: Field,
  currency: string,
  more: string[],
): Omit<FileLine, "currency" | "account"> {
  const match = MOVEMENT.exec(row.trim());
  if (!match) throw unreadable(`${where}: ${quoted(row)} is not an MT940 line.`);
  const [year = 0, month = 0, day = 0, bookedMonth = 0, bookedDay = 0] = match
    .slice(1, 6)
    .map((part) => Number(part ?? 0));
  const [direction, figure, references = ""] = match.slice(6);
  // Some banks count interest by months of thirty days, and write 30 February.
  const dayOf = (inYear: number, inMonth: number, on: number): string | null =>
    isoDay(inYear, inMonth, on) ??
    (inMonth === 2 && on <= 30 && on > 28 ? (isoDay(inYear, 2, 29) ?? isoDay(inYear, 2, 28)) : null);
  const valueOn = dayOf(year, month, day);
  // The two dates can lie on either side of a New Year.
  const bookedYear = (year + 100 + Math.round((month - bookedMonth) / 12)) % 100;
  const bookedOn = bookedMonth ? dayOf(bookedYear, bookedMonth, bookedDay) : valueOn;
  if (!bookedOn) throw unreadable(`${where}: ${quoted(row)} has a date that doesn't exist.`);
  const [ours, banks] = references.split("//").map((each) => (each.trim() === "NONREF" ? "" : each.trim()));
  return {
    bookedOn,
    valueOn,
    // RC takes a credit back, so it is money out.
    amountMinor: signed(plainMinor(figure, currency, where), direction === "D" || direction === "RC"),
    text: oneLine([narrativeOf(more), ours, ...extra]),
    bankReference: banks || null,
  };
}

/** Rows are cut at a fixed width, in the middle of a word if need be. So are the numbered parts that some banks use. */
function narrativeOf(rows: string[]): string {
  const separator = /^\d{3}([?>~<])\d\d/.exec(rows[0] ?? "")?.[1];
  if (!separator) return rows.map((row) => (row.length >= 61 ? row : `${row} `)).join("");
  const [, ...parts] = rows.join("").split(separator);
  return parts.map((part) => (part.length >= 29 ? part.slice(2) : `${part.slice(2)} `)).join("");
}
