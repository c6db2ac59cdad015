import { z } from "zod";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import type { OperatorAction } from "../shapes/support.ts";
import { type Acting, causeOf } from "./acting.ts";

export type ActionRecord = Omit<OperatorAction, "at"> & { at: Instant };

export const ACTION_FIELDS = `${instant("at")} as at, actor, text, subject_id as "subjectId", order_id as "orderId"`;

/** What follows it is a person's own words. */
export const NOTE_START = "left a note: ";

/** An action as the rest of a sentence that begins with its actor. */
export function endingOf({ text }: Pick<OperatorAction, "text">): string {
  return text.startsWith(NOTE_START) ? text : `${text}.`;
}

/** Records what an operator did. A call with no actor came from the shop's own code, and is not recorded. */
export async function keepAction(
  { db, clock }: Engine,
  by: Acting | undefined,
  text: string,
  { subjectId = null, orderId = null }: Partial<Pick<OperatorAction, "subjectId" | "orderId">> = {},
): Promise<void> {
  const { actor } = causeOf(by);
  if (!actor) return;
  await db.query(
    `insert into paidonce.actions (at, actor, text, subject_id, order_id) values (${timestamp("$1")}, $2, $3, $4, $5)`,
    [clock.now(), actor, text, subjectId, orderId],
  );
}

export const actionsQuery = z.strictObject({ ...pageQuery, subjectId: id.optional() });

export async function listActions(
  { db }: Engine,
  query: z.input<typeof actionsQuery> = {},
): Promise<Page<OperatorAction>> {
  const { subjectId, ...page } = validate(actionsQuery, query);
  const filters = { "subject_id = ?": subjectId };
  const { data, next } = await listRows<ActionRecord>(db, {
    table: "actions",
    fields: ACTION_FIELDS,
    filters,
    ...page,
  });
  return {
    data: data.map(({ at, actor, text, subjectId, orderId }) => ({ at: isoTime(at), actor, text, subjectId, orderId })),
    next,
  };
}
