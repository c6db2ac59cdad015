import type { Money } from "../../platform/money/amounts.ts";
import type { AttemptKind, OrderLine } from "../../providers/contract/adapter.ts";
import type { Details, DisputeStatus, Mode, PaymentMethod, RefundStatus } from "../../providers/contract/snapshot.ts";
import type { CaseKind, Remedy } from "../rules/case-kinds.ts";
import type { AttemptStatus, OrderKind, OrderStatus, PaymentSource } from "../rules/record.ts";

/** A sum that a buyer owes. Sums are whole minor units of its currency, and times are ISO 8601. */
export interface Order extends Money {
  id: string;
  key: string;
  kind: OrderKind;
  mode: Mode;
  status: OrderStatus;
  /** Grows with every change. Pass it as `ifRevision` to have an action refused if the order has changed since. */
  revision: number;
  /** The amount, less any part of a reservation that was released. */
  dueMinor: number;
  /** All that was captured. */
  paidMinor: number;
  /** Refunds that succeeded. */
  refundedMinor: number;
  refundPendingMinor: number;
  /** Open and lost chargebacks. Inquiries are left out. */
  disputedMinor: number;
  reservedMinor: number;
  /** What the buyer still has to pay. */
  outstandingMinor: number;
  /** What was captured, less refunds and disputes, meets what is due. */
  covered: boolean;
  /** Why it was confirmed without being covered. */
  terms: string | null;
  customer: { id: string | null; email: string | null };
  reference: string | null;
  description: string | null;
  lines: OrderLine[];
  returnUrl: string | null;
  metadata: Record<string, unknown>;
  /** The buyer's page. Anyone who has this address can see the order's sum and pay it. */
  payUrl: string;
  expiresAt: string | null;
  createdAt: string;
  paidAt: string | null;
  confirmedAt: string | null;
  cancelledAt: string | null;
  cancelReason: string | null;
  attempts: Attempt[];
  payments: Payment[];
  refunds: Refund[];
  disputes: Dispute[];
  captures: Capture[];
}

/** One invitation to pay an order through one account. */
export interface Attempt extends Money {
  id: string;
  account: string;
  kind: AttemptKind;
  status: AttemptStatus;
  /** Whether the provider would still take money for it. */
  payable: boolean;
  /** Ours: it checks that the order still needs paying, then sends the buyer on to the provider. */
  url: string;
  declines: { code: string | null; message: string; retry: "later" | "never" | "with_buyer" | null; at: string }[];
  reservation: {
    status: "held" | "ended" | "lapsed";
    amountMinor: number;
    remainingMinor: number;
    expiresAt: string | null;
  } | null;
  /** The saved card that it charged, or the card that it saved. */
  cardId: string | null;
  createdAt: string;
}

/** Captured money. */
export interface Payment extends Money {
  id: string;
  /** Null while it is in suspense. */
  orderId: string | null;
  attemptId: string | null;
  source: PaymentSource;
  account: string | null;
  provider: string | null;
  providerReference: string;
  method: PaymentMethod | null;
  /** Null while unknown. */
  feeMinor: number | null;
  feeCurrency: string | null;
  refundableMinor: number;
  /** What went to the customer's balance. */
  creditedMinor: number;
  paidAt: string;
  reversedAt: string | null;
  /** When it will be refunded as a second whole payment, unless someone decides otherwise. */
  refundAt: string | null;
  /** Its order's revision or, in suspense, its own. */
  revision: number;
}

/** Money going back. `pending` includes an outcome that is unknown. Even one that succeeded can fail later. */
export interface Refund extends Money {
  id: string;
  paymentId: string;
  status: RefundStatus;
  /** `provider` is one made in the provider's dashboard. */
  origin: "requested" | "provider" | "by_hand";
  providerReference: string | null;
  reason: string | null;
  failureReason: string | null;
  /** What the buyer is still owed because it failed. */
  owedMinor: number;
  /** The failed refund that it makes good. */
  replaces: string | null;
  createdAt: string;
}

/** A buyer's challenge to a payment, through their bank. */
export interface Dispute extends Money {
  id: string;
  paymentId: string;
  status: DisputeStatus;
  /** The bank is only asking. The sum still covers the order and can be refunded, unless it becomes a chargeback. */
  inquiry: boolean;
  providerReference: string;
  reason: string | null;
  respondBy: string | null;
  feeMinor: number | null;
  createdAt: string;
}

/** The billing of one invoice from a reservation. It has succeeded once the provider shows its payment. */
export interface Capture extends Money {
  id: string;
  status: "pending" | "succeeded" | "failed";
  paymentId: string | null;
  failureReason: string | null;
  createdAt: string;
}

/** Something that needs a person. */
export interface Case {
  id: string;
  kind: CaseKind;
  status: "open" | "resolved";
  orderId: string | null;
  paymentId: string | null;
  account: string | null;
  summary: string;
  evidence: Details;
  remedies: Remedy[];
  /** Who did what. The actor is null for the engine itself. */
  actions: { at: string; actor: string | null; action: string; note: string | null }[];
  openedAt: string;
  resolvedAt: string | null;
}
