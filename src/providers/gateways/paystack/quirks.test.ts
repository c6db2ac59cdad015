import { describe, test } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { paystack } from "./index.ts";
import { paystackSimulator, type Quirks } from "./simulator/index.ts";

const quirks: Partial<Quirks> = {
  signatures: "timestamped",
  keepsRefundReferences: true,
  linksRefunds: false,
  numbersRefundEvents: false,
  notFoundStatus: 404,
  pageSizeMax: 20,
  longIds: true,
};

describe("conformance, on an account that behaves the other way", () => {
  const checks = conformanceChecks({
    adapter: paystack,
    simulator: (options) => paystackSimulator({ ...options, quirks }),
  });
  for (const { name, run } of checks) test(name, run);
});
