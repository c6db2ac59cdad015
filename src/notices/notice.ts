import type { Attempt, Case, Dispute, Order, Payment, Refund } from "../books/views.ts";
import { attemptView, caseView, disputeView, paymentView, refundView } from "../books/views.ts";
import type { Sql, Transaction } from "../database/database.ts";
import { Table, toJson } from "../database/table.ts";
import type { Engine } from "../engine/engine.ts";
import type { Entitlement } from "../entitlements/rules.ts";
import type { Membership, PaymentDueReason } from "../memberships/membership.ts";
import { type Instant, isoTime } from "../platform/time.ts";
import type { Book } from "../rules/book.ts";
import { byId, type NoticeIntent, type NoticeType } from "../rules/draft.ts";

/** What each type of notice carries. `order` is as it stood then, and is null only where there is no order. */
export interface NoticeData {
  /** The order is covered for the first time. */
  "order.paid": { order: Order };
  /** Ship it. An order has at most one. */
  "order.confirmed": { order: Order };
  "order.cancelled": { order: Order };
  /** Nothing is left of what was paid. */
  "order.refunded": { order: Order };
  "refund.succeeded": { order: Order | null; refund: Refund };
  "refund.failed": { order: Order | null; refund: Refund };
  "dispute.opened": { order: Order | null; dispute: Dispute };
  "dispute.won": { order: Order | null; dispute: Dispute };
  "dispute.lost": { order: Order | null; dispute: Dispute };
  /** A saved card could not be charged. The buyer can pay at `order.payUrl`. */
  "charge.declined": { order: Order; attempt: Attempt };
  "card.saved": { order: Order; attempt: Attempt };
  "payment.reversed": { order: Order; payment: Payment };
  "case.opened": { order: Order | null; case: Case };
  /** The customer may use it from now on. A renewal, or another grant taking over, sends nothing. */
  "access.started": { order: null; customerId: string; entitlement: Entitlement };
  /** It was withdrawn, or ran out. */
  "access.ended": { order: null; customerId: string; entitlement: Entitlement };
  /** A period is paid, the first one too. */
  "membership.renewed": { order: Order; membership: Membership };
  /** A period needs the member, who can pay at `order.payUrl`. It is sent again after each decline. */
  "membership.payment_due": { order: Order; membership: Membership; reason: PaymentDueReason };
  "membership.ended": { order: Order | null; membership: Membership };
}

/** What a handler is given. */
export type HandledNotice<Type extends NoticeType = NoticeType> = NoticeData[Type] & {
  /** The same on every delivery, and after a restore from backup. Dedupe effects outside the database by it. */
  id: string;
  type: Type;
  timestamp: string;
  /** Counts from 1 the notices of one order, of one membership, or of one customer's access. */
  sequence: number;
  /**
   * Runs `work` in a transaction that also marks this notice as done, so that its rows are written exactly once.
   * On a redelivery after it has committed, `work` is skipped. Call it at most once, and await it.
   */
  transaction(work: (tx: Transaction) => unknown): Promise<void>;
};

/** The shop's handlers, by type of notice. `false` says that a handler which it once had is gone on purpose. */
export type NoticeHandlers = { [Type in NoticeType]?: ((notice: HandledNotice<Type>) => unknown) | false };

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

function subjectOf(engine: Engine, book: Book, { type, subjectId }: NoticeIntent): object | undefined {
  switch (type.split(".")[0]) {
    case "refund":
      return { refund: refundView(book, byId(book.refunds, subjectId)) };
    case "dispute":
      return { dispute: disputeView(book, byId(book.disputes, subjectId)) };
    case "charge":
    case "card":
      return { attempt: attemptView(engine, byId(book.attempts, subjectId)) };
    case "payment":
      return { payment: paymentView(engine, book, byId(book.payments, subjectId)) };
    case "case":
      return { case: caseView(engine, byId(book.cases, subjectId)) };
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

/** SQL that writes the notices which are wanted. The shop's always are. */
export function insertNotices(parameter: string): string {
  return `${NOTICES.insert(parameter)} where x.destination = '${SHOP}'
    or (select d.types ? x.type from paidonce.destinations d where d.name = x.destination) on conflict (id) do nothing`;
}

const INSERT = insertNotices("$1");

/** For notices that no change to a book brings with it. */
export async function writeNotices(tx: Sql, notices: NoticeRow[]): Promise<void> {
  if (notices.length > 0) await tx.query(INSERT, [toJson(notices)]);
}

export function composeNotices(engine: Engine, book: Book, intents: NoticeIntent[], now: Instant): NoticeRow[] {
  return intents.map((intent) => {
    const place = { ...intent, stream: book.order?.id ?? intent.id };
    const notice = shopNotice(place, { order: null, ...subjectOf(engine, book, intent) }, now);
    notice.revision = book.order?.revision;
    return notice;
  });
}
