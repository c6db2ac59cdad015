import type { Sql } from "../../platform/database/database.ts";
import { LEASE_MS, type Leased } from "../../platform/database/queue.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import type { Engine } from "../engine/engine.ts";
import { byId, type NoticeIntent } from "../rules/draft.ts";
import type { OrderRecord } from "../rules/record.ts";
import type { Order } from "../shapes/orders.ts";
import { attemptView, caseView, disputeView, paymentView, refundView } from "./views.ts";

export interface NoticeRow {
  id: string;
  destination: string;
  stream: string;
  sequence: number;
  type: string;
  body: string;
  /** The entry in its order's history that holds the order for its body. */
  revision?: number | undefined;
  createdAt: Instant;
  dueAt: Instant;
  /** It is written leased to this process, or finished because nobody takes it. Otherwise it waits for a claim. */
  start?: "leased" | "finished";
}

export interface ClaimedNotice extends Leased, Pick<NoticeRow, "stream" | "sequence" | "type" | "body" | "createdAt"> {
  id: string;
  /** The shop's handler has finished with it. */
  handled: boolean;
  /** The handlers and `notify` types that the shop has and this process lacks, and whether each is missing. */
  elsewhere: Record<string, boolean> | null;
}

/** Where the order goes in a stored body. It comes before any text of a user's. */
export const NO_ORDER = '"order":null';

/** The shop's handlers and its `notify` address. */
export const SHOP = "shop";

function subjectOf(engine: Engine, record: OrderRecord, { type, subjectId }: NoticeIntent): object | undefined {
  switch (type.split(".")[0]) {
    case "refund":
      return { refund: refundView(record, byId(record.refunds, subjectId)) };
    case "dispute":
      return { dispute: disputeView(record, byId(record.disputes, subjectId)) };
    case "charge":
    case "card":
      return { attempt: attemptView(engine, byId(record.attempts, subjectId)) };
    case "payment":
      return { payment: paymentView(engine, record, byId(record.payments, subjectId)) };
    case "case":
      return { case: caseView(engine, byId(record.cases, subjectId)) };
  }
}

/** The body is fixed here, in the transaction that made it true, and every delivery sends the same bytes. */
export function shopNotice(
  { id, type, stream, sequence }: Pick<NoticeIntent, "id" | "type" | "sequence"> & { stream: string },
  { order, ...more }: { order: Order | null } & Record<string, unknown>,
  now: Instant,
): NoticeRow {
  const body = toJson({ type, timestamp: isoTime(now), data: { order, sequence, ...more } });
  return { id, destination: SHOP, stream, sequence, type, body, createdAt: now, dueAt: now };
}

/** SQL that writes the shop's notices, and those of any other destination that subscribes to their type. */
export function insertNotices(parameter: string): string {
  return `
    insert into paidonce.notices (id, destination, stream, sequence, type, body, revision, created_at,
      status, due_at, handled_at, delivered_at, tries, lease, leased_until)
    select id, destination, stream, sequence, type, body, revision, made,
      case start when 'finished' then 'delivered' else 'pending' end,
      case when start is distinct from 'finished' then ${timestamp('"dueAt"')} end,
      case start when 'finished' then made end, case start when 'finished' then made end, (start is not null)::integer,
      case start when 'leased' then 0 end, case start when 'leased' then made + interval '${LEASE_MS} ms' end
    from (select *, ${timestamp('"createdAt"')} as made from json_to_recordset(${parameter}) as x(id text, destination text,
      stream text, sequence integer, type text, body text, revision integer, "createdAt" float8, "dueAt" float8, start text)) x
    where destination = '${SHOP}' or (select d.types ? x.type from paidonce.destinations d where d.name = x.destination)
    on conflict (id) do nothing`;
}

const INSERT = insertNotices("$1");

/** For notices that don't come from a change to an order's record. */
export async function writeNotices(tx: Sql, notices: NoticeRow[]): Promise<void> {
  if (notices.length > 0) await tx.query(INSERT, [toJson(notices)]);
}

export function composeNotices(
  engine: Engine,
  record: OrderRecord,
  intents: NoticeIntent[],
  now: Instant,
): NoticeRow[] {
  return intents.map((intent) => {
    const place = { ...intent, stream: record.order?.id ?? intent.id };
    const notice = shopNotice(place, { order: null, ...subjectOf(engine, record, intent) }, now);
    notice.revision = record.order?.revision;
    return notice;
  });
}
