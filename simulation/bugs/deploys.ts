import type { Bug } from "./list.ts";

/** Bugs that only a wrong key, a wrong clock, a frozen process or another release brings out. */
export const DEPLOY_BUGS: Bug[] = [
  {
    name: "a process that thaws sends its late refund",
    patches: [["src/core/settlement/provider-calls.ts", "clock.now()), assertInTime)", "clock.now()))"]],
    caughtAs: ["refunded twice"],
    flows: "refunds",
    troubles: "freezes",
    seed: 17,
  },
  {
    name: "another merchant's key joins the account of the same name",
    patches: [
      [
        "src/backoffice/accounts/register.ts",
        "history.traces)) return",
        "history.traces) || row.name === name) return",
      ],
    ],
    caughtAs: ["wrong merchant", "payment lost"],
    flows: "refunds",
    troubles: "deploys",
    seed: 41,
  },
  {
    name: "a key that can't see the latest payment yet is taken for another merchant's",
    patches: [["src/backoffice/accounts/register.ts", "history.isRecent && adapter.mode", "false && adapter.mode"]],
    caughtAs: ["payment lost", "work left hanging"],
    flows: "checkout",
    troubles: "deploys",
    seed: 9,
  },
  {
    name: "a live shop starts with test keys",
    patches: [["src/core/engine/live.ts", "if (test) {", "if (false) {"]],
    caughtAs: ["shipped uncovered"],
    flows: "checkout",
    troubles: "deploys",
    seed: 16,
  },
  {
    name: "a process with no ship handler marks the notice delivered",
    patches: [
      ["src/flows/notices/deliver.ts", "all($4)) as elsewhere", "all($4) and false) as elsewhere"],
      ["src/flows/notices/deliver.ts", "all($4) and not missing", "all($4) and false"],
    ],
    caughtAs: ["never shipped"],
    flows: "checkout",
    troubles: "deploys",
    seed: 24,
  },
  {
    name: "a process without `confirm` skips the shop's check",
    patches: [
      [
        "src/core/records/transaction.ts",
        "followShop(draft, confirmation);",
        'followShop(draft, engine.settings.confirm ? confirmation : "automatic");',
      ],
    ],
    caughtAs: ["shipped unchecked"],
    flows: "checkout",
    troubles: "deploys",
    seed: 177,
  },
  {
    name: "each process goes by its own clock",
    patches: [
      ["src/platform/database/clock.ts", "this.#standIn ? this.#standIn.now() :", "this.#standIn ? this.#host.now() :"],
    ],
    caughtAs: ["cancelled unasked", "report differs"],
    flows: "endings",
    troubles: "clocks",
    seed: 8,
  },
  {
    name: "a hung handler keeps its transaction",
    patches: [["src/platform/database/database.ts", "within(clock, LENT_MS_MAX,", "within(clock, 1e12,"]],
    caughtAs: ["left locked"],
    flows: "checkout",
    troubles: "hangs",
    seed: 8,
  },
  {
    name: "the server lets a frozen handler's transaction stand",
    patches: [
      [
        "src/platform/database/session.ts",
        "lent: { tuned: `",
        "lent: { tuned: `begin; set local idle_in_transaction_session_timeout to default`, unused: `",
      ],
    ],
    caughtAs: ["left locked"],
    flows: "checkout",
    troubles: "freezes",
    seed: 8,
  },
];
