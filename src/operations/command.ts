import { changeBook } from "../books/change.ts";
import { type BookKey, readBook } from "../books/load.ts";
import type { Engine } from "../engine/engine.ts";
import { validate } from "../platform/errors.ts";
import { text } from "../platform/input.ts";
import type { Book, Cause } from "../rules/book.ts";
import type { Rule } from "../rules/decide.ts";
import { runOperationNow } from "./run.ts";

/** Names the person behind a call. It is kept in the order's timeline and on its ledger lines. */
export interface Acting {
  actor?: string | undefined;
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
export async function command(engine: Engine, key: BookKey, by: Acting | undefined, rule: Rule<void>): Promise<Book> {
  const { book } = await changeBook(engine, key, causeOf(by), rule, { runsOperations: true });
  return (await runPlanned(engine, book)) ? readBook(engine.db, key) : book;
}
