import { describe, test } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { stitch } from "./index.ts";
import { type Quirks, stitchSimulator } from "./simulator/index.ts";

const CLIENTS: [string, Partial<Quirks>][] = [
  ["is paid by bank", { payer: "bank", numericQuantities: true, linksRefundEvents: false, pageSizeMax: 20 }],
  ["has no intermediary account", { payer: "bank", intermediaryAccount: false, honoursKeys: true }],
];

describe.each(CLIENTS)("conformance, for a client that %s", (_name, quirks) => {
  const checks = conformanceChecks({
    adapter: stitch,
    simulator: (options) => stitchSimulator({ ...options, quirks }),
  });
  for (const { name, run } of checks) test(name, run);
});
