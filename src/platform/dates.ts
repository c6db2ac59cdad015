import { z } from "zod";
import { wrongField } from "./errors.ts";
import { timeZone } from "./input.ts";
import { type Instant, isoTime } from "./time.ts";

const BOUND_HINT = "must be a date such as 2027-01-31, or a time with an offset such as 2027-01-31T12:00:00Z";

/** One end of an interval. */
export const bound = z.union([z.iso.date(BOUND_HINT), z.iso.datetime({ offset: true, error: BOUND_HINT }), z.date()], {
  error: BOUND_HINT,
});

/** Nothing is recorded outside these years, and ISO 8601 has no plain way to write the far ones. */
export const YEARS = { from: Date.UTC(1900, 0), to: Date.UTC(9999, 0) };

/** A date counts from its midnight in the zone, `days` later. */
export function instantOf(value: string | Date, zone: string, days: number): Instant {
  return typeof value === "string" && !value.includes("T")
    ? Temporal.PlainDate.from(value).add({ days }).toZonedDateTime(zone).epochMilliseconds
    : new Date(value).getTime();
}

/** The dates by which a list is filtered. */
export const datesQuery = {
  /** A date starts at its midnight in `timeZone`. */
  from: bound.optional(),
  /** A date is included whole. A time is the first instant that is left out. */
  to: bound.optional(),
  timeZone,
};

/** In ISO 8601. `to` is the first instant that is left out. */
export interface Dates {
  from: string | undefined;
  to: string | undefined;
}

export function datesOf(query: z.output<z.ZodObject<typeof datesQuery>>): Dates {
  const from = query.from === undefined ? undefined : instantOf(query.from, query.timeZone, 0);
  const to = query.to === undefined ? undefined : instantOf(query.to, query.timeZone, 1);
  if ((from ?? -Infinity) >= (to ?? Infinity)) throw wrongField("from", "must be before `to`");
  const text = (at?: Instant): string | undefined =>
    at === undefined ? undefined : isoTime(Math.min(Math.max(at, YEARS.from), YEARS.to));
  return { from: text(from), to: text(to) };
}
