import type { Sql } from "../../platform/database/database.ts";
import { ERASED } from "./blank.ts";

// An upload can't be searched, and its operator still has the file.
const ERASE = `
  with uploads as (delete from paidonce.statement_uploads), lines as (
    update paidonce.statement_lines set text = '${ERASED}' where id = any(array(
      select unnest($1::text[])
      union select id from paidonce.statement_lines where order_ids && $2::text[]
      union select line_id from paidonce.statement_matches where order_id = any($2)
      union select id from paidonce.statement_lines
      where cardinality($3::text[]) > 0 and strpos(text, '@') > 0
        and exists (select from unnest($3::text[]) email where strpos(lower(text), lower(email)) > 0)))
    returning id)
  update paidonce.statement_matches set reason = '${ERASED}' where line_id in (select id from lines) and reason <> ''`;

interface Whose {
  lineIds?: string[];
  /** Lines that quote these orders, or were ever matched to them. */
  orderIds?: string[];
  emails?: string[];
}

/** A statement line's text names its payer, and often their account. Its date and sum stay. */
export async function eraseLines(sql: Sql, { lineIds = [], orderIds = [], emails = [] }: Whose): Promise<void> {
  await sql.query(ERASE, [lineIds, orderIds, emails]);
}
