import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { StatementLine, StatementMatch, StatementSuggestion } from "../../core/shapes/statements.ts";
import { required } from "../../platform/collections.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { instant } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import { awaitingSuggester } from "./awaiting.ts";
import { candidatesFor } from "./candidates.ts";
import { suggester } from "./choose.ts";
import { LINE_FIELDS, type Line, readLine } from "./lines.ts";

const MATCHES = `
  select line_id as "lineId", kind, target_id as "targetId", order_id as "orderId", amount_minor as "amountMinor", reason,
    actor, ${instant("matched_at")} as at
  from paidonce.statement_matches where line_id = any($1) and undone_at is null order by number`;

const SUGGESTIONS_MAX = 10;

type MatchRow = Omit<StatementMatch, "matchedAt"> & { lineId: string; at: Instant };

async function lineViews(engine: Engine, lines: Line[]): Promise<StatementLine[]> {
  const { db } = engine;
  const matches = Map.groupBy(await db.query<MatchRow>(MATCHES, [lines.map(({ id }) => id)]), (row) => row.lineId);
  const unmatched = lines.filter(({ status }) => status === "unmatched");
  const suggest = suggester(await candidatesFor(engine, db, unmatched));
  const suggestAwaiting = await awaitingSuggester(engine, unmatched);
  const suggestionsOf = (line: Line): StatementSuggestion[] => [
    ...suggest(line).map(({ strength, expected, ...suggestion }) => suggestion),
    ...suggestAwaiting(line),
  ];
  return lines.map((line) => {
    const { id, bank, bookedOn, valueOn, amountMinor, currency, text, status, revision } = line;
    return {
      ...{ id, bank, bookedOn, valueOn, amountMinor, currency, text, status, revision },
      matches: (matches.get(id) ?? []).map(({ lineId, at, ...match }) => ({ ...match, matchedAt: isoTime(at) })),
      suggestions: status === "unmatched" ? suggestionsOf(line).slice(0, SUGGESTIONS_MAX) : [],
    };
  });
}

export async function getLine(engine: Engine, lineId: string): Promise<StatementLine> {
  return required((await lineViews(engine, [await readLine(engine.db, lineId)]))[0], "the line");
}

export const linesQuery = z.strictObject({
  ...pageQuery,
  bank: id.optional(),
  status: z.enum(["unmatched", "matched", "ignored", "itemised"]).optional(),
  /** The lines that are matched to this order's payments and refunds. */
  orderId: id.optional(),
});

export async function listLines(engine: Engine, query: z.input<typeof linesQuery> = {}): Promise<Page<StatementLine>> {
  const { bank, status, orderId, ...page } = validate(linesQuery, query);
  const filters = {
    "bank = ?": bank,
    "status = ?": status,
    "id in (select line_id from paidonce.statement_matches where order_id = ? and undone_at is null)": orderId,
  };
  const { data, next } = await listRows<Line>(engine.db, {
    table: "statement_lines",
    fields: LINE_FIELDS,
    filters,
    ...page,
  });
  return { data: await lineViews(engine, data), next };
}
