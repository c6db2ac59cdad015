import { describe, test } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { payfast } from "./index.ts";
import { payfastSimulator, type Quirks } from "./simulator/index.ts";

const quirks: Partial<Quirks> = {
  announcesUnpaid: true,
  wrapsHistory: true,
  batchColumn: true,
  emptyHistoryIs204: false,
  trimsLines: true,
  includesLastDay: false,
  newestFirst: true,
  wrapsRefundQuery: true,
  declineStatus: 200,
};

describe("conformance, on a live account that behaves the other way", () => {
  const checks = conformanceChecks({
    adapter: payfast,
    simulator: (options) => payfastSimulator({ ...options, mode: "live", quirks }),
  });
  for (const { name, run } of checks) test(name, run);
});
