import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { DAY } from "../../platform/time.ts";
import { testClock } from "./clock.ts";

test("a frozen clock moves only by advance, and wakes due sleepers in order", async () => {
  const clock = testClock({ start: 1000, frozen: true });
  const woken: number[] = [];
  for (const ms of [30, 20, 1]) clock.sleep(ms).then(() => woken.push(ms));
  await testClock().sleep(5);
  expect([clock.now(), clock.nextWakeAt(), woken]).toEqual([1000, 1001, []]);
  clock.advance(20);
  await setImmediate();
  expect([clock.now(), clock.nextWakeAt(), woken]).toEqual([1020, 1030, [1, 20]]);
});

test("a running clock adds real time to what was advanced", async () => {
  const clock = testClock({ start: 0 });
  const sleeping = clock.sleep(90 * DAY + 5);
  clock.advance(90 * DAY);
  await sleeping;
  expect(clock.now()).toBeGreaterThanOrEqual(90 * DAY + 5);
  expect(clock.nextWakeAt()).toBeNull();
});

test("an aborted or empty sleep ends without an advance", async () => {
  const clock = testClock({ frozen: true });
  const controller = new AbortController();
  const sleeping = clock.sleep(DAY, controller.signal);
  controller.abort();
  await Promise.all([sleeping, clock.sleep(DAY, controller.signal), clock.sleep(0)]);
  expect(clock.nextWakeAt()).toBeNull();
});

test.each([-1, Number.NaN, Infinity])("refuses to advance by %d", (ms) => {
  expect(() => testClock().advance(ms)).toThrow("Pass 0 or more");
});
