import type { Interval } from "../../core/shapes/enums.ts";
import { DAY, type Instant } from "../../platform/time.ts";

interface Schedule {
  anchorAt: Instant;
  interval: Interval;
  intervalCount?: number;
  timeZone: string;
}

const zoneNames = new Map<string, string>();

/** A stored membership may name its zone by an abbreviation, which only `Intl` knows. */
function onCalendar(at: Instant, timeZone: string): Temporal.ZonedDateTime {
  const name = zoneNames.getOrInsertComputed(
    timeZone,
    () => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone,
  );
  return Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(name);
}

/** Moves by the wall clock of a time zone. A day that a month lacks becomes its last. */
export function addTo(at: Instant, count: number, unit: Interval | "day", timeZone: string): Instant {
  return onCalendar(at, timeZone).add({ [`${unit}s`]: count }).epochMilliseconds;
}

/** The date on a zone's calendar, as YYYY-MM-DD. */
export function dayOf(at: Instant, timeZone: string): string {
  return onCalendar(at, timeZone).toPlainDate().toString();
}

export interface Span {
  /** Counts from 0, the period that starts at the anchor. */
  index: number;
  startsAt: Instant;
  endsAt: Instant;
}

const AVERAGE_MS: Record<Interval, number> = { week: 7 * DAY, month: 30.436875 * DAY, year: 365.2425 * DAY };

/**
 * The period that `at` falls in, but none before `indexMin`. Each date is counted from the anchor and never from the
 * date before it, or one short month would move all the rest.
 */
export function periodAt(schedule: Schedule, at: Instant, indexMin = 0): Span {
  const { anchorAt, interval, intervalCount = 1, timeZone } = schedule;
  const startOf = (index: number): Instant => addTo(anchorAt, index * intervalCount, interval, timeZone);
  // The estimate is never more than one too high.
  let index = Math.max(Math.floor((at - anchorAt) / AVERAGE_MS[interval] / intervalCount) - 1, indexMin);
  while (startOf(index + 1) <= at) index++;
  return { index, startsAt: startOf(index), endsAt: startOf(index + 1) };
}
