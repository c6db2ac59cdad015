import type { CaseKind } from "../../../core/rules/case-kinds.ts";
import type { AccountHealth } from "../../../core/shapes/accounts.ts";
import type { Case } from "../../../core/shapes/orders.ts";
import { PAGE_SIZE_MAX } from "../../../platform/database/pages.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { grouped, when, words } from "../format.ts";
import { badge, card, code, empty, link, note, small, split, table, tableCard } from "../parts.ts";
import type { Content, Show, Visit } from "../visit.ts";
import { caseRows } from "./cases.ts";
import { orderColumns } from "./orders.ts";
import { takingsCard } from "./takings.ts";

const CASES_SHOWN_MAX = 4;
const ORDERS_SHOWN_MAX = 5;

const OUTAGES: CaseKind[] = ["notices_failing", "provider_failing"];

const ACCOUNT_CASES: CaseKind[] = [
  "provider_failing",
  "checkouts_refused",
  "credentials_refused",
  "signatures_failing",
  "webhooks_missing",
  "reconciliation_failing",
];

function accountsCard(visit: Visit, accounts: AccountHealth[], cases: Case[]): Content {
  const health = ({ name, unattendedSince }: AccountHealth): Content => {
    if (unattendedSince) return badge("No worker is running", "bad");
    const trouble = cases.find(({ account, kind }) => account === name && ACCOUNT_CASES.includes(kind));
    return trouble
      ? link(visit, `/cases/${trouble.id}`, badge(words(trouble.kind), "bad"))
      : badge("No alarms", "good");
  };
  const refused = ({ refused: reasons }: AccountHealth): Content => [
    grouped(sumOf(Object.values(reasons), (count) => count)),
    small(Object.keys(reasons).map(words).join(", ")),
  ];
  if (accounts.length === 0) return card("Accounts", empty("No accounts", "Add a provider's account to the config."));
  return card(
    "Accounts",
    table("Accounts", accounts, [
      [
        "Account",
        ({ name, mode, webhookUrl, lastWebhookAt }) => [
          link(visit, `/events?account=${name}`, name),
          mode !== visit.engine.accounts.defaultMode && [" ", badge(words(mode))],
          // The webhook address is shown until the provider has sent a webhook to it.
          !lastWebhookAt && small(code(webhookUrl)),
        ],
      ],
      ["Health", health],
      [
        "Last webhook",
        ({ lastWebhookAt, webhookUrl }) => when(visit, lastWebhookAt) ?? (webhookUrl ? "None yet" : "Sends none"),
      ],
      ["Backlog", ({ backlog }) => grouped(backlog), "end"],
      ["Refused in 7 days", refused, "end"],
      ["Reconciled to", ({ reconciledTo }) => when(visit, reconciledTo) ?? "Not yet"],
    ]),
  );
}

export const overviewScreen: Show = async (visit) => {
  const { library } = visit;
  const [takings, { data: cases }, accounts, { data: orders }] = await Promise.all([
    takingsCard(visit),
    library.cases.list({ status: "open", limit: PAGE_SIZE_MAX }),
    library.accounts.list(),
    library.orders.list({ limit: ORDERS_SHOWN_MAX }),
  ]);
  const awake = cases.filter(({ snoozedUntil }) => !(Date.parse(snoozedUntil ?? "") > visit.now));
  // An outage causes other cases, and must not sink beneath them.
  const shown = awake.toSorted((a, b) => Number(OUTAGES.includes(b.kind)) - Number(OUTAGES.includes(a.kind)));
  const idleSince = accounts.flatMap(({ unattendedSince }) => unattendedSince ?? [])[0];
  const none = idleSince
    ? empty("No case is open", "None can open while no worker runs.")
    : cases.length > 0
      ? empty("All are snoozed", link(visit, "/cases?status=snoozed", "See them"))
      : empty("Nothing needs you", "A double charge or a dispute would show here.");
  const open =
    shown.length > 0
      ? card("Open cases", caseRows(visit, shown.slice(0, CASES_SHOWN_MAX)), link(visit, "/cases", "All cases"))
      : card("Open cases", none);
  return {
    title: "Overview",
    content: [
      idleSince &&
        note(["No worker has run since ", when(visit, idleSince), ", so payments and notices are waiting."], "bad"),
      split(takings, open),
      accountsCard(visit, accounts, cases),
      tableCard("Latest orders", orders, orderColumns(visit), link(visit, "/orders", "All orders")),
    ],
  };
};
