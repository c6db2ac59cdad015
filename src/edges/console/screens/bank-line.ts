import { html } from "hono/html";
import { withOwners } from "../../../core/records/owners.ts";
import type { StatementLine } from "../../../core/shapes/statements.ts";
import { offer } from "../actions/action.ts";
import { withoutPayoutLists } from "../actions/statements.ts";
import { field, hidden } from "../fields.ts";
import { day, money, moneyText, when } from "../format.ts";
import { type Choice, findChoices, keyOf, paymentsMadeBy, targetOf } from "../line-targets.ts";
import {
  type Column,
  card,
  code,
  empty,
  facts,
  link,
  note,
  ownerCell,
  small,
  split,
  table,
  tableCard,
  userText,
} from "../parts.ts";
import type { Content, Show, Visit } from "../visit.ts";
import { lineBadge, matchLink } from "./bank.ts";
import { actionsCard } from "./timeline.ts";

/** The suggestions and whatever a search has found, to tick one or several. */
async function choosing(visit: Visit, line: StatementLine): Promise<Content> {
  const { operator, query } = visit;
  const found = await findChoices(visit, query.find ?? "");
  const choices = new Map<string, Choice & { reason?: string }>(
    [...found, ...line.suggestions].map((each) => [keyOf(each), each]),
  );
  const rows = await Promise.all(
    choices.values().map(async ({ reason, ...choice }) => ({ ...(await targetOf(visit, choice)), reason })),
  );
  const mayAct = operator.role === "act";
  const columns: Column<(typeof rows)[number]>[] = [
    [
      "It may be",
      (row) => {
        const box = html`<input type="checkbox" name="${keyOf(row)}" aria-label="${row.name}" ${rows.length === 1 && "checked"}>`;
        return html`<div class="tick">${mayAct && box}<div>${link(visit, row.path, userText(row.name))}${small(row.reason)}</div></div>`;
      },
    ],
    ["Awaits", ({ amountMinor, currency }) => money(amountMinor, currency), "end"],
  ];
  const submit = html`<div class="pager"><button class="button first">Match what is ticked</button></div>`;
  const list = html`<form action="${visit.href("/do/match-line")}">${hidden({ id: line.id, revision: String(line.revision) })}
${table("Candidates", rows, columns)}${mayAct && submit}</form>`;
  const search = html`<form class="pad" action="${visit.href(visit.path)}">${field(
    {
      name: "find",
      label: "Find an order or a payout",
      hint: "By its reference or the buyer's email. To split the line, name several with commas between.",
    },
    query.find,
  )}<div><button class="button">Find</button></div></form>`;
  return [
    query.find && found.length === 0 && note(["Nothing was found for ", userText(query.find), "."], "warn"),
    card("What is it?", rows.length > 0 ? list : empty("No suggestion", "Nothing that we know of fits this line.")),
    mayAct && card(null, search),
  ];
}

async function buttons(visit: Visit, line: StatementLine): Promise<Content> {
  const { id, status, revision } = line;
  const isPartRefunded = (await paymentsMadeBy(visit, line)).some(({ order, payment }) =>
    order.refunds.some(({ paymentId, status }) => paymentId === payment.id && status !== "failed"),
  );
  const button = (action: string, label: string): Content =>
    offer(visit, action, id, label, { query: { revision: String(revision) } });
  return [
    status === "unmatched" && [
      button("ignore-line", "Ignore"),
      withoutPayoutLists(visit).length > 0 && button("payout-from-line", "Record a payout"),
    ],
    (status === "matched" || status === "ignored") && !isPartRefunded && button("undo-line", "Undo"),
    button("erase-line", "Erase its text"),
  ];
}

export const bankLineScreen: Show = async (visit) => {
  const line = await visit.library.statements.line(visit.id);
  const { id, status, amountMinor, currency } = line;
  const main = [
    card("The bank's text", html`<p class="pad">${userText(line.text) ?? "The bank gave none."}</p>`),
    status === "unmatched" && (await choosing(visit, line)),
    status === "itemised" && note("This is a batch's total. Its transfers are lines of their own.", "plain"),
    tableCard("What it is", await withOwners(visit.engine.db, line.matches, (match) => match), [
      [
        "Part",
        (match) => [
          match.owner.reference ? ownerCell(visit, match.owner) : matchLink(visit, match),
          match.kind !== "ignored" && small(userText(match.reason)),
        ],
      ],
      ["Amount", (match) => money(match.amountMinor, currency), "end"],
      ["Decided", ({ actor, matchedAt }) => [when(visit, matchedAt), small(userText(actor))]],
    ]),
  ];
  const details = facts([
    ["Bank", line.bank],
    ["Booked", day(line.bookedOn)],
    ["Value date", day(line.valueOn)],
    ["Line id", code(id)],
  ]);
  const title = `${moneyText(Math.abs(amountMinor), currency)} ${amountMinor < 0 ? "out" : "in"}`;
  return {
    title,
    heading: [title, lineBadge(line)],
    section: "/bank",
    buttons: await buttons(visit, line),
    content: split(main, [card("Details", details), await actionsCard(visit, id)]),
  };
};
