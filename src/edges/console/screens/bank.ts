import { html } from "hono/html";
import { describeGap } from "../../../backoffice/statements/balances.ts";
import type { BankBalance, StatementLine, StatementMatch } from "../../../core/shapes/statements.ts";
import { counted, day, money } from "../format.ts";
import {
  badge,
  card,
  code,
  empty,
  link,
  listing,
  note,
  orderLink,
  small,
  statusTabs,
  statusWord,
  tableCard,
  tabs,
  userText,
} from "../parts.ts";
import { type Content, filtersOf, type Show, type Visit } from "../visit.ts";

export function lineBadge({ status }: StatementLine): Content {
  return badge(statusWord(status), status === "matched" ? "good" : status === "unmatched" ? "warn" : "plain");
}

/** Leads to the payout or the order. */
export function matchLink(visit: Visit, { kind, targetId, orderId, reason }: StatementMatch): Content {
  if (kind === "ignored") return userText(reason) ?? "Ignored";
  if (kind === "payout") return link(visit, `/payouts/${targetId}`, "Payout");
  return html`<span class="sum">${kind === "refund" ? "Refund of " : "Order "}${orderLink(visit, orderId)}</span>`;
}

const TEXT_SHOWN_MAX = 80;
const MATCHES_SHOWN_MAX = 3;

function shortened(text: string): string {
  return text.length > TEXT_SHOWN_MAX ? `${text.slice(0, TEXT_SHOWN_MAX).toWellFormed()}…` : text || "No description";
}

function whatItIs(visit: Visit, { matches, suggestions }: StatementLine): Content {
  if (matches.length > MATCHES_SHOWN_MAX) return counted(matches.length, "part");
  if (matches.length > 0) return matches.map((match) => html`<div>${matchLink(visit, match)}</div>`);
  return suggestions.length > 0 && counted(suggestions.length, "suggestion");
}

function balanceOf({ balanceMinor, balanceOn, ourBalanceMinor, currency }: BankBalance): Content {
  if (balanceMinor === null) return html`<span class="soft">Not given</span>`;
  const ours = ourBalanceMinor !== null && ourBalanceMinor !== balanceMinor;
  return [
    money(balanceMinor, currency),
    small(["on ", day(balanceOn)]),
    ours && small(["Our lines give ", money(ourBalanceMinor, currency)]),
  ];
}

const GAPS_SHOWN_MAX = 3;

export const bankScreen: Show = async (visit) => {
  const { statements } = visit.library;
  const { orderId = null } = visit.query;
  const [banks, page] = await Promise.all([
    statements.banks(),
    statements.lines(filtersOf(visit, "bank", "status", "orderId")),
  ]);
  if (banks.length === 0 && page.data.length === 0) {
    const how = ["Name your bank accounts in the setting ", code("banks"), ", and then import their statements here."];
    return { title: "Bank", content: card(null, empty("No bank account is set", how)) };
  }
  const gaps = banks.flatMap(({ bank, currency, gaps }) =>
    gaps.slice(-GAPS_SHOWN_MAX).map((gap) => note(`${bank}: ${describeGap(gap, currency)}`, "warn")),
  );
  const accounts = tableCard("Accounts", banks, [
    ["Bank", ({ bank }) => bank],
    ["Statements to", ({ coveredTo }) => day(coveredTo) ?? "None yet"],
    ["The bank's balance", balanceOf, "end"],
    [
      "Unmatched",
      ({ unmatchedLines: count, unmatchedMinor, currency }) =>
        count === 0 ? "None" : [counted(count, "line"), small(money(unmatchedMinor, currency))],
      "end",
    ],
  ]);
  const names = banks.map(({ bank }): [string, string] => [bank, bank]);
  return {
    title: "Bank",
    lead: orderId
      ? ["Only the lines of order ", orderLink(visit, orderId), ". ", link(visit, "/bank", "Show all")]
      : "What your statements show, and what each line is.",
    buttons:
      visit.operator.role === "act" &&
      html`<a class="button first" href="${visit.href("/bank/import")}">Import a statement</a>`,
    content: [
      !orderId && [gaps, accounts],
      listing(visit, page, {
        noun: "lines",
        columns: [
          ["Line", ({ id, text }) => link(visit, `/bank/lines/${id}`, userText(shortened(text)))],
          ["Booked", ({ bookedOn, bank }) => [day(bookedOn), names.length > 1 && small(bank)]],
          ["Amount", ({ amountMinor, currency }) => money(amountMinor, currency), "end"],
          ["Status", lineBadge],
          ["What it is", (line) => whatItIs(visit, line)],
        ],
        whenNone: "Import a statement, and its lines are matched to payouts, transfers and refunds.",
        filters: [
          statusTabs(visit, ["unmatched", "matched", "ignored"]),
          names.length > 1 && tabs(visit, "bank", [["", "All banks"], ...names]),
        ],
      }),
    ],
  };
};
