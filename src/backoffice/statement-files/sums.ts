import { messageOf } from "../../platform/errors.ts";
import { AMOUNT_MINOR_MAX, parseAmount } from "../../platform/money/amounts.ts";
import { currencyDigits, isCurrency } from "../../platform/money/currencies.ts";
import { type Layout, question, quoted, unreadable } from "./statement-file.ts";

/** A sum as a bank wrote it, before we know what its marks mean. */
export interface WrittenSum {
  /** Digits, points and commas. */
  figure: string;
  sign: "minus" | "plus" | "debit" | "credit" | null;
  /** A currency's code or symbol. */
  unit: string;
}

const SUM = /^([^\d]{0,12}?)([.,]?\d[\d.,'’\s]{0,30})([^\d]{0,12})$/;
const GROUPED = /^(\d+|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d\d)+_\d{3})$/;

/** Short words that banks write for a currency, where they have no symbol. */
const UNIT = /^([A-Z]{0,2}[\p{Sc}\uFFFD]{0,3}|R|RM|RP|RS|KD|KR|KSH|FR|FT|K[Č\uFFFD]|Z[Ł\uFFFD])$/u;

/** Null where the cell is not a sum. */
export function writtenSum(cell: string): WrittenSum | null {
  const [, before = "", figure, after = ""] =
    SUM.exec(cell.replace(/^'/, "").replace(/(?<=\d)\uFFFD(?=\d)/g, " ")) ?? [];
  if (!figure) return null;
  const around = `${before} ${after}`.toUpperCase();
  const marker = /\b(CR|DR|DB)\b/;
  const unit = around.replace(marker, "").replace(/[\s()+\-−–.]/g, "");
  if (!UNIT.test(unit) && !isCurrency(unit)) return null;
  const word = marker.exec(around)?.[0];
  const minus = /[-−–]|\(.*\)/.test(around);
  const sign = word ? (word === "CR" ? "credit" : "debit") : minus ? "minus" : around.includes("+") ? "plus" : null;
  return { figure: figure.replace(/['’\s]/g, ""), sign, unit };
}

const SYMBOLS: Record<string, string> = { "£": "GBP", "€": "EUR", "₹": "INR", "₦": "NGN" };

const SIGNS = new Map<string, string>();
const signOf = (currency: string): string =>
  (0).toLocaleString("en", { style: "currency", currency, currencyDisplay: "narrowSymbol" });

/** A code is the file's own word. `$` and even `£` serve several currencies, so a symbol only rules out those that it doesn't serve. */
export function currencyIn({ unit }: WrittenSum, given: string | undefined): string | undefined {
  if (isCurrency(unit)) return unit;
  const symbol = /[$£€₹₦]/.exec(unit)?.[0];
  if (symbol && given && isCurrency(given) && !SIGNS.getOrInsertComputed(given, signOf).includes(symbol))
    throw unreadable(`Its sums are in ${unit}, which is not ${given}. Check the bank and its currency.`);
  return given ?? SYMBOLS[unit];
}

type Mark = NonNullable<Layout["decimalMark"]>;

const other = (mark: string): Mark => (mark === "." ? "," : ".");

/** The decimal mark that one figure proves. Null where it has no mark, or one before three digits. */
function provenMark(figure: string): Mark | null {
  const marks = figure.match(/[.,]/g) ?? [];
  const last = marks.at(-1) as Mark | undefined;
  if (!last) return null;
  if (marks.length > 1) return marks[0] === last ? other(last) : last;
  return /^[1-9]\d{0,2}[.,]\d{3}$/.test(figure) ? null : last;
}

/** The decimal mark of one file, from all its figures. */
export function decimalMarkOf(figures: string[], currency: string, { decimalMark }: Layout): Mark {
  const { ".": points = [], ",": commas = [] } = Object.groupBy(figures, (figure) => provenMark(figure) ?? "none");
  // A figure that disagrees with the rest is refused when its line is read.
  if (points.length + commas.length > 0) return points.length >= commas.length ? "." : ",";
  const doubtful = figures.filter((figure) => /[.,]/.test(figure));
  const [example] = doubtful;
  if (!example || decimalMark) return decimalMark ?? ".";
  const mark = example.includes(".") ? "." : ",";
  const digits = currencyDigits(currency);
  if (digits === 3 && mark === "." && doubtful.length === figures.length) return mark;
  if (digits < 3 && doubtful.some((figure) => /[^0]/.test(figure.slice(digits - 3)))) return other(mark);
  throw question(
    "decimalMark",
    `In ${quoted(example)}, the mark could be for thousands or for decimals. Say which is the decimal mark.`,
  );
}

/** Reads a figure exactly, with no sign. `where` begins the error's sentence. */
export function figureMinor(figure: string, mark: Mark, currency: string, where: string): number {
  const [grouped = "", fraction, more] = figure.split(mark);
  const whole = grouped.replaceAll(other(mark), "_") || "0";
  if (more !== undefined || !GROUPED.test(whole) || !/^\d*$/.test(fraction ?? ""))
    throw unreadable(`${where}: ${quoted(figure)} is not a sum with "${mark}" as its decimal mark.`);
  try {
    const minor = parseAmount(`${whole.replaceAll("_", "")}.${fraction || "0"}`, currency);
    if (minor > AMOUNT_MINOR_MAX * 1000) throw new RangeError(`${figure} is too large`);
    return minor;
  } catch (error) {
    throw unreadable(`${where}: ${messageOf(error)}. Check the currency.`);
  }
}

/** For formats whose sums have a sign at most, and a decimal mark of either kind. */
export function plainMinor(text: string | undefined, currency: string, where: string): number {
  const [, sign, figure] = /^([+-]?)\s*([\d.,]*\d[.,]?)$/.exec(text?.trim() ?? "") ?? [];
  if (!figure) throw unreadable(`${where}: ${text ? `${quoted(text)} is not a sum` : "the sum is missing"}.`);
  const mark = figure.lastIndexOf(",") > figure.lastIndexOf(".") ? "," : ".";
  return signed(figureMinor(figure, mark, currency, where), sign === "-");
}

export function signed(amountMinor: number, isOut: boolean): number {
  return isOut ? 0 - amountMinor : amountMinor;
}
