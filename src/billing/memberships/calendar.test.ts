import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { INTERVALS, type Interval } from "../../core/shapes/enums.ts";
import { DAY, isoTime } from "../../platform/time.ts";
import { addTo, periodAt } from "./calendar.ts";

function starts(anchor: string, interval: Interval, timeZone: string, count: number) {
  const schedule = { anchorAt: Date.parse(anchor), interval, timeZone };
  return Array.from({ length: count }, (_, index) =>
    isoTime(periodAt(schedule, schedule.anchorAt, index + 1).startsAt).slice(0, 16),
  );
}

const ZONES = [
  "UTC",
  "America/New_York",
  "Europe/London",
  "Australia/Lord_Howe",
  "Asia/Kathmandu",
  "Pacific/Kiritimati",
];
const wallClocks = new Map(
  ZONES.map((timeZone) => [
    timeZone,
    new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" }),
  ]),
);
const schedules = fc.record({
  anchorAt: fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2040, 0) }),
  interval: fc.constantFrom(...INTERVALS),
  timeZone: fc.constantFrom(...ZONES),
});
const SEEDED = { seed: 20_270_131, numRuns: 300 };

describe("a membership's dates", () => {
  it.each([
    ["the 31st", "2027-01-31T09:00Z", "month", "UTC", ["2027-02-28T09:00", "2027-03-31T09:00", "2027-04-30T09:00"]],
    ["a leap February", "2028-01-31T09:00Z", "month", "UTC", ["2028-02-29T09:00", "2028-03-31T09:00"]],
    [
      "a leap day",
      "2028-02-29T09:00Z",
      "year",
      "UTC",
      ["2029-02-28T09:00", "2030-02-28T09:00", "2031-02-28T09:00", "2032-02-29T09:00"],
    ],
    ["the zone's own day", "2027-01-31T01:00+09:00", "month", "Asia/Tokyo", ["2027-02-27T16:00", "2027-03-30T16:00"]],
    [
      "an hour that is skipped",
      "2027-03-07T02:30-05:00",
      "week",
      "America/New_York",
      ["2027-03-14T07:30", "2027-03-21T06:30"],
    ],
    [
      "an hour that comes twice",
      "2027-10-31T01:30-04:00",
      "week",
      "America/New_York",
      ["2027-11-07T05:30", "2027-11-14T06:30"],
    ],
  ] as const)("keep to %s", (_, anchor, interval, timeZone, expected) => {
    expect(starts(anchor, interval, timeZone, expected.length)).toEqual(expected);
  });

  it("put every moment in exactly one period, with no gap before the next", async () => {
    const property = fc.property(schedules, fc.integer({ min: 0, max: 40 * 365 * DAY }), (schedule, laterMs) => {
      const at = schedule.anchorAt + laterMs;
      const period = periodAt(schedule, at);
      expect(period.startsAt <= at && at < period.endsAt).toBe(true);
      expect(periodAt(schedule, period.endsAt - 1)).toEqual(period);
      expect(periodAt(schedule, period.endsAt)).toMatchObject({
        index: period.index + 1,
        startsAt: period.endsAt,
      });
    });
    await fc.assert(property, SEEDED);
  });

  it("fall on the anchor's day and time, as a plain calendar has it", async () => {
    const property = fc.property(schedules, fc.nat(60), (schedule, index) => {
      const wallClock = (at: number) => new Date(`${wallClocks.get(schedule.timeZone)?.format(at).replace(" ", "T")}Z`);
      const expected = wallClock(schedule.anchorAt);
      const day = expected.getUTCDate();
      if (schedule.interval === "week") expected.setUTCDate(day + 7 * index);
      else {
        expected.setUTCMonth(expected.getUTCMonth() + index * (schedule.interval === "year" ? 12 : 1) + 1, 0);
        expected.setUTCDate(Math.min(day, expected.getUTCDate()));
      }
      const { startsAt } = periodAt(schedule, schedule.anchorAt, index);
      const lateMs = wallClock(startsAt).getTime() - expected.getTime();
      // Only a time that the clocks jumped over moves, and by no more than the jump.
      const jumpMs = wallClock(startsAt).getTime() - wallClock(startsAt - DAY).getTime() - DAY;
      expect([0, Math.max(jumpMs, 0)]).toContain(lateMs);
    });
    await fc.assert(property, SEEDED);
  });
});

it("a stored membership whose zone is an abbreviation keeps its dates", () => {
  const at = Date.parse("2027-02-14T20:00Z");
  expect(addTo(at, 1, "month", "PST")).toBe(Date.parse("2027-03-14T19:00Z"));
});
