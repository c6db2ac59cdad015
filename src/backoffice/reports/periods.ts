import { z } from "zod";
import { invalidFields } from "../../platform/errors.ts";
import { timeZone } from "../../platform/input.ts";
import type { Instant } from "../../platform/time.ts";

const BOUND_HINT = "must be a date such as 2027-01-31, or a time with an offset such as 2027-01-31T12:00:00Z";

const bound = z.union([z.iso.date(BOUND_HINT), z.iso.datetime({ offset: true, error: BOUND_HINT }), z.date()], {
  error: BOUND_HINT,
});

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

const YEARS = { from: Date.UTC(1900, 0), to: Date.UTC(9999, 0) };

function refuse(field: string, message: string): never {
  throw invalidFields("invalid_request", [{ field, message }]);
}

export function intervalOf({ timeZone, ...bounds }: IntervalQuery): Interval {
  const read = (value: string | Date, days: number): Instant =>
    typeof value === "string" && !value.includes("T")
      ? Temporal.PlainDate.from(value).add({ days }).toZonedDateTime(timeZone).epochMilliseconds
      : new Date(value).getTime();
  const [from, to] = [read(bounds.from, 0), read(bounds.to, 1)];
  if (from >= to) refuse("from", "must be before `to`");
  // Nothing is recorded outside these years, and ISO 8601 has no plain way to write the far ones.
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
