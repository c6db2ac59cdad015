import { InvalidArgumentError } from "commander";
import { z } from "zod";
import { DAY } from "../platform/time.ts";

const YEAR_FIRST =
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:[T ](?<clock>\d\d:\d\d)(?<seconds>:\d\d(?:\.\d+)?)? ?(?<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

const REMEDY = "Write a date such as 2027-01-31, or a time such as 2027-01-31T14:00Z or 2027-01-31T16:00+02:00.";

function refuse(why: string): never {
  throw new InvalidArgumentError(`${why} ${REMEDY}`);
}

function read(text: string): { at: number; isWholeDay: boolean } {
  const { year, month, day, clock, seconds = ":00", zone } = YEAR_FIRST.exec(text.trim())?.groups ?? {};
  if (!year || !month || !day) {
    const isYearLast = /^\s*\d\d?[-/.]\d\d?[-/.]\d{2,4}\b/.test(text);
    refuse(isYearLast ? "It is ambiguous: countries differ on whether day or month comes first." : "It is not a date.");
  }
  if (clock && !zone) refuse("It is ambiguous: it names no time zone.");
  const offset = zone && /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const iso = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}T${clock ?? "00:00"}${seconds}${offset}`;
  if (!z.iso.datetime({ offset: true }).safeParse(iso).success) refuse("The calendar has no such day or time.");
  return { at: Date.parse(iso), isWholeDay: !clock };
}

/** A plain date is the start of that day, in UTC. */
export function parseFrom(text: string): Date {
  return new Date(read(text).at);
}

/** Gives the first instant that is left out, so a plain date includes its whole day. */
export function parseTo(text: string): Date {
  const { at, isWholeDay } = read(text);
  return new Date(isWholeDay ? at + DAY : at);
}

/** Gives ISO 8601. A plain date stays a date, for a command that knows which zone its day is in. */
export function parseDateOrTime(text: string): string {
  const { at, isWholeDay } = read(text);
  return new Date(at).toISOString().slice(0, isWholeDay ? 10 : undefined);
}
