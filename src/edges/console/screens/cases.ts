import { html } from "hono/html";
import type { Remedy } from "../../../core/rules/case-kinds.ts";
import type { Case } from "../../../core/shapes/orders.ts";
import { isCurrency } from "../../../platform/money/currencies.ts";
import { offer, offerNow } from "../actions/action.ts";
import { REMEDY_WORDS } from "../actions/remedy.ts";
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
  small,
  split,
  status,
  tabs,
  userText,
} from "../parts.ts";
import { type Content, filtersOf, type Markup, type Show, type Visit } from "../visit.ts";
import { historyCard } from "./timeline.ts";

function remedyButtons(visit: Visit, { id, remedies }: Case): Content {
  const buttons = remedies.map((remedy, index) => {
    const { label, needs } = REMEDY_WORDS[remedy];
    const look = { first: index === 0 && remedy !== "dismiss", query: { remedy } };
    return (needs.includes("now") ? offerNow : offer)(visit, "remedy", id, label, look);
  });
  return buttons.some(Boolean) && html`<div class="buttons">${buttons}</div>`;
}

const caseLink = (visit: Visit, { id, kind }: Case): Markup => link(visit, `/cases/${id}`, words(kind));

/** Open cases, each with its remedies, for the top of the page that they are about. */
export function caseAlarms(visit: Visit, cases: Case[]): Content {
  return cases.map(
    (each) => html`<section class="card alarm pad"><div><h2>${caseLink(visit, each)}</h2><p>${each.summary}</p></div>
${remedyButtons(visit, each)}</section>`,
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

export const casesScreen: Show = async (visit) => {
  const wanted = visit.query.status === "resolved" ? "resolved" : "open";
  const page = await visit.library.cases.list({ ...filtersOf<object>(visit), status: wanted });
  const columns: Column<Case>[] = [
    ["Case", (each) => [caseLink(visit, each), small(userText(each.summary))]],
    ["Order", ({ orderId }) => orderId && html`<span class="sum">${orderLink(visit, orderId)}</span>`],
    ["Opened", ({ openedAt }) => when(visit, openedAt)],
    ["", (each) => remedyButtons(visit, { ...each, remedies: each.remedies.slice(0, 1) }), "end"],
  ];
  const choices: [string, string][] = [
    ["", "Open"],
    ["resolved", "Resolved"],
  ];
  return {
    title: "Cases",
    lead: "What needs a person. A case closes by itself when its cause is gone.",
    content: listing(visit, page, {
      noun: `${wanted} cases`,
      columns,
      whenNone: "Nothing needs you. A double charge, a dispute or a failing webhook would show here.",
      filters: tabs(visit, "status", choices),
    }),
  };
};

function evidenceOf(visit: Visit, { evidence }: Case): Fact[] {
  const { currency } = evidence;
  return Object.entries(evidence).map(([name, value]) => {
    if (name.endsWith("Minor") && Number.isSafeInteger(value) && isCurrency(String(currency)))
      return [words(name.replace(/Minor$/, "")), money(Number(value), String(currency))];
    if (name === "overcharged")
      return [
        "Overcharged",
        String(value)
          .split("\n")
          .map((line) => small(code(line))),
      ];
    if (name === "payoutId")
      return ["Payout", link(visit, `/payouts/${encodeURIComponent(String(value))}`, code(String(value)))];
    if (name === "eventId")
      return ["Event", link(visit, `/events/${encodeURIComponent(String(value))}`, `Event ${value}`)];
    return [
      words(name).replace(/ minor$/, ", in minor units"),
      value !== null && name !== "currency" && code(String(value)),
    ];
  });
}

function actionText({ actor, action, note }: Case["actions"][number]): Content {
  if (actor === null) return `The case ${action}. ${note ?? ""}`;
  return [
    userText(actor),
    ` chose "${REMEDY_WORDS[action as Remedy]?.label ?? action}"`,
    note ? [": ", userText(note)] : ".",
  ];
}

export const caseScreen: Show = async (visit) => {
  const found = await visit.library.cases.get(visit.id);
  const { orderId, paymentId } = found;
  const remedies = found.remedies.map((remedy): Fact => [REMEDY_WORDS[remedy].label, REMEDY_WORDS[remedy].effect]);
  const main = [
    remedies.length > 0 && card("What you can do", facts(remedies)),
    historyCard(
      visit,
      "History",
      found.actions.map((action) => ({ at: action.at, text: actionText(action) })),
    ),
  ];
  const details = facts([
    ["Order", orderLink(visit, orderId)],
    ["Payment", paymentId && link(visit, `/payments/${paymentId}`, code(paymentId))],
    ["Account", found.account],
    ...evidenceOf(visit, found),
    ["Case id", code(found.id)],
  ]);
  return {
    title: words(found.kind),
    heading: [words(found.kind), status(found.status)],
    lead: found.summary,
    section: "/cases",
    buttons: remedyButtons(visit, found),
    content: split(main, card("Evidence", details)),
  };
};
