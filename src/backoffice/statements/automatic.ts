import type { Engine } from "../../core/engine/engine.ts";
import { commitBatch } from "../../core/records/transaction.ts";
import type { Cause } from "../../core/rules/record.ts";
import type { Sql } from "../../platform/database/database.ts";
import { messageOf } from "../../platform/errors.ts";
import { reviewPayoutCases } from "../payouts/cases.ts";
import { candidatesFor } from "./candidates.ts";
import { isContested, type Suggestion, soleChoice, suggester } from "./choose.ts";
import { dayText, LINE_FIELDS, LINES_AT_ONCE, type Line, lockLines } from "./lines.ts";
import { bookMatches, type Match, type Part } from "./matches.ts";
import { dropOldUploads } from "./uploads.ts";

// Unmatched lines of these sums ($1), within four months of these days ($2 to $3), that quote no order or one of $4.
const RIVALS = `
  select ${LINE_FIELDS} from paidonce.statement_lines
  where status = 'unmatched' and amount_minor = any($1) and booked_on between $2::date - 120 and $3::date + 120
    and (cardinality(order_ids) = 0 or order_ids && $4::text[])`;

interface Plan {
  matches: Match[];
  /** Some line had more than one candidate, or a rival. Another line's match may settle that. */
  hasTies: boolean;
}

/** Finds the lines with one candidate that no other line has. They come oldest first. `unstored` are a dry run's. */
async function planMatches(engine: Engine, sql: Sql, lines: Line[], unstored?: Map<number, Line[]>): Promise<Plan> {
  const candidates = await candidatesFor(engine, sql, lines);
  const suggest = suggester(candidates);
  let hasTies = false;
  const chosen = lines.flatMap((line) => {
    const suggestions = suggest(line);
    const choices = soleChoice(suggestions);
    hasTies ||= choices.length === 0 && suggestions.some(({ strength }) => strength !== "weak");
    return choices.length > 0 ? [{ line, choices }] : [];
  });

  // Any number of transfers may pay one order. All else is expected once, so other lines may claim it too.
  const claims = chosen.flatMap(({ line, choices: [choice] }) =>
    choice?.expected ? { line, ...choice.expected } : [],
  );
  const sums = [...new Set(claims.map(({ line }) => line.amountMinor))];
  const span = [lines[0]?.bookedOn, lines.at(-1)?.bookedOn];
  const orderIds = claims.flatMap(({ orderId }) => orderId ?? []);
  const rivals = claims.length === 0 ? [] : await sql.query<Line>(RIVALS, [sums, ...span, orderIds]);
  const suggestClaimed = suggester({
    expected: [...new Map(claims.map((c) => [c.id, c])).values()],
    orders: new Map(),
  });
  const claimants = Map.groupBy(
    [...rivals, ...sums.flatMap((sum) => unstored?.get(sum) ?? [])].flatMap((line) => {
      const suggestions = suggestClaimed(line);
      return suggestions.map(({ id }) => ({ key: `${id} ${line.amountMinor}`, suggestions }));
    }),
    ({ key }) => key,
  );

  const takenMinor = new Map<string, number>();
  const fits = (line: Line, choice: Suggestion): boolean => {
    if (!choice.expected) return true;
    const alike = claimants.get(`${choice.id} ${line.amountMinor}`) ?? [];
    const count = alike.filter(({ suggestions }) => isContested(choice, suggestions)).length;
    const [sum, whole] = [Math.abs(line.amountMinor), Math.abs(choice.amountMinor)];
    const taken = sum + (takenMinor.get(choice.id) ?? 0);
    // Equal parts of a payout are no rivals, as long as it has room for them all.
    const hasRoom = count * sum <= whole && taken <= whole;
    if (hasRoom) takenMinor.set(choice.id, taken);
    else hasTies = true;
    return hasRoom;
  };
  const isNamed = ({ choices }: (typeof chosen)[number]): number => Number(choices[0]?.strength === "named");
  const matches = chosen
    .sort((a, b) => isNamed(b) - isNamed(a))
    .filter(({ line, choices }) => choices.every((choice) => fits(line, choice)))
    .map(({ line, choices }) => ({
      line,
      parts: choices.map(
        ({ kind, id, orderId, amountMinor, reason }): Part => ({
          kind,
          id,
          orderId,
          reason,
          amountMinor: choices.length === 1 ? line.amountMinor : amountMinor,
          orderRevision: kind === "order" ? candidates.orders.get(id)?.revision : undefined,
        }),
      ),
    }));
  // Once a failed payout's credit is matched, the debit that took it back has a candidate.
  hasTies ||= claims.some(({ isDoubtful }) => isDoubtful);
  return { matches, hasTies };
}

/** Which of a dry run's new lines would be matched. */
export async function wouldMatch(engine: Engine, added: Line[]): Promise<Set<string>> {
  const lines = added.filter(({ status }) => status === "unmatched");
  const bySum = Map.groupBy(lines, ({ amountMinor }) => amountMinor);
  const matched = new Set<string>();
  for (let at = 0; at < lines.length; at += LINES_AT_ONCE) {
    const { matches } = await planMatches(engine, engine.db, lines.slice(at, at + LINES_AT_ONCE), bySum);
    for (const { line } of matches) matched.add(line.id);
  }
  return matched;
}

// A line whose match a person has undone is left to people.
const NEXT = `
  select id, ${dayText("booked_on")} as day, position from paidonce.statement_lines
  where status = 'unmatched' and revision = 0 and (booked_on, position) > ($1::date, $2::bigint)
  order by booked_on, position limit ${LINES_AT_ONCE}`;

// The concatenation keeps the planner to the ids, and off the indexes of all unmatched lines.
const STILL_UNMATCHED = `
  select ${LINE_FIELDS} from paidonce.statement_lines where id = any($1) and status || '' = 'unmatched' and revision = 0
  order by booked_on, position`;

/** A match can leave another line with only one candidate, which the next pass finds. */
const PASSES_MAX = 3;

/** Matches every line that it safely can, and counts them. */
export async function matchUnmatched(engine: Engine, cause: Cause): Promise<number> {
  let matched = 0;
  for (let pass = 1; pass <= PASSES_MAX; pass++) {
    const before = matched;
    let hasTies = false;
    let after: { day: string; position: number } | undefined = { day: "0001-01-01", position: 0 };
    while (after) {
      const rows: { id: string; day: string; position: number }[] = await engine.db.query(NEXT, [
        after.day,
        after.position,
      ]);
      const ids = rows.map(({ id }) => id);
      const results = await commitBatch<string, string | null>(engine, ids, async (tx, batch) => {
        await lockLines(tx);
        const plan = await planMatches(engine, tx, await tx.query<Line>(STILL_UNMATCHED, [batch]));
        await bookMatches(engine, tx, plan.matches, cause);
        hasTies ||= plan.hasTies;
        const done = new Set(plan.matches.map(({ line }) => line.id));
        return batch.map((id) => (done.has(id) ? id : null));
      });
      for (const [index, result] of results.entries()) {
        if (typeof result === "string") matched++;
        else if (result)
          engine.log.error({ lineId: ids[index], error: messageOf(result) }, "a line could not be matched");
      }
      after = rows.length === LINES_AT_ONCE ? rows.at(-1) : undefined;
    }
    if (!hasTies || matched === before) break;
  }
  return matched;
}

/** For payouts, transfers and refunds that became known after their lines were imported. */
export async function matchLines(engine: Engine): Promise<{ matched: number }> {
  await dropOldUploads(engine);
  const matched = await matchUnmatched(engine, { cause: "engine" });
  if (matched > 0) await reviewPayoutCases(engine);
  return { matched };
}
