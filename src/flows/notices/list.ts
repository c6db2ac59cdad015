import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { clearCase } from "../../core/records/cases.ts";
import { bytesOfOrder } from "../../core/records/load.ts";
import { withOwners } from "../../core/records/owners.ts";
import { NOTICE_STATUSES } from "../../core/shapes/enums.ts";
import type { Notice, Resent } from "../../core/shapes/support.ts";
import {
  betweenInLog,
  conditionOf,
  type Listing,
  listRows,
  type Page,
  pageQuery,
} from "../../platform/database/pages.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { datesOf, datesQuery } from "../../platform/dates.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import { readBody, SMALL_BODY } from "./bodies.ts";

export interface NoticeRecord extends Omit<Notice, "data" | "owner" | "createdAt" | "deliveredAt"> {
  createdAt: Instant;
  deliveredAt: Instant | null;
}

export const NOTICE_FIELDS = `id, type, destination, status, case when stream like 'ord\\_%' then stream end as "orderId", sequence, tries,
  last_error as "lastError", ${instant("created_at")} as "createdAt", ${instant("delivered_at")} as "deliveredAt"`;

type WithBody = NoticeRecord & { body: string | null };

const WITH_BODY = `${NOTICE_FIELDS}, ${SMALL_BODY} as body`;

async function noticeViews({ db }: Engine, rows: WithBody[]): Promise<Notice[]> {
  const notices = await Array.fromAsync(rows, async (row) => {
    const { id, type, destination, status, orderId, sequence, tries, lastError } = row;
    const times = { createdAt: isoTime(row.createdAt), deliveredAt: isoTime(row.deliveredAt) };
    const { data } = JSON.parse(row.body ?? (await readBody(db, id)));
    return { id, type, destination, status, orderId, sequence, data, tries, lastError, ...times };
  });
  return withOwners(db, notices, ({ orderId, data }) => ({
    orderId: orderId ?? data.orderId ?? data.order?.id,
    customerId: data.customerId ?? data.membership?.customerId,
  }));
}

const noticeFilters = { type: id.optional(), destination: id.optional(), orderId: id.optional(), ...datesQuery };

function noticeConditions(query: z.output<z.ZodObject<typeof noticeFilters>>): Listing["filters"] {
  return {
    "type = ?": query.type,
    "destination = ?": query.destination,
    "stream = ?": query.orderId,
    ...betweenInLog("notices", "position", "created_at", datesOf(query)),
  };
}

export const noticesQuery = z.strictObject({
  ...pageQuery,
  status: z.enum(NOTICE_STATUSES).optional(),
  ...noticeFilters,
});

export async function listNotices(engine: Engine, query: z.input<typeof noticesQuery> = {}): Promise<Page<Notice>> {
  const { status, cursor, limit, ...wanted } = validate(noticesQuery, query);
  // Pending notices are those in the queue's index.
  const queued = { "(due_at is not null) = ?": status === "pending" || undefined };
  const filters = { ...queued, "status = ?": status, ...noticeConditions(wanted) };
  const { data, next } = await listRows<WithBody>(engine.db, {
    table: "notices",
    fields: WITH_BODY,
    bytes: `octet_length(t.body) + ${bytesOfOrder("t.stream")}`,
    filters,
    cursor,
    limit,
  });
  return { data: await noticeViews(engine, data), next };
}

export async function getNotice(engine: Engine, noticeId: string): Promise<Notice> {
  const rows = await engine.db.query<WithBody>(`select ${WITH_BODY} from paidonce.notices t where id = $1`, [noticeId]);
  const [notice] = await noticeViews(engine, rows);
  if (!notice) throw notFound("notice", noticeId);
  return notice;
}

/** Sends a parked or failing notice now, under the same id. Any other is left as it is. */
export async function resendNotice(engine: Engine, noticeId: string, by?: Acting): Promise<Notice> {
  await engine.db.query(
    `update paidonce.notices set tries = case status when 'parked' then 0 else tries end, status = 'pending', due_at = ${timestamp("$2")}
     where id = $1 and status in ('parked', 'pending')`,
    [validate(id, noticeId), engine.clock.now()],
  );
  const notice = await getNotice(engine, noticeId);
  const text = `asked for the ${notice.type} notice to the ${notice.destination} to be sent again`;
  await keepAction(engine, by, text, { subjectId: noticeId, orderId: notice.orderId });
  await clearCase(engine, { kind: "notice_parked", about: noticeId });
  engine.wake(`notices:${notice.destination}`);
  return notice;
}

export const resendInput = z.strictObject(noticeFilters);

/** Sends every parked or failing notice that matches. They are queued in one statement, so none can overtake an earlier one. */
export async function resendNotices(
  engine: Engine,
  input: z.input<typeof resendInput> = {},
  by?: Acting,
): Promise<Resent> {
  const { sql, values } = conditionOf(noticeConditions(validate(resendInput, input)), 2);
  const rows = await engine.db.plainTransaction((tx) =>
    tx.query<{ id: string; destination: string; wasParked: boolean }>(
      `update paidonce.notices set tries = case status when 'parked' then 0 else tries end, status = 'pending', due_at = ${timestamp("$1")}
       where (status = 'parked' or due_at is not null and last_error is not null) and ${sql}
       returning id, destination, tries = 0 as "wasParked"`,
      [engine.clock.now(), ...values],
    ),
  );
  if (rows.length > 0) await keepAction(engine, by, `asked for notices to be sent again (${rows.length})`);
  for (const destination of new Set(rows.map((row) => row.destination))) engine.wake(`notices:${destination}`);
  for (const { id: about, wasParked } of rows) if (wasParked) await clearCase(engine, { kind: "notice_parked", about });
  return { resent: rows.length };
}
