import { html } from "hono/html";
import { BULK_REMEDIES } from "../../../backoffice/cases/resolve-all.ts";
import { CASE_REMEDIES, type Remedy } from "../../../core/rules/case-kinds.ts";
import type { Case, ListedCase } from "../../../core/shapes/orders.ts";
import { isCurrency } from "../../../platform/money/currencies.ts";
import { offer, offerNow } from "../actions/action.ts";
import { caseFilters } from "../actions/cases.ts";
import { REMEDY_WORDS } from "../actions/remedy.ts";
import { accountField, DATE_FIELDS, filterForm } from "../filters.ts";
import { money, when, words } from "../format.ts";
import {
  type Column,
  card,
  code,
  type Fact,
  facts,
  link,
  listing,
  orderLink,
  ownerCell,
  small,
  split,
  status,
  tableCard,
  tabs,
  userText,
} from "../parts.ts";
import { type Content, filtersOf, type Markup, type Show, type Visit, withQuery } from "../visit.ts";
import { historyCard } from "./timeline.ts";

/** Those of its remedies that can be done as things stand. `most` limits them, for a list. */
async function remedyButtons(visit: Visit, found: Case, most = Infinity): Promise<Content> {
  const { library, operator } = visit;
  if (operator.role !== "act" || found.status !== "open") return null;
  const previews = await library.cases.preview(found.id);
  const buttons = previews.flatMap(({ remedy, obstacle, amountMinor }, index) => {
    const { label, needs } = REMEDY_WORDS[remedy];
    const first = index === 0 && remedy !== "dismiss";
    if (!obstacle)
      return (needs.includes("now") ? offerNow : offer)(visit, "remedy", found.id, label, { first, query: { remedy } });
    // Money that no provider can send back is paid by hand, and recorded on its payment.
    const isByHand = remedy === "refund" && amountMinor && found.paymentId && obstacle.includes("byHand");
    return isByHand ? offer(visit, "refund", found.paymentId ?? "", "Record a refund", { first }) : [];
  });
  return buttons.length > 0 && html`<div class="buttons">${buttons.slice(0, most)}</div>`;
}

const caseLink = (visit: Visit, { id, kind }: Case): Markup => link(visit, `/cases/${id}`, words(kind));

/** Open cases, each with its remedies, for the top of the page that they are about. */
export function caseAlarms(visit: Visit, cases: Case[]): Promise<Markup[]> {
  return Array.fromAsync(
    cases,
    async (
      each,
    ) => html`<section class="card alarm pad"><div><h2>${caseLink(visit, each)}</h2><p>${each.summary}</p></div>
${await remedyButtons(visit, each)}</section>`,
  );
}

export function caseRows(visit: Visit, cases: Case[]): Markup {
  return html`<ul class="rows">${cases.map(
    (
      each,
    ) => html`<li><div class="line"><strong>${caseLink(visit, each)}</strong>${small(when(visit, each.openedAt))}</div>
<p class="soft">${each.summary}</p></li>`,
  )}</ul>`;
}

const STANDINGS: [string, string][] = [
  ["", "Open"],
  ["snoozed", "Snoozed"],
  ["resolved", "Resolved"],
];

const KINDS = Object.keys(CASE_REMEDIES).sort();

/** One remedy means different things for different kinds, so these come only with a kind. */
async function bulkButtons(visit: Visit, cases: Case[]): Promise<Content> {
  const { cursor: _, done: __, ...filters } = visit.query;
  const previews = (await Promise.all(cases.map(({ id }) => visit.library.cases.preview(id)))).flat();
  return BULK_REMEDIES.filter((remedy) => previews.some((each) => each.remedy === remedy && !each.obstacle)).map(
    (remedy) =>
      offer(visit, "remedy-all", "", `${REMEDY_WORDS[remedy].label}: all that match`, {
        query: { ...filters, remedy },
      }),
  );
}

export const casesScreen: Show = async (visit) => {
  const { library, query, operator } = visit;
  const wanted = query.status === "resolved" ? "resolved" : "open";
  const page = await library.cases.list({ ...filtersOf<object>(visit), ...caseFilters(visit), status: wanted });
  const buttons = new Map(
    await Promise.all(page.data.map(async (each) => [each, await remedyButtons(visit, each, 1)] as const)),
  );
  const ofKind = ({ kind }: Case): Content =>
    wanted === "open" &&
    !query.kind &&
    page.data.filter((each) => each.kind === kind).length > 1 &&
    small(link(visit, withQuery("/cases", { ...query, done: undefined, cursor: undefined, kind }), "All like this"));
  const columns: Column<ListedCase>[] = [
    ["Case", (each) => [caseLink(visit, each), small(userText(each.summary)), ofKind(each)]],
    ["Order", ({ owner }) => ownerCell(visit, owner)],
    ["Assigned to", ({ assignee }) => userText(assignee)],
    ["Opened", ({ openedAt }) => when(visit, openedAt)],
    ["", (each) => buttons.get(each), "end"],
  ];
  return {
    title: "Cases",
    lead: "What needs a person. A case closes by itself when its cause is gone.",
    buttons: [
      query.kind && wanted === "open" && page.data.length > 1 && (await bulkButtons(visit, page.data)),
      !query.assignee && html`<a class="button" href="${visit.href("/cases", { assignee: operator.name })}">Mine</a>`,
    ],
    content: listing(visit, page, {
      noun: `${query.status === "snoozed" ? "snoozed" : wanted} cases`,
      columns,
      whenNone: "Nothing needs you. A double charge, a dispute or a failing webhook would show here.",
      filters: tabs(visit, "status", STANDINGS),
      form: filterForm(visit, [
        {
          name: "kind",
          label: "Kind",
          choices: [["", "Any"], ...KINDS.map((kind): [string, string] => [kind, words(kind)])],
        },
        { name: "assignee", label: "Assigned to" },
        accountField(visit),
        ...DATE_FIELDS,
      ]),
    }),
  };
};

function evidenceOf(visit: Visit, { evidence }: Case): Fact[] {
  const { overcharged: _, ...rest } = evidence;
  const { currency } = evidence;
  return Object.entries(rest).map(([name, value]) => {
    if (name.endsWith("Minor") && Number.isSafeInteger(value) && isCurrency(String(currency)))
      return [words(name.replace(/Minor$/, "")), money(Number(value), String(currency))];
    if (name === "membershipId")
      return ["Membership", link(visit, `/memberships/${encodeURIComponent(String(value))}`, code(String(value)))];
    if (name === "payoutId")
      return ["Payout", link(visit, `/payouts/${encodeURIComponent(String(value))}`, code(String(value)))];
    if (name === "destination")
      return [
        "Waiting",
        link(
          visit,
          withQuery("/notices", { status: "pending", destination: String(value) }),
          "The notices, with their errors",
        ),
      ];
    if (name === "eventId")
      return ["Event", link(visit, `/events/${encodeURIComponent(String(value))}`, `Event ${value}`)];
    return [
      words(name).replace(/ minor$/, ", in minor units"),
      value !== null && name !== "currency" && code(String(value)),
    ];
  });
}

/** Each line of that evidence is the provider's reference, our payment's id in brackets, and the two fees. */
function overchargedCard(visit: Visit, { evidence: { overcharged = "" } }: Case): Content {
  const rows = [...String(overcharged).matchAll(/^(.*) \((\w+)\): charged (.*), agreed (.*)$/gm)];
  return tableCard("Overcharged payments", rows, [
    ["Payment", ([, reference = "", id]) => link(visit, `/payments/${id}`, code(reference))],
    ["Charged", (row) => row[3], "end"],
    ["Agreed", (row) => row[4], "end"],
  ]);
}

function actionText(visit: Visit, { actor, action, note }: Case["actions"][number]): Content {
  if (actor === null) return `The case ${action}. ${note ?? ""}`;
  if (action === "assigned") return [userText(actor), " gave it to ", userText(note ?? "nobody"), "."];
  if (action === "snoozed")
    return [userText(actor), note ? [" snoozed it until ", when(visit, note), "."] : " brought it back."];
  return [
    userText(actor),
    ` chose "${REMEDY_WORDS[action as Remedy]?.label ?? action}"`,
    note ? [": ", userText(note)] : ".",
  ];
}

export const caseScreen: Show = async (visit) => {
  const found = await visit.library.cases.get(visit.id);
  const { orderId, paymentId } = found;
  const remedies = (await visit.library.cases.preview(found.id))
    .filter(({ obstacle }) => !obstacle)
    .map(({ remedy }): Fact => [REMEDY_WORDS[remedy].label, REMEDY_WORDS[remedy].effect]);
  const isOpen = found.status === "open";
  const main = [
    remedies.length > 0 && card("What you can do", facts(remedies)),
    overchargedCard(visit, found),
    historyCard(
      visit,
      "History",
      found.actions.map((action) => ({ at: action.at, text: actionText(visit, action) })),
    ),
  ];
  const details = facts([
    ["Order", orderLink(visit, orderId)],
    ["Payment", paymentId && link(visit, `/payments/${paymentId}`, code(paymentId))],
    ["Account", found.account],
    ["Assigned to", userText(found.assignee)],
    ["Snoozed until", isOpen && Date.parse(found.snoozedUntil ?? "") > visit.now && when(visit, found.snoozedUntil)],
    ...evidenceOf(visit, found),
    ["Case id", code(found.id)],
  ]);
  return {
    title: words(found.kind),
    heading: [words(found.kind), status(found.status)],
    lead: found.summary,
    section: "/cases",
    buttons: [
      await remedyButtons(visit, found),
      isOpen && [
        offer(visit, "assign", found.id, "Assign", { query: { from: found.assignee ?? undefined } }),
        offer(visit, "snooze", found.id, "Snooze"),
      ],
    ],
    content: split(main, card("Evidence", details)),
  };
};
