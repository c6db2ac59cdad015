import type { Instant } from "../../platform/time.ts";
import type { Details } from "../../providers/contract/snapshot.ts";
import { type CaseKind, STANDING_CASES } from "./case-kinds.ts";
import { confirmationProblems } from "./confirmation.ts";
import { type Draft, note, notify } from "./draft.ts";
import type { Ids } from "./ids.ts";
import { findProblems } from "./problems.ts";
import type { CaseRow } from "./record.ts";

/** Something that needs a person. */
export interface Problem {
  kind: CaseKind;
  /** The case's id derives from this and the kind, so one problem opens one case. */
  about: string;
  /** One plain sentence. */
  summary: string;
  evidence: Details;
  orderId?: string | null;
  paymentId?: string | null;
  accountId?: number | null;
}

export function caseId(ids: Ids, { kind, about }: Pick<Problem, "kind" | "about">): string {
  return ids.derive("case", kind, about);
}

/** Opens a case for each problem that the record shows, and closes those whose problem has gone. */
export function reviewCases(draft: Draft): void {
  const present = new Set<string>();
  for (const problem of [...findProblems(draft), ...confirmationProblems(draft)])
    present.add(openCase(draft, problem).id);
  for (const stored of draft.cases) {
    if (stored.kind in STANDING_CASES && !present.has(stored.id)) closeCase(draft, stored);
  }
}

export function openCase(draft: Draft, problem: Problem): CaseRow {
  const id = caseId(draft.ids, problem);
  const { kind, summary, evidence } = problem;
  let row = draft.cases.find((stored) => stored.id === id);
  if (!row) {
    row = {
      id,
      kind,
      status: "resolved",
      orderId: problem.orderId ?? draft.order?.id ?? null,
      paymentId: problem.paymentId ?? null,
      accountId: problem.accountId ?? null,
      summary,
      evidence,
      actions: [],
      decided: false,
      openings: 0,
      openedAt: draft.now,
      resolvedAt: null,
      assignee: null,
      snoozedUntil: null,
    };
    draft.cases.push(row);
  }
  if (row.decided) return row;
  // Whoever snoozed it did so on what it said then.
  if (row.summary !== summary || row.status !== "open") row.snoozedUntil = null;
  if (row.summary !== summary) Object.assign(row, { summary, evidence });
  if (row.status === "open") return row;
  Object.assign(row, { status: "open", evidence, openedAt: draft.now, resolvedAt: null } satisfies Partial<CaseRow>);
  logAction(row, draft.now, null, "opened", null);
  note(draft, "case", `A case was opened: ${summary}`);
  notify(draft, "case.opened", id, row.openings++);
  return row;
}

/** Its cause is gone. If the cause comes back it is a new problem, even if a person had dismissed the old one. */
export function closeCase(draft: Draft, row: CaseRow): void {
  row.decided = false;
  if (row.status === "resolved") return;
  Object.assign(row, { status: "resolved", resolvedAt: draft.now } satisfies Partial<CaseRow>);
  logAction(row, draft.now, null, "closed", "Its cause is gone.");
  note(draft, "case", `The ${row.kind} case closed, because its cause is gone.`);
}

/** Keeps who did what. With `settles`, the case stays closed even though its cause remains. */
export function recordRemedy(
  draft: Draft,
  row: CaseRow,
  remedy: string,
  comment: string | null,
  settles: boolean,
): void {
  const actor = draft.cause.actor ?? null;
  logAction(row, draft.now, actor, remedy, comment);
  note(draft, "case", `${actor} chose "${remedy}" on the ${row.kind} case${comment ? `: ${comment}` : "."}`);
  if (settles)
    Object.assign(row, { status: "resolved", decided: true, resolvedAt: draft.now } satisfies Partial<CaseRow>);
}

export function logAction(
  row: CaseRow,
  at: Instant,
  actor: string | null,
  action: string,
  comment: string | null,
): void {
  row.actions = [...row.actions, { at, actor, action, note: comment }];
}
