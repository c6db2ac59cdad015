import type { Sql } from "../../platform/database/database.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { caseId, closeCase, openCase, type Problem } from "../rules/cases.ts";
import { byId } from "../rules/draft.ts";
import type { CaseRow } from "../rules/record.ts";
import { type Change, changeRecord } from "./change.ts";
import { recordOfCase } from "./load.ts";
import { CASES } from "./tables.ts";

/** Work that has failed for this long is stuck, and gets a case. It outlasts a restart or a deploy. */
export const STUCK_AFTER_MS = 5 * MINUTE;

export async function findCase(sql: Sql, id: string): Promise<CaseRow | undefined> {
  return (await sql.query<CaseRow>(`select ${CASES.fields} from paidonce.cases where id = $1`, [id]))[0];
}

type Place = Parameters<typeof recordOfCase>[0];

export function opening(place: Place, problem: Problem): Change<void> {
  return { key: recordOfCase(place), cause: { cause: "engine" }, rule: (draft) => void openCase(draft, problem) };
}

export function closing(place: Place): Change<void> {
  return {
    key: recordOfCase(place),
    cause: { cause: "engine" },
    rule: (draft) => closeCase(draft, byId(draft.cases, place.id)),
  };
}

/** Opens a case for a problem that a worker has met, unless it has one. */
export async function raiseCase(engine: Engine, problem: Problem): Promise<void> {
  const id = caseId(engine.ids, problem);
  const stored = await findCase(engine.db, id);
  if (stored && (stored.status === "open" || stored.decided)) return;
  const { key, cause, rule } = opening(stored ?? { id, ...problem }, problem);
  await changeRecord(engine, key, cause, rule);
}

/** Closes the case of a problem that has gone away, if it has one. */
export async function clearCase(engine: Engine, problem: Pick<Problem, "kind" | "about">): Promise<void> {
  const stored = await findCase(engine.db, caseId(engine.ids, problem));
  if (!stored || (stored.status === "resolved" && !stored.decided)) return;
  const { key, cause, rule } = closing(stored);
  await changeRecord(engine, key, cause, rule);
}
