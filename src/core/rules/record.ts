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

export interface OrderRow {
  id: string;
  key: string;
  mode: Mode;
  kind: OrderKind;
  status: OrderStatus;
  amountMinor: number;
  currency: string;
  dueMinor: number;
  paidMinor: number;
  refundedMinor: number;
  /** Refunds that are still pending. */
  refundingMinor: number;
  disputedMinor: number;
  reservedMinor: number;
  /** Surplus that went to the customer's balance. */
  creditedMinor: number;
  /** What a top-up has put in the customer's balance. */
  toppedUpMinor: number;
  customerId: string | null;
  customerEmail: string | null;
  /** Given at checkout, where the shop gave none. */
  buyerEmail: string | null;
  reference: string | null;
  description: string | null;
  lines: OrderLine[] | null;
  returnUrl: string | null;
  metadata: Record<string, unknown> | null;
  /** How the shop confirmed orders when this one last changed. */
  confirmation: Confirmation;
  awaitsCheck: boolean;
  /** Why the shop's check refused it. */
  refusal: string | null;
  /** The terms on which it may ship before it is paid in full, such as `net 30`. */
  terms: string | null;
  /** Whether the ship notice may leave now. */
  shippable: boolean;
  shipmentHeld: boolean;
  /** When the buyer last said that they would pay by bank transfer. */
  transferChosenAt?: Instant | null;
  expiresAt: Instant | null;
  createdAt: Instant;
  /** When it was first covered. */
  paidAt: Instant | null;
  confirmedAt: Instant | null;
  cancelledAt: Instant | null;
  cancelReason: string | null;
  revision: number;
  noticeCount: number;
  dueAt: Instant | null;
}

export type AttemptStatus = "open" | "processing" | "failed" | "abandoned" | "succeeded";

interface Decline extends DeclineSnapshot {
  at: Instant;
}

export interface Reservation extends ReservationSnapshot {
  /** The provider stands behind it, so the order may ship on it. */
  guaranteed: boolean;
}

export interface AttemptRow {
  id: string;
  orderId: string;
  accountId: number;
  kind: AttemptKind;
  status: AttemptStatus;
  amountMinor: number;
  currency: string;
  /** Whether the provider says that it could still be paid. */
  payable: boolean;
  /** The one attempt of its order that we send buyers to. */
  holdsSlot: boolean;
  checkoutId: string | null;
  /** Null until the provider has made the checkout, and for a saved card. */
  action: CheckoutAction | null;
  details: Details;
  declines: Decline[];
  /** How many declines it had at its last `charge.declined` notice. */
  declinesTold: number | null;
  /** The buyer's payment was under way at some time, whatever became of it. */
  tried: boolean;
  /** The buyer came back from it to hear the outcome. Rules only read this. */
  returned: boolean;
  /** When the buyer last came back in a way that may follow a payment. Rules only read this and the next two. */
  returnedAt: Instant | null;
  /** Until a look-up with a later stamp is applied, it may have been paid without our knowing. */
  unansweredStamp: number;
  /** How many declines it had when the buyer was last sent to it. Null if they never were. */
  declinesWhenSent: number | null;
  oddities: string[];
  /** A person found that nothing was paid. Only an answer that we understand overrules that. */
  writtenOff: boolean;
  reserve: boolean;
  reservation: Reservation | null;
  /** The words under which the buyer agreed to save a card. */
  cardConsent: string | null;
  /** The card that it charges, or that it saved. */
  cardId: string | null;
  stamp: number;
  createdAt: Instant;
  statusAt: Instant;
  lookedAt: Instant | null;
  /** When its payment window ends. */
  closeAt: Instant;
  closeTriedAt: Instant | null;
  /** When we stopped expecting money from it. */
  endedAt: Instant | null;
  overdueAt: Instant | null;
  dueAt: Instant | null;
}

export type PaymentSource = "provider" | "bank_transfer" | "cash_on_delivery" | "balance";

export interface Charged {
  feeMinor: number | null;
  feeCurrency: string | null;
}

export interface PaymentRow extends Charged {
  id: string;
  orderId: string | null;
  attemptId: string | null;
  source: PaymentSource;
  accountId: number | null;
  mode: Mode;
  reference: string;
  /** For bank and cash: the reference without its spelling, which is recorded once. */
  referenceKey: string | null;
  /** The shop's bank account that a transfer reached, where that is known. */
  bank?: string | null;
  amountMinor: number;
  currency: string;
  surchargeMinor: number;
  /** What the provider took off the price by the shop's own offer, which the order therefore doesn't owe. */
  discountMinor: number;
  /** The shortfall that was forgiven when this payment left its order a little short. */
  writtenOffMinor: number;
  /** Its sum is the price that a store reports, and not what the store will pay the shop. */
  indicative: boolean;
  /** How much of it the order did not need when it came. */
  surplusMinor: number;
  creditedMinor: number;
  method: PaymentMethod | null;
  details: Details;
  /** What we can't interpret in the provider's answer. They are kept on the attempt, where there is one. */
  oddities: string[];
  foundBy: CauseKind;
  entryCount: number;
  stamp: number;
  paidAt: Instant;
  recordedAt: Instant;
  reversedAt: Instant | null;
  /** When it goes back by itself, as a second whole payment of a covered order. */
  refundAt: Instant | null;
  dueAt: Instant | null;
}

interface Changing {
  /** How often its status has changed, which tells its notices apart. */
  changes: number;
  stamp: number;
  createdAt: Instant;
  statusAt: Instant;
}

/** The part of a later refund that makes good a failed one. */
export interface Replacement {
  refundId: string;
  amountMinor: number;
  /** False where the later refund didn't say what it was for, so it may have been for something else. */
  named: boolean;
}

export interface RefundRow extends Charged, Changing {
  /** A refund that we ask a provider for shares its id with its operation. */
  id: string;
  paymentId: string;
  origin: "requested" | "provider" | "by_hand";
  paidFrom: LedgerAccount;
  reference: string | null;
  status: RefundStatus;
  amountMinor: number;
  postedMinor: number;
  reason: string | null;
  failureReason: string | null;
  /** What the provider last said, if we can't tell what it means. */
  unclear: string | null;
  /** Found at the provider after a restore, so the next request for the same sum may be a repeat of it. */
  maybeOurs: boolean;
  replacements: Replacement[];
  /** `case` where a case worked out its sum, and `other` where it said that it is for neither a debt nor a surplus. */
  purpose: "case" | "other" | null;
  /** For a refund that was decided from how the order stood: what had gone back without our asking, on any of the order's payments. */
  returnedBeforeMinor: number | null;
  /** It failed unsent because its reason had gone, so it leaves no debt. */
  withdrawn: boolean;
}

export interface DisputeRow extends Charged, Changing {
  id: string;
  paymentId: string;
  reference: string;
  status: DisputeStatus;
  inquiry: boolean;
  amountMinor: number;
  withdrawnMinor: number;
  /** What the provider last said, if we can't tell what it means. */
  unclear: string | null;
  reason: string | null;
  respondBy: Instant | null;
}

export type OperationKind = "refund" | "charge" | "capture" | "release";
type OperationStatus = "planned" | "sent" | "succeeded" | "refused" | "unknown";

export interface OperationRow {
  id: string;
  kind: OperationKind;
  status: OperationStatus;
  accountId: number;
  orderId: string | null;
  attemptId: string | null;
  /** The payment that it refunds or, once seen, that it captured. */
  paymentId: string | null;
  amountMinor: number;
  currency: string;
  releasesRest: boolean;
  sends: number;
  /** False once nothing more can be learnt, or safely risked, by sending it again. */
  mayResend: boolean;
  problem: string | null;
  createdAt: Instant;
  firstSentAt: Instant | null;
  sentAt: Instant | null;
  /** The latest send must leave and be answered by then. After it, its outcome is unknown. */
  deadline: Instant | null;
  /** When an unknown outcome becomes a case. */
  escalateAt: Instant | null;
  dueAt: Instant | null;
}

interface CaseAction {
  at: Instant;
  /** Null for the engine itself. */
  actor: string | null;
  action: string;
  note: string | null;
}

export interface CaseRow {
  id: string;
  kind: CaseKind;
  status: "open" | "resolved";
  orderId: string | null;
  paymentId: string | null;
  accountId: number | null;
  summary: string;
  evidence: Details;
  actions: CaseAction[];
  decided: boolean;
  openings: number;
  openedAt: Instant;
  resolvedAt: Instant | null;
}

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
  kind: "attempt" | "payment" | "refund" | "dispute" | "operation" | "transition" | "refused_transition" | "case";
  text: string;
}

export interface HistoryRow extends Cause {
  orderId: string;
  revision: number;
  at: Instant;
  steps: Step[];
}

export interface CardRow {
  id: string;
  customerId: string;
  accountId: number;
  attemptId: string;
  token: string;
  details: Details;
  brand: string | null;
  last4: string | null;
  expiryMonth: number | null;
  expiryYear: number | null;
  consent: string;
  consentAt: Instant;
  createdAt: Instant;
}
