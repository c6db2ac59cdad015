import type { StatementLine } from "../../core/shapes/statements.ts";
import type { Sql } from "../../platform/database/database.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { DAY, type Instant } from "../../platform/time.ts";

export interface Line extends Omit<StatementLine, "matches" | "suggestions"> {
  /** The orders whose references its text quotes. */
  orderIds: string[];
  /** That of the file which first brought it. */
  format: string;
}

/** SQL for a date as YYYY-MM-DD, whatever the connection's `DateStyle`. */
export function dayText(column: string): string {
  return `to_char(${column}, 'YYYY-MM-DD')`;
}

export const LINE_FIELDS = `id, bank, ${dayText("booked_on")} as "bookedOn", ${dayText("value_on")} as "valueOn",
  amount_minor as "amountMinor", currency, text, order_ids as "orderIds", status, revision,
  split_part(fingerprints[1], ':', 1) as format`;

/** How many lines one transaction stores or matches. */
export const LINES_AT_ONCE = 500;

/**
 * Whoever stores or matches lines holds this, before any other lock. It is one for all banks, because whether a payout
 * has only one candidate depends on the lines of each.
 */
export async function lockLines(tx: Sql): Promise<void> {
  await tx.query("select pg_advisory_xact_lock(hashtext('paidonce statement lines'))");
}

export async function readLine(sql: Sql, lineId: string): Promise<Line> {
  const [line] = await sql.query<Line>(`select ${LINE_FIELDS} from paidonce.statement_lines where id = $1`, [
    validate(id, lineId),
  ]);
  if (!line) throw notFound("statement line", lineId);
  return line;
}

/** A bank gives only the day. Its noon in UTC is on that day in nearly every time zone. */
export function noonOf(day: string): Instant {
  return Date.parse(day) + DAY / 2;
}
