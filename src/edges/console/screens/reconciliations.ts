import { offerNow } from "../actions/action.ts";
import { grouped, when, words } from "../format.ts";
import { badge, code, listing, orderLink, small, status, tableCard, userText } from "../parts.ts";
import { filtersOf, type Show } from "../visit.ts";

export const reconciliationsScreen: Show = async (visit) => {
  const page = await visit.library.reconciliations.list(filtersOf(visit, "account"));
  const findings = page.data.flatMap((run) => run.findings.map((finding) => ({ ...finding, run })));
  const runs = listing(visit, page, {
    noun: "runs",
    whenNone: "Each account is reconciled once a day, unless that is turned off.",
    columns: [
      ["Account", ({ account, error, payouts }) => [account, small(userText(error ?? payouts?.error))]],
      ["Status", (run) => [status(run.status), run.dryRun && [" ", badge("Dry run")]]],
      ["Started", ({ startedAt }) => when(visit, startedAt)],
      ["Covers from", ({ from }) => when(visit, from)],
      ["Matched", ({ counts }) => grouped(counts.matched), "end"],
      ["Repaired", ({ counts }) => grouped(counts.repaired), "end"],
      ["Mismatched", ({ counts }) => grouped(counts.mismatched), "end"],
      ["Not ours", ({ counts }) => grouped(counts.notOurs), "end"],
      [
        "New payouts",
        ({ payouts }) => payouts && (payouts.error ? badge("Not all read", "warn") : grouped(payouts.added)),
        "end",
      ],
    ],
  });
  return {
    title: "Reconciliation",
    lead: "Our books beside each provider's. What can be repaired is, and the rest becomes a case.",
    buttons: offerNow(visit, "reconcile", "", "Reconcile now"),
    content: [
      runs,
      tableCard("What these runs found", findings, [
        ["What", ({ kind, reference }) => [words(kind), small(code(reference))]],
        ["Verdict", ({ verdict }) => status(verdict)],
        ["Order", ({ orderId }) => orderLink(visit, orderId)],
        ["Account", ({ run }) => run.account],
        ["Run", ({ run }) => when(visit, run.startedAt)],
      ]),
    ],
  };
};
