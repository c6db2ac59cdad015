/**
 * The fields of Stripe's objects that the simulator works with, named as on the wire. Sums are in Stripe's
 * own units and times are Unix seconds. `unseen` holds what Stripe knows and never shows.
 */
interface Stored<Kind extends string> {
  id: string;
  object: Kind;
  created: number;
}

export type Metadata = Record<string, string>;

export interface IntentTerms {
  amount: number;
  currency: string;
  capture_method: "automatic" | "automatic_async" | "manual";
  customer: string | null;
  description: string | null;
  metadata: Metadata;
  setup_future_usage: "off_session" | "on_session" | null;
}

export interface Session extends Stored<"checkout.session"> {
  amount_subtotal: number | null;
  amount_total: number | null;
  cancel_url: string | null;
  client_reference_id: string | null;
  client_secret: string | null;
  currency: string | null;
  customer: string | null;
  customer_creation: "always" | "if_required" | null;
  customer_email: string | null;
  expires_at: number;
  metadata: Metadata;
  mode: "payment" | "setup";
  payment_intent: string | null;
  payment_status: "unpaid" | "paid" | "no_payment_required";
  managed_payments: { enabled: boolean };
  return_url?: string | undefined;
  setup_intent: string | null;
  status: "open" | "complete" | "expired";
  success_url: string | null;
  ui_mode: string;
  url: string | null;
  unseen: { title: string; terms: IntentTerms; cancelExpiry(): void };
}

export interface PaymentError {
  type: "card_error" | "invalid_request_error";
  code: string;
  decline_code?: string;
  advice_code?: string;
  message: string;
  charge?: string;
  payment_method?: object;
}

export interface Intent extends Stored<"payment_intent">, IntentTerms {
  amount_capturable: number;
  amount_received: number;
  canceled_at: number | null;
  cancellation_reason: string | null;
  client_secret: string;
  last_payment_error: PaymentError | null;
  latest_charge: string | null;
  next_action: { type: string } | null;
  payment_method: string | null;
  status:
    | "requires_payment_method"
    | "requires_confirmation"
    | "requires_action"
    | "processing"
    | "requires_capture"
    | "succeeded"
    | "canceled";
  unseen: { session: string | null; cancelLapse?(): void };
}

export interface SetupIntent extends Stored<"setup_intent"> {
  cancellation_reason: string | null;
  latest_attempt: string | null;
  client_secret: string;
  customer: string | null;
  last_setup_error: PaymentError | null;
  metadata: Metadata;
  payment_method: string | null;
  status: "requires_payment_method" | "processing" | "succeeded" | "canceled";
  unseen: { session: string | null };
}

export interface Charge extends Stored<"charge"> {
  amount: number;
  amount_captured: number;
  amount_refunded: number;
  balance_transaction: string | null;
  captured: boolean;
  currency: string;
  customer: string | null;
  description: string | null;
  disputed: boolean;
  failure_code: string | null;
  failure_message: string | null;
  metadata: Metadata;
  outcome: object;
  paid: boolean;
  payment_intent: string;
  payment_method: string;
  payment_method_details: { type: string; card?: object; us_bank_account?: object };
  refunded: boolean;
  status: "pending" | "succeeded" | "failed";
  unseen: { capturedAt: number; fee: number } | null;
}

export interface BalanceTransaction extends Stored<"balance_transaction"> {
  amount: number;
  available_on: number;
  currency: string;
  fee: number;
  fee_details: object[];
  net: number;
  reporting_category: string;
  source: string | null;
  type: string;
}

export interface Payout extends Stored<"payout"> {
  amount: number;
  currency: string;
  arrival_date: number;
  balance_transaction: string;
  failure_balance_transaction: string | null;
  failure_code: string | null;
  status: "in_transit" | "paid" | "failed";
  trace_id: { status: "supported"; value: string };
  /** What it paid out, and its own row. */
  unseen: { newestFirst: BalanceTransaction[] };
}

export interface Refund extends Stored<"refund"> {
  amount: number;
  balance_transaction: string;
  destination_details: object;
  charge: string;
  currency: string;
  failure_balance_transaction?: string;
  failure_reason?: string;
  metadata: Metadata;
  payment_intent: string;
  pending_reason?: string | undefined;
  reason: string | null;
  status: "pending" | "succeeded" | "failed";
  /** Set where it only stands for the part of a hold that was let go. */
  unseen?: { release: true };
}

export interface Dispute extends Stored<"dispute"> {
  amount: number;
  balance_transactions: BalanceTransaction[];
  charge: string;
  currency: string;
  evidence_details: object;
  is_charge_refundable: boolean;
  payment_intent: string;
  status: "warning_needs_response" | "warning_closed" | "needs_response" | "won" | "lost";
}

export interface Customer extends Stored<"customer"> {
  description: string | null;
  email: string | null;
  metadata: Metadata;
  name: string | null;
  unseen?: { deleted: true };
}

export interface PaymentMethod extends Stored<"payment_method"> {
  customer: string | null;
  type: "card" | "us_bank_account" | "boleto";
  boleto?: object;
  card?: object;
  us_bank_account?: object;
}

export interface Subscription extends Stored<"subscription"> {
  status: "trialing" | "active" | "past_due" | "unpaid" | "canceled";
  metadata: Metadata;
  items: { object: "list"; data: object[]; has_more: boolean; url: string };
  billing_cycle_anchor: number;
  customer: string;
  start_date: number;
  cancel_at_period_end: boolean;
  ended_at: number | null;
}

export interface Invoice extends Stored<"invoice"> {
  status: "paid";
  amount_paid: number;
  currency: string;
  billing_reason: string;
  amount_due: number;
  customer: string;
  lines: object;
  period_end: number;
  period_start: number;
  subtotal: number;
  total: number;
  status_transitions: object;
  parent: {
    type: "subscription_details";
    quote_details: null;
    subscription_details: { subscription: string; metadata: Metadata };
  };
}

export interface InvoicePayment extends Stored<"invoice_payment"> {
  invoice: string;
  status: "paid";
  amount_paid: number;
  amount_requested: number;
  currency: string;
  status_transitions: object;
  payment: { type: "payment_intent"; payment_intent: string };
}

export type Resource =
  | Subscription
  | Invoice
  | InvoicePayment
  | Session
  | Intent
  | SetupIntent
  | Charge
  | BalanceTransaction
  | Payout
  | Refund
  | Dispute
  | Customer
  | PaymentMethod;

export interface StripeEvent extends Stored<"event"> {
  type: string;
  unseen: { subject: Resource };
}

export type Row = Resource | StripeEvent;
export type Kind = Row["object"];
