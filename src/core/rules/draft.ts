import { required } from "../../platform/collections.ts";
import { PaidonceError } from "../../platform/errors.ts";
import type { Instant } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import type { Ids } from "./ids.ts";
import type { CardRow, Cause, HistoryRow, LedgerRow, OperationKind, OrderRecord, OrderRow, Step } from "./record.ts";

/** What the rules may know about an account: what its provider can do, never which provider it is. */
export interface AccountFacts {
  id: number;
  name: string;
  mode: Mode;
  canClose: boolean;
  watchAfterCloseMs: number;
  processingMs: number;
  reportsFees: boolean;
  refundsCarryOurId: boolean;
  guaranteesReservations: boolean;
  canRefund: boolean;
  keyLifetimeMs: Record<OperationKind, number>;
  /** How long the answer to each kind of call is waited for. */
  timeoutMs: Record<OperationKind | "other", number>;
}

export const NOTICE_TYPES = [
  "order.amended",
  "order.paid",
  "order.confirmed",
  "order.cancelled",
  "order.refunded",
  "refund.succeeded",
  "refund.failed",
  "dispute.opened",
  "dispute.won",
  "dispute.lost",
  "charge.declined",
  "payment.reversed",
  "card.saved",
  "case.opened",
  "access.started",
  "access.ended",
  "membership.renewed",
  "membership.payment_due",
  "membership.changed",
  "membership.trial_ending",
  "membership.renewal_coming",
  "membership.card_expiring",
  "membership.price_changed",
  "membership.cancelled",
  "membership.paused",
  "membership.resumed",
  "membership.ended",
] as const;

/** What a notice tells. `order.confirmed` means "ship". Later versions may add types. */
export type NoticeType = (typeof NOTICE_TYPES)[number];

export interface NoticeIntent {
  id: string;
  type: NoticeType;
  /** The refund, dispute, attempt, payment or case that it is about. Null for the order itself. */
  subjectId: string | null;
  sequence: number;
}

/** The append-only rows that a decision adds, beside its changes to the record. */
export interface Additions {
  ledger: LedgerRow[];
  notices: NoticeIntent[];
  history: HistoryRow[];
  cards: CardRow[];
}

export interface Moment extends Cause {
  now: Instant;
  ids: Ids;
  /** How long a second whole payment waits for a person before it is refunded. Null is for ever. */
  duplicateWaitMs?: number | null;
}

/** A private copy of an order's record for rules to write on. */
export interface Draft extends OrderRecord {
  readonly now: Instant;
  readonly ids: Ids;
  readonly duplicateWaitMs: number | null;
  readonly cause: Cause;
  readonly steps: Step[];
  readonly added: Additions;
}

function copied<Row>(rows: Row[]): Row[] {
  return rows.map((row) => ({ ...row }));
}

export function draftOf(
  record: OrderRecord,
  { now, ids, duplicateWaitMs = null, cause, eventId, actor }: Moment,
): Draft {
  return {
    order: record.order && { ...record.order },
    attempts: copied(record.attempts),
    payments: copied(record.payments),
    refunds: copied(record.refunds),
    disputes: copied(record.disputes),
    operations: copied(record.operations),
    cases: copied(record.cases),
    now,
    ids,
    duplicateWaitMs,
    cause: { cause, eventId, actor },
    steps: [],
    added: { ledger: [], notices: [], history: [], cards: [] },
  };
}

export function orderOf(record: OrderRecord): OrderRow {
  return required(record.order, "the order");
}

export function byId<Row extends { id: string }>(rows: Row[], id: string | null): Row {
  return required(
    rows.find((row) => row.id === id),
    `row ${id}`,
  );
}

/** Adds a line to the order's timeline. */
export function note(draft: Draft, kind: Step["kind"], text: string): void {
  draft.steps.push({ kind, text });
}

/** `occasion` tells apart notices of one type about one subject, such as a refund's second success. */
export function notify(draft: Draft, type: NoticeType, subjectId: string | null = null, occasion = 0): void {
  // What an import finds is history, which nobody is to act on again.
  if (draft.cause.cause === "import") return;
  const id = draft.ids.derive("ntc", type, subjectId ?? orderOf(draft).id, occasion);
  draft.added.notices.push({ id, type, subjectId, sequence: draft.order ? ++draft.order.noticeCount : 1 });
}

/** A change of state that the rules forbid. It is logged on the order, and changes nothing. */
export class RefusedTransition extends PaidonceError {}

/** Merges new facts in, keeping the same object if none differs, so that an unchanged row is not written. */
export function merged<Facts extends object>(stored: Facts, seen: Partial<Facts> | undefined): Facts {
  let result = stored;
  for (const key in seen) {
    const value = seen[key];
    if (value !== null && value !== undefined && value !== result[key]) result = { ...result, [key]: value };
  }
  return result;
}
