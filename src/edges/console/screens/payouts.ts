import { withOwners } from "../../../core/records/owners.ts";
import { PAYOUT_STATUSES, type Payout, type PayoutLine } from "../../../core/shapes/payouts.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { grouped, money, when, words } from "../format.ts";
import {
  badge,
  type Column,
  card,
  code,
  empty,
  facts,
  link,
  listing,
  orderLink,
  ownerCell,
  pager,
  small,
  split,
  status,
  statusTabs,
  table,
  userText,
} from "../parts.ts";
import { type Content, filtersOf, type Show, type Visit } from "../visit.ts";
import { caseAlarms } from "./cases.ts";

const CASE_KINDS = ["payout_unexplained", "payout_failed", "payout_overdue"] as const;

const KIND_WORDS: Partial<Record<PayoutLine["kind"], string>> = {
  other_system: "Another system's",
  carried: "Carried over",
};

const kindWord = (kind: PayoutLine["kind"]): string => KIND_WORDS[kind] ?? words(kind);

const nameOf = ({ providerReference }: Payout): string => providerReference ?? "From a statement";

function statusBadges({ status: state, arrivedMinor, unexplainedMinor }: Payout): Content {
  return [
    status(state),
    state === "in_transit" && arrivedMinor !== 0 && [" ", badge("Part arrived", "warn")],
    unexplainedMinor !== 0 && [" ", badge("Doesn't add up", "bad")],
  ];
}

export const payoutsScreen: Show = async (visit) => {
  const { orderId = null } = visit.query;
  const page = await visit.library.payouts.list(filtersOf(visit, "status", "account", "orderId"));
  return {
    title: "Payouts",
    lead: orderId
      ? ["Only those with a line of order ", orderLink(visit, orderId), ". ", link(visit, "/payouts", "Show all")]
      : "What providers have sent to your bank. A payout has arrived once a statement shows it.",
    content: listing(visit, page, {
      noun: "payouts",
      columns: [
        ["Payout", (payout) => link(visit, `/payouts/${payout.id}`, userText(nameOf(payout)))],
        ["Account", ({ account }) => account],
        ["Amount", ({ amountMinor, currency }) => money(amountMinor, currency), "end"],
        ["Status", statusBadges],
        ["Lines", ({ lineCount }) => grouped(lineCount), "end"],
        ["Sent", ({ createdAt }) => when(visit, createdAt)],
      ],
      whenNone: "Reconciliation finds each payout once its provider has sent it.",
      filters: statusTabs(visit, PAYOUT_STATUSES),
    }),
  };
};

interface Sum {
  name: string;
  count?: number;
  amountMinor: number;
  feeMinor: number;
}

/** Its rows always come to the payout, so whatever the lines leave over has a row too. */
function totalsCard({ totals = [], amountMinor, feeMinor, currency }: Payout): Content {
  if (totals.length === 0) return null;
  const net = (sum: Sum): number => sum.amountMinor - sum.feeMinor;
  const rows: Sum[] = totals.map((total) => ({ ...total, name: kindWord(total.kind) }));
  if (feeMinor !== 0) rows.push({ name: "The payout's own fee", amountMinor: 0, feeMinor });
  const restMinor = amountMinor - sumOf(rows, net);
  if (restMinor !== 0) rows.push({ name: "Not in its lines", amountMinor: restMinor, feeMinor: 0 });
  const feesMinor = sumOf(rows, (row) => row.feeMinor);
  const columns: Column<Sum>[] = [
    ["What", ({ name }) => name],
    ["Lines", ({ count }) => count && grouped(count), "end"],
    ["Amount", (row) => money(row.amountMinor, currency), "end"],
    ["Fees", (row) => money(row.feeMinor, currency), "end"],
    ["Net", (row) => money(net(row), currency), "end"],
  ];
  const total = { name: "Paid out", amountMinor: amountMinor + feesMinor, feeMinor: feesMinor };
  return card("What it is made of", table("What it is made of", rows, columns, total));
}

async function linesCard(visit: Visit, { id, currency, awaitsLines, status: state }: Payout): Promise<Content> {
  const { data, next } = await visit.library.payouts.lines(id, filtersOf(visit));
  if (data.length === 0) {
    if (awaitsLines) return card(null, empty("Its lines are still to come", "The next reconciliation asks again."));
    const why = state === "failed" ? "A later payout has them." : "The provider doesn't say what it is made of.";
    return card(null, empty("No lines", why));
  }
  const about = ({ kind, inferred, providerReference, description }: PayoutLine): Content => [
    kindWord(kind),
    inferred && [" ", badge("From our records")],
    small(code(providerReference ?? description)),
  ];
  const lines = await withOwners(visit.engine.db, data, (line) => line);
  const owner = ({ owner, paymentId }: (typeof lines)[number]): Content =>
    ownerCell(visit, owner) ?? (paymentId && link(visit, `/payments/${paymentId}`, "In suspense"));
  const columns: Column<(typeof lines)[number]>[] = [
    ["Line", about],
    ["Order", owner],
    ["Amount", ({ amountMinor }) => money(amountMinor, currency), "end"],
    ["Fee", ({ feeMinor }) => (feeMinor === null ? "Not given" : money(feeMinor, currency)), "end"],
  ];
  return card("Lines", [table("Lines", lines, columns), pager(visit, next)]);
}

export const payoutScreen: Show = async (visit) => {
  const { library, id } = visit;
  const payout = await library.payouts.get(id);
  const { currency, unexplainedMinor, arrivals, bankReferences } = payout;
  const open = await Promise.all(CASE_KINDS.map((kind) => library.cases.list({ status: "open", kind, limit: 200 })));
  const cases = open.flatMap(({ data }) => data).filter(({ evidence }) => evidence.payoutId === id);
  const figures = facts(
    [
      ["Sent", money(payout.amountMinor, currency)],
      ["On statements", money(payout.arrivedMinor, currency)],
      ["Unexplained", money(unexplainedMinor, currency)],
    ],
    "figures",
  );
  const bankLines = arrivals.map(({ statementLineId, bank, amountMinor }) =>
    small(link(visit, `/bank/lines/${statementLineId}`, [money(amountMinor, currency), ` at ${bank}`])),
  );
  const details = facts([
    ["Account", payout.account],
    ["Sent", when(visit, payout.createdAt)],
    ["Expected", payout.status === "in_transit" && when(visit, payout.expectedAt)],
    ["Arrived", when(visit, payout.arrivedAt)],
    ["Failed", payout.failedAt && [when(visit, payout.failedAt), small(userText(payout.failureReason))]],
    ["Statement lines", bankLines.length > 0 && bankLines],
    ["Bank reference", bankReferences.length > 0 && bankReferences.map((reference) => small(code(reference)))],
    ["Payout id", code(id)],
  ]);
  return {
    title: `Payout ${nameOf(payout)}`,
    heading: [userText(nameOf(payout)), statusBadges(payout)],
    section: "/payouts",
    content: [
      await caseAlarms(visit, cases),
      split([card(null, figures), totalsCard(payout), await linesCard(visit, payout)], card("Details", details)),
    ],
  };
};
