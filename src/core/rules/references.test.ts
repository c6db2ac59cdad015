import { expect, test } from "vitest";
import { referenceKey } from "./references.ts";

test.each([
  ["EFT-777", "eft-777", true],
  ["EFT-777", "EFT 777", true],
  ["EFT-777", "eft777", true],
  ["EFT-777", "ＥＦＴ\u00a0７７７", true],
  ["2027/01/05", "2027-01-05", true],
  ["EFT-777", "EFT-778", false],
  ["12-3", "1-23", false],
  ["T1-1", "T11", false],
])("%s and %s are one reference: %s", (first, second, same) => {
  expect(referenceKey(first) === referenceKey(second)).toBe(same);
});
