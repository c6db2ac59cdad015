import { Table } from "../../platform/database/table.ts";
import {
  AMENDED_COLUMNS,
  ATTEMPT_COLUMNS,
  type AttemptRow,
  CARD_COLUMNS,
  CASE_COLUMNS,
  type CardRow,
  type CaseRow,
  DISPUTE_COLUMNS,
  type DisputeRow,
  type HistoryRow,
  type LedgerRow,
  OPERATION_COLUMNS,
  type OperationRow,
  ORDER_COLUMNS,
  type OrderRow,
  PAYMENT_COLUMNS,
  type PaymentRow,
  REFUND_COLUMNS,
  type RefundRow,
} from "../rules/record.ts";
import type { Shown } from "./shown.ts";

const MONEY = { amountMinor: "bigint", currency: "text" } as const;
const CAUSE = { cause: "text", eventId: "bigint", actor: "text" } as const;

export const ORDERS = new Table<OrderRow>("orders", ORDER_COLUMNS);
export const AMENDED_ORDERS = new Table<OrderRow>("orders", {
  fixed: {},
  changing: { ...ORDER_COLUMNS.changing, ...AMENDED_COLUMNS },
});
export const ATTEMPTS = new Table<AttemptRow>("attempts", ATTEMPT_COLUMNS);
export const PAYMENTS = new Table<PaymentRow>("payments", PAYMENT_COLUMNS);
export const REFUNDS = new Table<RefundRow>("refunds", REFUND_COLUMNS);
export const DISPUTES = new Table<DisputeRow>("disputes", DISPUTE_COLUMNS);
export const OPERATIONS = new Table<OperationRow>("operations", OPERATION_COLUMNS);
export const CASES = new Table<CaseRow>("cases", CASE_COLUMNS);

export const LEDGER = new Table<LedgerRow>("ledger", {
  fixed: {
    subjectKind: "text",
    paymentId: "text",
    sequence: "integer",
    kind: "text",
    debit: "text",
    credit: "text",
    ...MONEY,
    mode: "text",
    accountId: "integer",
    method: "text",
    subjectId: "text",
    customerId: "text",
    bank: "text",
    ...CAUSE,
    postedAt: "time",
  },
});

const HISTORY_COLUMNS = { orderId: "text", revision: "integer", at: "time", ...CAUSE, steps: "json" } as const;

export const HISTORY = new Table<HistoryRow>("history", { fixed: HISTORY_COLUMNS });

/** History with the copy of the order that its notices carry. Only notices read that copy. */
export const HISTORY_WITH_ORDER = new Table<HistoryRow & Shown>("history", {
  fixed: { ...HISTORY_COLUMNS, orderShown: "json", orderChanges: "json" },
});

export const CARDS = new Table<CardRow>("cards", CARD_COLUMNS);
