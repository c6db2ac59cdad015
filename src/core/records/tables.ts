import { Table } from "../../platform/database/table.ts";
import type {
  AttemptRow,
  CardRow,
  CaseRow,
  DisputeRow,
  HistoryRow,
  LedgerRow,
  OperationRow,
  OrderRow,
  PaymentRow,
  RefundRow,
} from "../rules/record.ts";
import type { Shown } from "./shown.ts";

const FEE = { feeMinor: "bigint", feeCurrency: "text" } as const;
const STATUS = { status: "text", statusAt: "time", stamp: "bigint" } as const;
const MONEY = { amountMinor: "bigint", currency: "text" } as const;
const CAUSE = { cause: "text", eventId: "bigint", actor: "text" } as const;

export const ORDERS = new Table<OrderRow>("orders", {
  fixed: {
    id: "text",
    key: "text",
    mode: "text",
    kind: "text",
    ...MONEY,
    customerId: "text",
    customerEmail: "text",
    reference: "text",
    description: "text",
    lines: "json",
    returnUrl: "text",
    metadata: "json",
    expiresAt: "time",
    createdAt: "time",
  },
  changing: {
    status: "text",
    dueMinor: "bigint",
    paidMinor: "bigint",
    refundedMinor: "bigint",
    refundingMinor: "bigint",
    disputedMinor: "bigint",
    reservedMinor: "bigint",
    creditedMinor: "bigint",
    toppedUpMinor: "bigint",
    buyerEmail: "text",
    confirmation: "text",
    awaitsCheck: "boolean",
    refusal: "text",
    terms: "text",
    shippable: "boolean",
    shipmentHeld: "boolean",
    transferChosenAt: "time",
    paidAt: "time",
    confirmedAt: "time",
    cancelledAt: "time",
    cancelReason: "text",
    revision: "integer",
    noticeCount: "integer",
    dueAt: "time",
  },
});

export const ATTEMPTS = new Table<AttemptRow>("attempts", {
  fixed: {
    id: "text",
    orderId: "text",
    accountId: "integer",
    kind: "text",
    ...MONEY,
    reserve: "boolean",
    cardConsent: "text",
    returned: "boolean",
    returnedAt: "time",
    unansweredStamp: "bigint",
    declinesWhenSent: "integer",
    createdAt: "time",
  },
  changing: {
    ...STATUS,
    payable: "boolean",
    holdsSlot: "boolean",
    checkoutId: "text",
    action: "json",
    details: "jsonb",
    declines: "json",
    declinesTold: "integer",
    tried: "boolean",
    writtenOff: "boolean",
    oddities: "json",
    reservation: "json",
    cardId: "text",
    lookedAt: "time",
    closeAt: "time",
    closeTriedAt: "time",
    endedAt: "time",
    overdueAt: "time",
    dueAt: "time",
  },
});

export const PAYMENTS = new Table<PaymentRow>("payments", {
  fixed: {
    id: "text",
    source: "text",
    accountId: "integer",
    mode: "text",
    reference: "text",
    ...MONEY,
    surchargeMinor: "bigint",
    indicative: "boolean",
    referenceKey: "text",
    bank: "text",
    foundBy: "text",
    paidAt: "time",
    recordedAt: "time",
  },
  changing: {
    orderId: "text",
    attemptId: "text",
    surplusMinor: "bigint",
    discountMinor: "bigint",
    writtenOffMinor: "bigint",
    creditedMinor: "bigint",
    ...FEE,
    method: "json",
    details: "jsonb",
    oddities: "json",
    entryCount: "integer",
    stamp: "bigint",
    reversedAt: "time",
    refundAt: "time",
    dueAt: "time",
  },
});

export const REFUNDS = new Table<RefundRow>("refunds", {
  fixed: {
    id: "text",
    paymentId: "text",
    origin: "text",
    paidFrom: "text",
    reason: "text",
    purpose: "text",
    returnedBeforeMinor: "bigint",
    createdAt: "time",
  },
  changing: {
    ...STATUS,
    reference: "text",
    amountMinor: "bigint",
    postedMinor: "bigint",
    ...FEE,
    failureReason: "text",
    unclear: "text",
    maybeOurs: "boolean",
    replacements: "json",
    withdrawn: "boolean",
    changes: "integer",
  },
});

export const DISPUTES = new Table<DisputeRow>("disputes", {
  fixed: { id: "text", paymentId: "text", createdAt: "time" },
  changing: {
    ...STATUS,
    reference: "text",
    amountMinor: "bigint",
    withdrawnMinor: "bigint",
    unclear: "text",
    inquiry: "boolean",
    ...FEE,
    reason: "text",
    respondBy: "time",
    changes: "integer",
  },
});

export const OPERATIONS = new Table<OperationRow>("operations", {
  fixed: { id: "text", kind: "text", accountId: "integer", attemptId: "text", ...MONEY, createdAt: "time" },
  changing: {
    status: "text",
    orderId: "text",
    paymentId: "text",
    releasesRest: "boolean",
    sends: "integer",
    mayResend: "boolean",
    problem: "text",
    firstSentAt: "time",
    sentAt: "time",
    deadline: "time",
    escalateAt: "time",
    dueAt: "time",
  },
});

export const CASES = new Table<CaseRow>("cases", {
  fixed: { id: "text", kind: "text", paymentId: "text", accountId: "integer" },
  changing: {
    status: "text",
    orderId: "text",
    summary: "text",
    evidence: "json",
    actions: "json",
    decided: "boolean",
    openings: "integer",
    openedAt: "time",
    resolvedAt: "time",
  },
});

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

export const CARDS = new Table<CardRow>("cards", {
  fixed: {
    id: "text",
    customerId: "text",
    accountId: "integer",
    attemptId: "text",
    token: "text",
    details: "json",
    brand: "text",
    last4: "text",
    expiryMonth: "integer",
    expiryYear: "integer",
    consent: "text",
    consentAt: "time",
    createdAt: "time",
  },
});
