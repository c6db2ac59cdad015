import { NO_ORDER } from "../../core/records/notices.ts";
import { type Shown, shownAfter, shownRows } from "../../core/records/shown.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";

/** Several times an ordinary notice. */
const SMALL_BYTES = 8 * 1024;

/** SQL for the whole body of the notice `t`, with its order put in. It is null for one that needs `readBody`. */
export const SMALL_BODY = `case when t.revision is not null then (
    select overlay(t.body placing h.order_shown::text from strpos(t.body, '${NO_ORDER}') + 8 for 4)
    from paidonce.history h where h.order_id = t.stream and h.revision = t.revision
      and octet_length(t.body) + octet_length(h.order_shown::text) <= ${SMALL_BYTES})
  when octet_length(t.body) <= ${SMALL_BYTES} then t.body end`;

const BODY = `select body, ${shownRows("t.stream", "t.revision")} as rows from paidonce.notices t where id = $1`;

/** The whole body of any notice. A large one is read only when it is needed, so that a batch never holds many. */
export async function readBody(sql: Sql, noticeId: string): Promise<string> {
  const [notice] = await sql.query<{ body: string; rows: Shown[] | null }>(BODY, [noticeId]);
  const { body, rows } = required(notice, "the notice");
  return rows ? body.replace(NO_ORDER, () => `"order":${toJson(rows.reduce(shownAfter, null))}`) : body;
}
