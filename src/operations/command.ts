import { z } from "zod";
import { changeBook } from "../books/change.ts";
import { type BookKey, readBook } from "../books/load.ts";
import type { Engine } from "../engine/engine.ts";
import { PaidonceError, validate } from "../platform/errors.ts";
import { text } from "../platform/input.ts";
import type { Book, Cause, HistoryRow } from "../rules/book.ts";
import type { Rule } from "../rules/decide.ts";
import { orderChanged, unlessChanged } from "../rules/revisions.ts";
import { runOperationNow } from "./run.ts";

/** Names the person behind a call. It is kept in the order's timeline and on its ledger lines. */
export interface Acting {
  actor?: string | undefined;
}

/** For a call that acts on an order or on its money. */
export interface ActingOnOrder extends Acting {
  /** The `revision` that the caller saw. If the order has changed since, the call is refused with `order_changed`. */
  ifRevision?: number | undefined;
}

const guard = z.object({ ifRevision: z.int().min(0).optional() });

export function revisionSeen(by: ActingOnOrder | undefined): number | undefined {
  return validate(guard, by ?? {}).ifRevision;
}

const STEPS_TOLD_MAX = 6;

const SINCE = `
  select actor, steps from paidonce.history where order_id = $1 and revision > $2
  order by actor is null, revision limit ${STEPS_TOLD_MAX}`;

/** The refusal of a stale action, saying who did what since. People's changes come before the engine's own. */
export async function changedSince(
  { db }: Engine,
  orderId: string | null | undefined,
  revision = 0,
): Promise<PaidonceError> {
  const entries = orderId ? await db.query<Pick<HistoryRow, "actor" | "steps">>(SINCE, [orderId, revision]) : [];
  const told = entries.flatMap(({ actor, steps }) =>
    steps.map(({ text }) =>
      (actor && !text.startsWith(actor) ? `${actor}: ${text}` : text).replace(/(?<![.!?])$/, "."),
    ),
  );
  return orderChanged(told.slice(0, STEPS_TOLD_MAX).join(" "));
}

/** Rethrows, with the story added if the error is that of a stale action. */
export async function explained(
  engine: Engine,
  { orderId }: BookKey,
  revision: number | undefined,
  error: unknown,
): Promise<never> {
  throw error instanceof PaidonceError && error.code === "order_changed"
    ? await changedSince(engine, orderId, revision)
    : error;
}

const actorName = text(200);

export function causeOf(by: Acting | undefined): Cause {
  return by?.actor === undefined ? { cause: "shop" } : { cause: "operator", actor: validate(actorName, by.actor) };
}

/** Tries the book's planned operations at once, and tells whether there were any. Workers finish what this can't. */
export async function runPlanned(engine: Engine, book: Book): Promise<boolean> {
  const planned = book.operations.filter(({ status }) => status === "planned");
  for (const operation of planned) await runOperationNow(engine, operation);
  return planned.length > 0;
}

/** A decision of the shop's: it commits, then whatever calls it planned are made. Gives the book as it then stands. */
export async function command(
  engine: Engine,
  key: BookKey,
  by: ActingOnOrder | undefined,
  rule: Rule<void>,
): Promise<Book> {
  const revision = revisionSeen(by);
  const { book } = await changeBook(engine, key, causeOf(by), unlessChanged(revision, rule), {
    runsOperations: true,
  }).catch((error) => explained(engine, key, revision, error));
  return (await runPlanned(engine, book)) ? readBook(engine.db, key) : book;
}
