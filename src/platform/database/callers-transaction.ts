import pg from "pg";
import { wrongField } from "../errors.ts";
import { plainSql, type Sql } from "./database.ts";

/**
 * A template tag that runs its statement in your transaction, and gives the rows or `{ rows }`. Every value is text,
 * and so is the statement's one column, `result`.
 * @example
 * const transaction: SqlTag = (strings, ...values) => sql(strings, ...values).execute(trx);
 */
export type SqlTag = (strings: TemplateStringsArray, ...values: string[]) => PromiseLike<unknown>;

// A pool has `query` too, and so do other libraries' transactions.
type PgClient = Pick<pg.ClientBase, "query" | "escapeLiteral">;

interface DrizzleTransaction {
  execute(statement: string): PromiseLike<unknown>;
  rollback(): never;
}

/** A transaction of the app's own: a `SqlTag` for any database library, a `pg` client, or Drizzle's `tx`. */
export type CallersTransaction = SqlTag | PgClient | DrizzleTransaction;

/** A statement that writes in its `with` clause can't be nested, so it names its rows `result`, and ends with this. */
export const FROM_RESULT = " select * from result";

const TRANSACTION_ID = "pg_current_xact_id()::text as id";

const UNKNOWN =
  "must be a `pg` client, Drizzle's `tx`, or a template tag that runs SQL in your transaction. " +
  "A pool is none of these. See “Your own transactions” in docs/library.md";

const NO_ROWS = "must give the statement's rows, or an object that has them as `rows`";

const NOT_BEGUN =
  "is not in a transaction, so each statement would commit by itself. Begin one, and pass that in place of the pool";

/** Runs our statements in the app's transaction, after making the `settings`, which last as long as it does. */
export async function borrow(transaction: CallersTransaction, settings: string): Promise<Sql> {
  const sql = sqlOf(transaction);
  const [first] = await sql.query<{ id: string }>(`select ${TRANSACTION_ID}, ${settings}`);
  const [second] = await sql.query<{ id: string }>(`select ${TRANSACTION_ID}`);
  if (first?.id !== second?.id) throw wrongField("transaction", NOT_BEGUN);
  return sql;
}

function sqlOf(transaction: CallersTransaction): Sql {
  if (typeof transaction === "function") return throughTag(transaction);
  const { escapeLiteral, execute, rollback } = (transaction ?? {}) as Partial<PgClient & DrizzleTransaction>;
  if (escapeLiteral) return plainSql(transaction as PgClient);
  if (!execute || !rollback) throw wrongField("transaction", UNKNOWN);
  // Drizzle takes parameters only through its own `sql`, which is not ours to import.
  return throughTag((strings, ...values) =>
    execute.call(transaction, String.raw(strings, ...values.map(pg.escapeLiteral))),
  );
}

/** Libraries disagree on how to send and read every type but text, so only text goes through. */
function throughTag(tag: SqlTag): Sql {
  return {
    async query(text, values = []) {
      const named = text.endsWith(FROM_RESULT) ? text.slice(0, -FROM_RESULT.length) : `with result as (${text})`;
      const strings: string[] = [];
      const parameters: string[] = [];
      let pending = "";
      for (const [place, part] of named.split(/\$(\d+)/).entries()) {
        const value = place % 2 ? values[Number(part) - 1] : undefined;
        if (value === undefined || value === null) {
          pending += place % 2 ? "null" : part;
          continue;
        }
        const [before, after] = castOf(value);
        strings.push(pending + before);
        parameters.push(typeof value === "string" ? value : JSON.stringify(value));
        pending = after;
      }
      strings.push(`${pending} select coalesce(json_agg(result), '[]')::text as result from result`);
      const answer = await tag(Object.assign(strings, { raw: [...strings] }), ...parameters);
      const rows = Array.isArray(answer) ? answer : (answer as { rows?: { result?: unknown }[] } | undefined)?.rows;
      const result = rows?.[0]?.result;
      if (typeof result !== "string") throw wrongField("transaction", NO_ROWS);
      return JSON.parse(result);
    },
  };
}

/** What goes around a value's text to give it back its type. */
function castOf(value: unknown): [before: string, after: string] {
  if (Array.isArray(value)) return ["array(select json_array_elements_text(", "::text::json))"];
  return ["", typeof value === "number" ? "::text::numeric" : "::text"];
}
