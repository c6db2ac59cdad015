import type { Bug } from "./list.ts";

/** Bugs in what buyers are owed and told, and in what staff may do. */
export const PEOPLE_BUGS: Bug[] = [
  {
    name: "any later refund is taken to pay a failed one's debt",
    patches: [
      [
        "src/core/rules/debts.ts",
        "refund.amountMinor - total(named) -",
        "refund.amountMinor - total(record.refunds.slice(record.refunds.indexOf(refund) + 1)) -",
      ],
    ],
    caughtAs: ["buyer short"],
    flows: "refunds",
    seed: 16,
  },
  {
    name: "a failed refund's case sends it all again, though part was replaced",
    patches: [
      [
        "src/core/rules/remedies.ts",
        "debtOf(record, failedRefundOf(record, row)).certainMinor",
        "failedRefundOf(record, row).amountMinor",
      ],
      ["src/core/rules/debts.ts", "if (amountMinor <= owedMinor) return;", "if (owedMinor > 0) return;"],
    ],
    caughtAs: ["refunded twice"],
    flows: "refunds",
    seed: 49,
  },
  {
    name: "a refund is sent again after a dispute",
    patches: [
      [
        "src/core/rules/operations.ts",
        "(unwanted || obstacleTo(draft, operation))",
        "(unwanted || (!refund && obstacleTo(draft, operation)))",
      ],
    ],
    caughtAs: ["refunded twice"],
    flows: "disputes",
    seed: 34,
  },
  {
    name: "a remedy doesn't look at the order's other payments",
    patches: [["src/flows/operations/run.ts", "indicative || id === exceptId", "true"]],
    caughtAs: ["refunded twice"],
    flows: "paid-twice",
    seed: 17,
  },
  {
    name: "an action on a stale view goes through",
    patches: [["src/core/rules/revisions.ts", "revision === undefined || revision === revisionOf(draft)", "true"]],
    caughtAs: ["refunded twice"],
    flows: "paid-twice",
    seed: 17,
  },
  {
    name: "after a restore, a member who paid by link is charged again",
    patches: [["src/core/settlement/lost-checkouts.ts", "ours.length === 0", "true"]],
    caughtAs: ["charged twice"],
    flows: "memberships",
    troubles: "restore",
    seed: 24,
  },
  {
    name: "after a restore, a buyer who paid on a lost checkout is asked to pay",
    patches: [["src/edges/pages/index.ts", "await mayHaveLostPayment(engine, orderId)", "false"]],
    caughtAs: ["buyer misled"],
    flows: "checkout",
    troubles: "restore",
    seed: 8,
  },
  {
    name: "a buyer who may have paid is told that it failed",
    patches: [["src/core/rules/doubts.ts", "attempt.stamp < attempt.unansweredStamp", "false"]],
    caughtAs: ["buyer misled"],
    flows: "second-try",
    seed: 9,
  },
  {
    name: "the page says refunded after the refund has failed",
    patches: [
      [
        "src/edges/pages/status.ts",
        "function buyerState(visit: Visit, underReview: boolean): BuyerState {",
        'function buyerState(visit: Visit, underReview: boolean): BuyerState { if (visit.order.status === "refunded") return "refunded";',
      ],
    ],
    caughtAs: ["buyer misled"],
    flows: "refunds",
    seed: 56,
  },
  {
    name: "the page says paid after a lost chargeback",
    patches: [["src/edges/pages/status.ts", 'if (chargebacks.length > 0) return "charged_back";', ""]],
    caughtAs: ["buyer misled"],
    flows: "disputes",
    seed: 8,
  },
];
