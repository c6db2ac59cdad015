import { describe, test } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { myfatoorah } from "./index.ts";
import { myfatoorahSimulator, type Quirks } from "./simulator/index.ts";

const quirks: Partial<Quirks> = {
  method: "Apple Pay",
  paysTwice: true,
  correctsResults: true,
  passesFeesOn: true,
  keys: "none",
  notFoundStatus: 200,
  otherSpellings: true,
  refusesEmptyRefundList: true,
  wrapsLogEntries: true,
  logPageSize: 20,
  updatesMakeTransactions: true,
};

describe("conformance, on an account that behaves the other way", () => {
  const checks = conformanceChecks({
    adapter: myfatoorah,
    simulator: (options) => myfatoorahSimulator({ ...options, quirks }),
  });
  for (const { name, run } of checks) test(name, run);
});
