import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { changeRecord } from "../../core/records/change.ts";
import { recordOfCase } from "../../core/records/load.ts";
import { caseView } from "../../core/records/views.ts";
import { logAction } from "../../core/rules/cases.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import { resolvedAlready } from "../../core/rules/remedies.ts";
import type { Case } from "../../core/shapes/orders.ts";
import { validate, wrongField } from "../../platform/errors.ts";
import { text, time } from "../../platform/input.ts";
import { DAY, type Instant, isoTime } from "../../platform/time.ts";
import { readCase } from "./list.ts";

export const assignInput = z.strictObject({
  /** Null gives it to nobody. */
  to: text(200).nullable(),
});

export const snoozeInput = z.strictObject({
  /** Null brings it back now. */
  until: time.nullable(),
});

const SNOOZE_DAYS_MAX = 90;

/** The time left to act in, for a case that comes back before its deadline. */
const BEFORE_DEADLINE_MS = DAY;

/** How long a case may be out of sight. Money is lost if a dispute goes unanswered, or a reservation lapses. */
function latestSnooze({ evidence }: Pick<Case, "evidence">, now: Instant): Instant {
  const deadline = Date.parse(String(evidence.respondBy ?? evidence.expiresAt));
  return Math.min(now + SNOOZE_DAYS_MAX * DAY, deadline > now ? deadline - BEFORE_DEADLINE_MS : Infinity);
}

/** Neither changes the order, so a form that somebody has open on it stays good. */
async function mark<Field extends "assignee" | "snoozedUntil">(
  engine: Engine,
  found: CaseRow,
  [field, value]: [Field, CaseRow[Field]],
  [action, note]: [string, string | null],
  by: Acting | undefined,
): Promise<Case> {
  const cause = causeOf(by);
  const { result } = await changeRecord(engine, recordOfCase(found), cause, (draft) => {
    // A case in suspense moves with its payment, and is resolved by that.
    const row = draft.cases.find(({ id }) => id === found.id);
    if (row?.status !== "open") throw resolvedAlready(row ?? { ...found, resolvedAt: draft.now });
    if (row[field] !== value) logAction(row, draft.now, cause.actor ?? "the shop", action, note);
    row[field] = value;
    return row;
  });
  return caseView(engine, result);
}

export async function assignCase(
  engine: Engine,
  caseId: string,
  input: z.input<typeof assignInput>,
  by?: Acting,
): Promise<Case> {
  const { to } = validate(assignInput, input);
  return mark(engine, await readCase(engine, caseId), ["assignee", to], ["assigned", to], by);
}

export async function snoozeCase(
  engine: Engine,
  caseId: string,
  input: z.input<typeof snoozeInput>,
  by?: Acting,
): Promise<Case> {
  const { until } = validate(snoozeInput, input);
  const found = await readCase(engine, caseId);
  const now = engine.clock.now();
  const latest = latestSnooze(found, now);
  if (until !== null && until <= now) throw wrongField("until", "must be in the future");
  if (until !== null && until > latest) {
    const limit = `a case is snoozed for at most ${SNOOZE_DAYS_MAX} days, and comes back a day before any deadline`;
    throw wrongField("until", `must be no later than ${isoTime(latest)}: ${limit}`);
  }
  return mark(engine, found, ["snoozedUntil", until], ["snoozed", isoTime(until)], by);
}
