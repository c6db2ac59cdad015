import type { Engine } from "../../core/engine/engine.ts";
import { ACTION_FIELDS, type ActionRecord, endingOf } from "../../core/records/actions.ts";
import { readRecord } from "../../core/records/load.ts";
import { HISTORY, LEDGER } from "../../core/records/tables.ts";
import { orderOf } from "../../core/rules/draft.ts";
import type { Cause, CauseKind, HistoryRow, LedgerRow } from "../../core/rules/record.ts";
import type { TimelineEntry } from "../../core/shapes/orders.ts";
import { NOTICE_FIELDS, type NoticeRecord } from "../../flows/notices/list.ts";
import { EVENT_FIELDS, type EventRecord } from "../../inbox/events.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { type Instant, isoTime } from "../../platform/time.ts";

type Entry = Pick<TimelineEntry, "kind" | "text"> & Partial<Cause> & { at: Instant };

const LOOKED_BECAUSE: Partial<Record<CauseKind, string>> = {
  event: "because of a webhook",
  return: "because the buyer came back",
  sweep: "on the sweeper's round",
  reconciliation: "during reconciliation",
  import: "during an import",
};

/** Answers "what happened to this payment", oldest first. */
export async function orderTimeline(engine: Engine, orderId: string): Promise<TimelineEntry[]> {
  validate(id, orderId);
  const entries = await engine.db.snapshot(async (tx): Promise<Entry[]> => {
    const record = await readRecord(tx, { orderId });
    const { createdAt, amountMinor, currency } = orderOf(record);
    const events = await tx.query<EventRecord>(
      `select ${EVENT_FIELDS} from paidonce.events where order_id = $1 order by id`,
      [orderId],
    );
    const history = await tx.query<HistoryRow>(
      `select ${HISTORY.fields} from paidonce.history where order_id = $1 order by revision`,
      [orderId],
    );
    const ledger = await tx.query<LedgerRow>(
      `select ${LEDGER.fields} from paidonce.ledger where payment_id = any($1) order by sequence`,
      [record.payments.map((payment) => payment.id)],
    );
    const notices = await tx.query<NoticeRecord>(
      `select ${NOTICE_FIELDS} from paidonce.notices t where stream = $1 order by sequence`,
      [orderId],
    );
    const actions = await tx.query<ActionRecord>(
      `select ${ACTION_FIELDS} from paidonce.actions where order_id = $1 order by position`,
      [orderId],
    );
    return [
      { at: createdAt, kind: "order", text: `The order was created for ${describeAmount(amountMinor, currency)}.` },
      ...events.map((event) => deliveryEntry(engine, event)),
      ...actions.map(actionEntry),
      ...history.flatMap(historyEntries),
      ...ledger.map(ledgerEntry),
      ...notices.map(noticeEntry),
    ];
  });
  // The sort is stable, so what happened at one instant stays in the order of cause and effect above.
  return entries
    .sort((a, b) => a.at - b.at)
    .map(({ at, kind, text, cause = null, eventId, actor = null }) => ({
      at: isoTime(at),
      kind,
      text,
      cause,
      eventId: eventId ? String(eventId) : null,
      actor,
    }));
}

function deliveryEntry(
  { accounts }: Engine,
  { id: eventId, accountId, type, status, detail, receivedAt }: EventRecord,
): Entry {
  const text = `"${accounts.nameOf(accountId)}" delivered a ${type} webhook (${status}).${detail ? ` ${detail}` : ""}`;
  return { at: receivedAt, kind: "delivery", text, eventId };
}

function actionEntry({ at, actor, text }: ActionRecord): Entry {
  return { at, kind: "action", text: `${actor} ${endingOf({ text })}`, cause: "operator", actor };
}

function historyEntries({ at, steps, cause, eventId, actor }: HistoryRow): Entry[] {
  const because = LOOKED_BECAUSE[cause];
  const lookUp = because ? [{ kind: "look_up" as const, text: `We asked the provider ${because}.` }] : [];
  return [...lookUp, ...steps].map((step) => ({ ...step, at, cause, eventId, actor }));
}

function ledgerEntry({
  postedAt,
  kind,
  debit,
  credit,
  amountMinor,
  currency,
  cause,
  eventId,
  actor,
}: LedgerRow): Entry {
  const text = `The ledger debited ${debit} and credited ${credit} with ${describeAmount(amountMinor, currency)} (${kind}).`;
  return { at: postedAt, kind: "ledger", text, cause, eventId, actor };
}

function noticeEntry({ type, destination, status, createdAt, deliveredAt, lastError }: NoticeRecord): Entry {
  const how = status === "delivered" ? "was delivered" : `is ${status}${lastError ? ` (${lastError})` : ""}`;
  return {
    at: deliveredAt ?? createdAt,
    kind: "notice",
    text: `The ${type} notice to the ${destination.replace("_", "' ")} ${how}.`,
  };
}
