import {
  bigint,
  boolean,
  integer,
  json,
  jsonb,
  nullable,
  oneOf,
  type RowOf,
  text,
  time,
} from "../../platform/columns.ts";
import type { Instant } from "../../platform/time.ts";
import type { AttemptKind, CheckoutAction, OrderLine } from "../../providers/contract/adapter.ts";
import type {
  DeclineSnapshot,
  Details,
  DisputeStatus,
  Mode,
  PaymentMethod,
  RefundStatus,
  ReservationSnapshot,
} from "../../providers/contract/snapshot.ts";
import type { CaseKind } from "./case-kinds.ts";

/** An order with its attempts, payments, refunds, disputes, operations and cases: the unit that is locked, decided on and written. */
export interface OrderRecord {
  /** Null for the record of a payment in suspense. */
  order: OrderRow | null;
  attempts: AttemptRow[];
  payments: PaymentRow[];
  refunds: RefundRow[];
  disputes: DisputeRow[];
  operations: OperationRow[];
  cases: CaseRow[];
}

export const ORDER_STATUSES = ["pending", "paid", "confirmed", "cancelled", "refunded"] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

/**
 * `card_setup` saves a card and owes nothing. `membership` is one period of the membership that `reference` names,
 * and `purchase` one transaction of the purchase that it names. `imported` holds one payment that another system took.
 */
export type OrderKind = "sale" | "top_up" | "card_setup" | "membership" | "purchase" | "imported";

/**
 * Who moves a paid order to `confirmed`: nobody, the shop's `confirm` function, or a call from the shop.
 * It is `unattended` while the shop has one of the last two, and no running process does.
 */
type Confirmation = "automatic" | "check" | "manual" | "unattended";

const MONEY = { amountMinor: bigint, currency: text };

interface Amendment {
  id: string;
  at: Instant;
  fromMinor: number;
  amountMinor: number;
  /** Keyed hashes of what the order was for, and of what was asked. They recognise a retry. */
  was: string;
  asked: string;
  /** It took a paid order back to `pending`. */
  reopened: boolean;
  /** The payments, refunds, disputes and ended reservations that it took into account. Only the latest keeps them. */
  counted: string[];
}

/** Only an amendment changes these, so other updates leave them out. */
export const AMENDED_COLUMNS = {
  amountMinor: bigint,
  description: nullable(text),
  lines: nullable(json<OrderLine[]>()),
  expiresAt: nullable(time),
  amendments: nullable(json<Amendment[]>()),
};

export const ORDER_COLUMNS = {
  fixed: {
    id: text,
    key: text,
    mode: oneOf<Mode>(),
    kind: oneOf<OrderKind>(),
    currency: text,
    ...AMENDED_COLUMNS,
    customerId: nullable(text),
    customerEmail: nullable(text),
    reference: nullable(text),
    returnUrl: nullable(text),
    locale: nullable(text),
    metadata: nullable(json<Record<string, unknown>>()),
    createdAt: time,
  },
  changing: {
    status: oneOf<OrderStatus>(),
    dueMinor: bigint,
    paidMinor: bigint,
    refundedMinor: bigint,
    /** Refunds that are still pending. */
    refundingMinor: bigint,
    disputedMinor: bigint,
    reservedMinor: bigint,
    /** Surplus that went to the customer's balance. */
    creditedMinor: bigint,
    /** What a top-up has put in the customer's balance. */
    toppedUpMinor: bigint,
    /** Given at checkout, where the shop gave none. */
    buyerEmail: nullable(text),
    /** How the shop confirmed orders when this one last changed. */
    confirmation: oneOf<Confirmation>(),
    awaitsCheck: boolean,
    /** Why the shop's check refused it. */
    refusal: nullable(text),
    /** The terms on which it may ship before it is paid in full, such as `net 30`. */
    terms: nullable(text),
    /** Whether the ship notice may leave now. */
    shippable: boolean,
    shipmentHeld: boolean,
    /** When the buyer last said that they would pay by bank transfer. */
    transferChosenAt: nullable(time),
    /** When it was first covered. */
    paidAt: nullable(time),
    confirmedAt: nullable(time),
    cancelledAt: nullable(time),
    cancelReason: nullable(text),
    revision: integer,
    noticeCount: integer,
    dueAt: nullable(time),
  },
};
export interface OrderRow extends RowOf<typeof ORDER_COLUMNS> {}

export type AttemptStatus = "open" | "processing" | "failed" | "abandoned" | "succeeded";

interface Decline extends DeclineSnapshot {
  at: Instant;
}

export interface Reservation extends ReservationSnapshot {
  /** The provider stands behind it, so the order may ship on it. */
  guaranteed: boolean;
}

export const ATTEMPT_COLUMNS = {
  fixed: {
    id: text,
    orderId: text,
    accountId: integer,
    kind: oneOf<AttemptKind>(),
    ...MONEY,
    reserve: boolean,
    /** The words under which the buyer agreed to save a card. */
    cardConsent: nullable(text),
    /** The buyer came back from it to hear the outcome. Rules only read this. */
    returned: boolean,
    /** When the buyer last came back in a way that may follow a payment. Rules only read this and the next two. */
    returnedAt: nullable(time),
    /** Until a look-up with a later stamp is applied, it may have been paid without our knowing. */
    unansweredStamp: bigint,
    /** How many declines it had when the buyer was last sent to it. Null if they never were. */
    declinesWhenSent: nullable(integer),
    createdAt: time,
  },
  changing: {
    status: oneOf<AttemptStatus>(),
    statusAt: time,
    stamp: bigint,
    /** Whether the provider says that it could still be paid. */
    payable: boolean,
    /** The one attempt of its order that we send buyers to. */
    holdsSlot: boolean,
    checkoutId: nullable(text),
    /** Null until the provider has made the checkout, and for a saved card. */
    action: nullable(json<CheckoutAction>()),
    details: jsonb<Details>(),
    declines: json<Decline[]>(),
    /** How many declines it had at its last `charge.declined` notice. */
    declinesTold: nullable(integer),
    /** The buyer's payment was under way at some time, whatever became of it. */
    tried: boolean,
    /** A person found that nothing was paid. Only an answer that we understand overrules that. */
    writtenOff: boolean,
    oddities: json<string[]>(),
    reservation: nullable(json<Reservation>()),
    /** The card that it charges, or that it saved. */
    cardId: nullable(text),
    lookedAt: nullable(time),
    /** When its payment window ends. */
    closeAt: time,
    closeTriedAt: nullable(time),
    /** When we stopped expecting money from it. */
    endedAt: nullable(time),
    overdueAt: nullable(time),
    dueAt: nullable(time),
  },
};
export interface AttemptRow extends RowOf<typeof ATTEMPT_COLUMNS> {}

export type PaymentSource = "provider" | "bank_transfer" | "cash_on_delivery" | "balance";

const FEE = { feeMinor: nullable(bigint), feeCurrency: nullable(text) };
export interface Charged extends RowOf<{ fixed: typeof FEE }> {}

export const PAYMENT_COLUMNS = {
  fixed: {
    id: text,
    source: oneOf<PaymentSource>(),
    accountId: nullable(integer),
    mode: oneOf<Mode>(),
    reference: text,
    ...MONEY,
    surchargeMinor: bigint,
    /** Its sum is the price that a store reports, and not what the store will pay the shop. */
    indicative: boolean,
    /** For bank and cash: the reference without its spelling, which is recorded once. */
    referenceKey: nullable(text),
    /** The shop's bank account that a transfer reached, where that is known. */
    bank: nullable(text),
    foundBy: oneOf<CauseKind>(),
    paidAt: time,
    recordedAt: time,
  },
  changing: {
    orderId: nullable(text),
    attemptId: nullable(text),
    /** How much of it the order did not need when it came. */
    surplusMinor: bigint,
    /** What the provider took off the price by the shop's own offer, which the order therefore doesn't owe. */
    discountMinor: bigint,
    /** The shortfall that was forgiven when this payment left its order a little short. */
    writtenOffMinor: bigint,
    creditedMinor: bigint,
    ...FEE,
    method: nullable(json<PaymentMethod>()),
    details: jsonb<Details>(),
    /** What we can't interpret in the provider's answer. They are kept on the attempt, where there is one. */
    oddities: json<string[]>(),
    entryCount: integer,
    stamp: bigint,
    reversedAt: nullable(time),
    /** When it goes back by itself, as a second whole payment of a covered order. */
    refundAt: nullable(time),
    dueAt: nullable(time),
  },
};
export interface PaymentRow extends RowOf<typeof PAYMENT_COLUMNS> {}

const STATUS_CHANGES = {
  statusAt: time,
  stamp: bigint,
  /** How often its status has changed, which tells its notices apart. */
  changes: integer,
};

/** The part of a later refund that makes good a failed one. */
export interface Replacement {
  refundId: string;
  amountMinor: number;
  /** False where the later refund didn't say what it was for, so it may have been for something else. */
  named: boolean;
}

/** A copy of an order's line, with the quantity that went back. */
export interface RefundLine extends OrderLine {
  /** Its place in the order's `lines`, from 0. */
  line: number;
}

export const REFUND_COLUMNS = {
  fixed: {
    /** A refund that we ask a provider for shares its id with its operation. */
    id: text,
    paymentId: text,
    origin: oneOf<"requested" | "provider" | "by_hand">(),
    paidFrom: oneOf<LedgerAccount>(),
    reason: nullable(text),
    /** `case` where a case worked out its sum, and `surplus` or `other` where it said that it is for a surplus or for no debt at all. */
    purpose: nullable(oneOf<"case" | "surplus" | "other">()),
    /** For a refund that was decided from how the order stood: what had gone back without our asking, on any of the order's payments. */
    returnedBeforeMinor: nullable(bigint),
    /** The first refund of a request that was spread over several payments. That one has the lines. */
    partOf: nullable(text),
    requestedBy: nullable(text),
    createdAt: time,
  },
  changing: {
    status: oneOf<RefundStatus>(),
    ...STATUS_CHANGES,
    reference: nullable(text),
    amountMinor: bigint,
    postedMinor: bigint,
    ...FEE,
    failureReason: nullable(text),
    /** What the provider last said, if we can't tell what it means. */
    unclear: nullable(text),
    /** Found at the provider after a restore, so the next request for the same sum may be a repeat of it. */
    maybeOurs: boolean,
    replacements: json<Replacement[]>(),
    /** It failed unsent because its reason had gone, so it leaves no debt. */
    withdrawn: boolean,
    lines: nullable(json<RefundLine[]>()),
    metadata: nullable(json<Record<string, unknown>>()),
  },
};
export interface RefundRow extends RowOf<typeof REFUND_COLUMNS> {}

export const DISPUTE_COLUMNS = {
  fixed: { id: text, paymentId: text, createdAt: time },
  changing: {
    status: oneOf<DisputeStatus>(),
    ...STATUS_CHANGES,
    reference: text,
    amountMinor: bigint,
    withdrawnMinor: bigint,
    /** What the provider last said, if we can't tell what it means. */
    unclear: nullable(text),
    inquiry: boolean,
    ...FEE,
    reason: nullable(text),
    respondBy: nullable(time),
  },
};
export interface DisputeRow extends RowOf<typeof DISPUTE_COLUMNS> {}

export type OperationKind = "refund" | "charge" | "capture" | "release";
type OperationStatus = "planned" | "sent" | "succeeded" | "refused" | "unknown";

export const OPERATION_COLUMNS = {
  fixed: {
    id: text,
    kind: oneOf<OperationKind>(),
    accountId: integer,
    attemptId: nullable(text),
    ...MONEY,
    createdAt: time,
  },
  changing: {
    status: oneOf<OperationStatus>(),
    orderId: nullable(text),
    /** The payment that it refunds or, once seen, that it captured. */
    paymentId: nullable(text),
    releasesRest: boolean,
    sends: integer,
    /** False once nothing more can be learnt, or safely risked, by sending it again. */
    mayResend: boolean,
    problem: nullable(text),
    firstSentAt: nullable(time),
    sentAt: nullable(time),
    /** The latest send must leave and be answered by then. After it, its outcome is unknown. */
    deadline: nullable(time),
    /** When an unknown outcome becomes a case. */
    escalateAt: nullable(time),
    dueAt: nullable(time),
  },
};
export interface OperationRow extends RowOf<typeof OPERATION_COLUMNS> {}

interface CaseAction {
  at: Instant;
  /** Null for the engine itself. */
  actor: string | null;
  action: string;
  note: string | null;
}

export const CASE_COLUMNS = {
  fixed: { id: text, kind: oneOf<CaseKind>(), paymentId: nullable(text), accountId: nullable(integer) },
  changing: {
    status: oneOf<"open" | "resolved">(),
    orderId: nullable(text),
    summary: text,
    evidence: json<Details>(),
    actions: json<CaseAction[]>(),
    decided: boolean,
    openings: integer,
    openedAt: time,
    resolvedAt: nullable(time),
    assignee: nullable(text),
    snoozedUntil: nullable(time),
  },
};
export interface CaseRow extends RowOf<typeof CASE_COLUMNS> {}

export type CauseKind =
  "event" | "return" | "sweep" | "reconciliation" | "import" | "operation" | "expiry" | "shop" | "operator" | "engine";

/** Why something changed. Every ledger line and history entry keeps it. */
export interface Cause {
  cause: CauseKind;
  eventId?: number | null;
  actor?: string | null;
}

export type LedgerAccount =
  | "provider"
  | "in_transit"
  | "bank"
  | "cash"
  | "customer_balance"
  | "sales"
  | "suspense"
  | "surcharges"
  | "fees"
  | "refunds"
  | "write_offs"
  | "disputes"
  | "tax"
  | "reserves"
  | "conversions"
  | "other_systems"
  | "adjustments"
  | "unexplained";

export type LedgerKind =
  | "payment"
  | "payment_reversal"
  | "surcharge"
  | "fee"
  | "refund"
  | "dispute"
  | "assignment"
  | "top_up"
  | "credit"
  | "write_off"
  | "payout"
  | "tax"
  | "reserve"
  | "conversion"
  | "other_system"
  | "adjustment"
  | "difference"
  | "bank_difference"
  | "deposit";

/** What a ledger entry is about. A `provider_charge` is one that belongs to no payment, such as a monthly fee. */
export type SubjectKind = "payment" | "payout" | "statement_line" | "provider_charge";

export interface LedgerRow extends Cause {
  subjectKind: SubjectKind;
  /** Null unless the subject is a payment. */
  paymentId: string | null;
  /** Counts the subject's entries from 1. */
  sequence: number;
  kind: LedgerKind;
  debit: LedgerAccount;
  credit: LedgerAccount;
  amountMinor: number;
  currency: string;
  mode: Mode;
  accountId: number | null;
  method: string;
  /** The payout, statement line or charge. For a payment, the refund or dispute if the entry is about one. */
  subjectId: string | null;
  customerId: string | null;
  /** The shop's bank account, where one side is `bank` and we know which. */
  bank?: string;
  postedAt: Instant;
}

export interface Step {
  kind:
    | "attempt"
    | "payment"
    | "refund"
    | "dispute"
    | "operation"
    | "transition"
    | "refused_transition"
    | "amendment"
    | "case";
  text: string;
}

export interface HistoryRow extends Cause {
  orderId: string;
  revision: number;
  at: Instant;
  steps: Step[];
}

export const CARD_COLUMNS = {
  fixed: {
    id: text,
    customerId: text,
    accountId: integer,
    attemptId: text,
    token: text,
    details: json<Details>(),
    brand: nullable(text),
    last4: nullable(text),
    expiryMonth: nullable(integer),
    expiryYear: nullable(integer),
    consent: text,
    consentAt: time,
    createdAt: time,
  },
};
export interface CardRow extends RowOf<typeof CARD_COLUMNS> {}
