import { describe, test } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { DAY } from "../../../platform/time.ts";
import { razorpay } from "./index.ts";
import { type Quirks, razorpaySimulator } from "./simulator/index.ts";

const quirks: Partial<Quirks> = {
  uniqueReceipts: true,
  matchesPartOfReceipt: true,
  badKeyStatus: 400,
  inclusiveBounds: false,
  lateWindowMs: 3 * DAY,
  sendsFailures: false,
  method: "upi",
};

describe("conformance, on the other reading of Razorpay's pages", () => {
  const simulator = (options) => razorpaySimulator({ ...options, quirks });
  for (const { name, run } of conformanceChecks({ adapter: razorpay, simulator })) test(name, run);
});
