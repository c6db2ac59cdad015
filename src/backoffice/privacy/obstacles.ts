import type { Engine } from "../../core/engine/engine.ts";
import { SHOP } from "../../core/records/notices.ts";
import type { CaseKind } from "../../core/rules/case-kinds.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { isUnfinished } from "../../core/rules/operation-rows.ts";
import type { OrderRecord, OrderRow } from "../../core/rules/record.ts";
import { holdsMoney, isCovered, needsPaying } from "../../core/rules/sums.ts";
import type { Sql } from "../../platform/database/database.ts";
import { type FieldProblem, PaidonceError } from "../../platform/errors.ts";

/** The cases about an outcome that has not come. */
const WAITS: CaseKind[] = [
  "dispute_open",
  "refund_overdue",
  "processing_overdue",
  "operation_unknown",
  "payment_unclear",
  "refund_unclear",
  "dispute_unclear",
];

/** An order that holds no money, and can simply be cancelled. A period's order is its membership's to cancel. */
export function isUnpaidOrder(record: OrderRecord): boolean {
  const { status, kind } = orderOf(record);
  return status === "pending" && kind !== "membership" && !holdsMoney(record);
}

function obstacleIn(record: OrderRecord): string | undefined {
  const order = orderOf(record);
  const openCase = record.cases.find(({ status }) => status === "open");
  // A provider may never give an outcome. Once a person has closed the case about that, nothing waits for one.
  const givenUp = new Set(
    record.cases
      .filter(({ status, decided, kind }) => status === "resolved" && decided && WAITS.includes(kind))
      .flatMap(({ evidence }) => [evidence.disputeId, evidence.refundId, evidence.attemptId, evidence.operationId]),
  );
  const awaited = <Row extends { id: string }>(rows: Row[]): Row[] => rows.filter(({ id }) => !givenUp.has(id));
  if (awaited(record.disputes).some(({ status }) => status === "open"))
    return "has an open dispute. Wait for its outcome";
  if (openCase) return `has the open case ${openCase.id}. Resolve it`;
  if (order.reservedMinor > 0) return "has money reserved. Capture or release it";
  const inFlight =
    awaited(record.operations).some(isUnfinished) ||
    awaited(record.refunds).some(({ status }) => status === "pending") ||
    awaited(record.attempts).some(({ status }) => status === "processing");
  if (inFlight) return "has a payment or refund on its way. Wait for its outcome";
  // One that has shipped and was paid in part can't be cancelled, and the rest may never come.
  const staysOwing = order.terms === "accepted" || (order.status === "confirmed" && order.paidMinor > 0);
  if (needsPaying(order) && !staysOwing && !isUnpaidOrder(record))
    return "is still to be paid. Cancel it, or wait for the money";
  if (order.kind === "sale" && order.status === "paid" && isCovered(order))
    return "is paid and not yet confirmed. Confirm or refund it";
  return undefined;
}

// A notice that no process has ever tried may have nowhere to go, and would then wait for good.
const UNDELIVERED = `
  select distinct stream as id from paidonce.notices
  where stream = any($1) and destination = '${SHOP}' and status = 'pending' and ($2 or tries > 0)`;

export async function noticeObstacles({ settings }: Engine, sql: Sql, streams: string[]): Promise<FieldProblem[]> {
  const rows = await sql.query<{ id: string }>(UNDELIVERED, [streams, Boolean(settings.on ?? settings.notify)]);
  return rows.map(({ id }) => ({ field: id, message: "has a notice that the shop has not taken. Wait for that" }));
}

/** The streams whose notices show this order. A period's order has its membership's id as its reference. */
export function streamsShowing({ id, kind, reference }: OrderRow): string[] {
  return kind === "membership" && reference ? [id, reference] : [id];
}

/** Why each of these orders still needs its personal data. Those that don't are left out. */
export async function orderObstacles(engine: Engine, sql: Sql, records: OrderRecord[]): Promise<FieldProblem[]> {
  const waiting = await noticeObstacles(engine, sql, records.map(orderOf).flatMap(streamsShowing));
  const unheard = new Map(waiting.map(({ field, message }) => [field, message]));
  return records.flatMap((record) => {
    const order = orderOf(record);
    const message =
      obstacleIn(record) ??
      streamsShowing(order)
        .map((stream) => unheard.get(stream))
        .find(Boolean);
    return message ? { field: order.id, message } : [];
  });
}

const OBSTACLES_SHOWN_MAX = 10;

export function refuseIfAny(obstacles: FieldProblem[]): void {
  if (obstacles.length === 0) return;
  const shown = obstacles.slice(0, OBSTACLES_SHOWN_MAX);
  const sentences = shown.map(({ field, message }) => `${field} ${message}.`);
  if (obstacles.length > shown.length) sentences.push(`There are ${obstacles.length - shown.length} more.`);
  throw new PaidonceError("data_in_use", `The data is still needed. ${sentences.join(" ")}`, shown);
}
