import type { z } from "zod";
import { bound, instantOf, YEARS } from "../../platform/dates.ts";
import { invalidFields } from "../../platform/errors.ts";
import { timeZone } from "../../platform/input.ts";
import type { Instant } from "../../platform/time.ts";

export const intervalQuery = {
  /** A date starts at its midnight in `timeZone`. */
  from: bound,
  /** A date is included whole. A time is the first instant that is left out. */
  to: bound,
  timeZone,
};

export type IntervalQuery = z.output<z.ZodObject<typeof intervalQuery>>;

/** `to` is the first instant that is left out. */
export interface Interval {
  from: Instant;
  to: Instant;
}

export interface Period extends Interval {
  /** `2027-01-31` or `2027-01`. Null for a whole interval. */
  name: string | null;
}

/** Ten years of days. */
const PERIODS_MAX = 3660;

function refuse(field: string, message: string): never {
  throw invalidFields("invalid_request", [{ field, message }]);
}

export function intervalOf({ timeZone, ...bounds }: IntervalQuery): Interval {
  const [from, to] = [instantOf(bounds.from, timeZone, 0), instantOf(bounds.to, timeZone, 1)];
  if (from >= to) refuse("from", "must be before `to`");
  return { from: Math.max(from, Math.min(YEARS.from, to)), to: Math.min(to, Math.max(YEARS.to, from)) };
}

/** Cuts an interval at the zone's own midnights, so a day may have 23 or 25 hours. */
export function periodsOf(interval: Interval, timeZone: string, by?: "day" | "month"): Period[] {
  if (!by) return [{ ...interval, name: null }];
  let date = Temporal.Instant.fromEpochMilliseconds(interval.from).toZonedDateTimeISO(timeZone).toPlainDate();
  if (by === "month") date = date.with({ day: 1 });
  const periods: Period[] = [];
  for (let from = interval.from; from < interval.to; ) {
    if (periods.length === PERIODS_MAX) refuse("by", `gives over ${PERIODS_MAX} periods. Shorten the interval`);
    const name = (by === "day" ? date : date.toPlainYearMonth()).toString();
    date = date.add(by === "day" ? { days: 1 } : { months: 1 });
    const to = Math.min(date.toZonedDateTime(timeZone).epochMilliseconds, interval.to);
    if (to <= from) continue;
    periods.push({ name, from, to });
    from = to;
  }
  return periods;
}

/** Writes instants as a clock in the zone shows them, `2027-01-31 14:00:00`, which a spreadsheet reads as a time. */
export function wallClock(timeZone: string): (isoTime: string) => string {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  return (isoTime) => format.format(new Date(isoTime));
}
