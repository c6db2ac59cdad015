import { DAY } from "../../platform/time.ts";
import { type Layout, question, quoted } from "./statement-file.ts";

/** YYYY-MM-DD, or null if the calendar has no such day. A year of two digits is from 1980 to 2079. */
export function isoDay(year: number, month: number, day: number): string | null {
  const fullYear = year < 100 ? year + (year < 80 ? 2000 : 1900) : year;
  const date = new Date(Date.UTC(fullYear, month - 1, day));
  const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return exists && fullYear >= 1900 && fullYear < 2200 ? date.toISOString().slice(0, 10) : null;
}

/** Reads a date that begins YYYYMMDD or YYYY-MM-DD. Any time after it is ignored, so the day stays the bank's. */
export function leadingDay(text: string | undefined): string | null {
  const [, year, month, day] = /^(\d{4})-?(\d\d)-?(\d\d)/.exec(text ?? "") ?? [];
  return year ? isoDay(Number(year), Number(month), Number(day)) : null;
}

const bare = (word: string): string => word.toLowerCase().replace(/[^a-z]/g, "");

let months: Map<string, number> | undefined;

function monthNamed(word: string): number | undefined {
  months ??= new Map(
    ["pt", "it", "es", "nl", "af", "fr", "de", "en-US", "en-GB"].flatMap((locale) =>
      (["long", "short"] as const).flatMap((month) => {
        const format = new Intl.DateTimeFormat(locale, { month, timeZone: "UTC" });
        return Array.from(
          { length: 12 },
          (_, index) => [bare(format.format(Date.UTC(2001, index))), index + 1] as const,
        );
      }),
    ),
  );
  return months.get(bare(word));
}

/** A day, or three numbers that may be in any order. */
type Written = string | [number, number, number];

const END = String.raw`(?:$|[\sT,])`;
const NAME = String.raw`([^\d\s./,-]{3,10})`;
const YEAR_FIRST = new RegExp(String.raw`^(\d{4})(?:[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?|(\d\d)(\d\d))${END}`);
const NUMBERS = new RegExp(String.raw`^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)${END}`);
const DAY_FIRST = new RegExp(String.raw`^(\d\d?)(?:st|nd|rd|th)?[\s./-]*${NAME}[\s./,-]*(\d{4}|\d\d)${END}`);
const MONTH_FIRST = new RegExp(String.raw`^${NAME}[\s./-]*(\d\d?)(?:st|nd|rd|th)?[\s,/-]+(\d{4}|\d\d)${END}`);

function written(cell: string): Written | null {
  if (cell.length > 45) return null;
  const text = cell.replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i, "");
  const iso = YEAR_FIRST.exec(text);
  if (iso) return isoDay(Number(iso[1]), Number(iso[2] ?? iso[4]), Number(iso[3] ?? iso[5]));
  const numbers = NUMBERS.exec(text);
  if (numbers) {
    const parts = [numbers[1], numbers[3], numbers[4]].map(Number) as [number, number, number];
    // Nobody who writes dates with points puts the month first.
    return (numbers[2] === "." && inOrder(parts, "dmy")) || parts;
  }
  const [dayFirst, monthFirst] = [DAY_FIRST.exec(text), MONTH_FIRST.exec(text)];
  const [day, name, year] = dayFirst?.slice(1) ?? [monthFirst?.[2], monthFirst?.[1], monthFirst?.[3]];
  const month = name && monthNamed(name);
  return month ? isoDay(Number(year), month, Number(day)) : null;
}

type Order = NonNullable<Layout["dateOrder"]>;

function inOrder([first, second, third]: [number, number, number], order: Order): string | null {
  if (order === "ymd") return isoDay(first, second, third);
  return order === "dmy" ? isoDay(third, second, first) : isoDay(third, first, second);
}

export function looksLikeDate(cell: string): boolean {
  return written(cell) !== null;
}

/** A spreadsheet that lost a column's format shows days since the end of 1899. */
function fromSerial(cell: string): string | null {
  if (!/^[3-6]\d{4}([.,]\d+)?$/.test(cell)) return null;
  return new Date(Date.UTC(1899, 11, 30) + Number.parseInt(cell, 10) * DAY).toISOString().slice(0, 10);
}

/**
 * Gives the reader for one file's dates, which gives null for what is no date. The order of day and month is the one
 * in which all of them exist. The file's own proof outranks a remembered answer, since banks change their exports.
 */
export function dateReader(cells: Iterable<string>, { dateOrder }: Layout): (cell: string) => string | null {
  const forms = new Map([...new Set(cells)].map((cell) => [cell, written(cell) ?? fromSerial(cell)]));
  const unordered = [...forms].filter((entry): entry is [string, [number, number, number]] => Array.isArray(entry[1]));
  const failures = (order: Order): number => unordered.filter(([, parts]) => inOrder(parts, order) === null).length;
  let order: Order = failures("mdy") < failures("dmy") ? "mdy" : "dmy";
  if (dateOrder && failures(dateOrder) <= failures(order)) order = dateOrder;
  else if (failures("mdy") === failures("dmy")) {
    const [cell] = unordered.find(([, parts]) => inOrder(parts, "dmy") !== inOrder(parts, "mdy")) ?? [];
    if (cell) throw question("dateOrder", `The date ${quoted(cell)} could have its day or its month first. Say which.`);
  }
  const days = new Map([...forms].map(([cell, form]) => [cell, Array.isArray(form) ? inOrder(form, order) : form]));
  return (cell) => days.get(cell) ?? null;
}
