import { expect, test } from "vitest";
import { seededRandom } from "./random.ts";

test("a seed replays its digits, and another seed gives others", () => {
  const draw = (seed: number) => [0, 1, 13, 32, 32].map(seededRandom(seed));
  expect(draw(1)).toEqual(draw(1));
  expect(new Set([...draw(1).slice(2), ...draw(2).slice(2)]).size).toBe(6);
  expect(draw(1).join()).toMatch(/^,[0-9a-f],[0-9a-f]{13}(,[0-9a-f]{32}){2}$/);
});

test("refuses a seed that is not a whole number", () => {
  expect(() => seededRandom(Number.NaN)).toThrow("Pass a whole number");
});
