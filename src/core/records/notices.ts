import type { Sql } from "../../platform/database/database.ts";
import { Table, toJson } from "../../platform/database/table.ts";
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
}

const NOTICES = new Table<NoticeRow>("notices", {
  fixed: {
    id: "text",
    destination: "text",
    stream: "text",
    sequence: "integer",
    type: "text",
    body: "text",
    revision: "integer",
    createdAt: "time",
    dueAt: "time",
  },
});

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
  return `${NOTICES.insert(parameter)} where x.destination = '${SHOP}'
    or (select d.types ? x.type from paidonce.destinations d where d.name = x.destination) on conflict (id) do nothing`;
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
