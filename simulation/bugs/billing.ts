import type { Bug } from "./list.ts";

export const BILLING_BUGS: Bug[] = [
  {
    name: "a change of plan gives nothing for the unused time",
    patches: [["src/billing/memberships/rules/proration.ts", "const lines = unusedMinor > 0", "const lines = false"]],
    caughtAs: ["proration differs"],
    flows: "plan-changes",
    seed: 8,
  },
  {
    name: "tax is taken from a price as if it did not include it",
    patches: [["src/billing/invoices/tax.ts", "rate, MILLION + rate)", "rate, MILLION)"]],
    caughtAs: ["tax differs"],
    flows: "invoices",
    seed: 8,
  },
  {
    name: "each credit note rounds its tax by itself",
    patches: [
      [
        "src/billing/invoices/tax.ts",
        "taxIn(beforeMinor + totalMinor, taxPercent) - taxIn(beforeMinor, taxPercent)",
        "taxIn(totalMinor, taxPercent)",
      ],
    ],
    caughtAs: ["tax differs"],
    flows: "invoices",
    seed: 8,
  },
  {
    name: "invoice numbers leave gaps",
    patches: [["src/billing/invoices/series.ts", "String(place)", "String(place + Math.floor(place / 5))"]],
    caughtAs: ["misnumbered"],
    flows: "invoices",
    seed: 8,
  },
  {
    name: "an amendment leaves the order's sum as it was",
    patches: [
      [
        "src/core/rules/amendments.ts",
        "{ amountMinor, description, lines, amendments:",
        "{ description, lines, amendments:",
      ],
    ],
    caughtAs: ["shipped uncovered"],
    flows: "amendments",
    seed: 8,
  },
];
