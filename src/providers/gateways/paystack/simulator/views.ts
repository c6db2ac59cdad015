import { DAY, isoTime } from "../../../../platform/time.ts";
import { unixSeconds } from "../../../simulator-kit/index.ts";
import type { Dispute, Refund, State, Transaction } from "./state.ts";
import { numericId } from "./wire.ts";

const INTEGRATION_ID = 100_001;

const CARD = {
  bin: "408408",
  last4: "4081",
  exp_month: "12",
  exp_year: "2040",
  card_type: "visa ",
  bank: "TEST BANK",
  brand: "visa",
  reusable: true,
  signature: "SIG_simulated4081",
};

/** Payments by other means have an authorization too, of filler. */
const TRANSFER = {
  bin: "008XXX",
  last4: "X553",
  exp_month: "01",
  exp_year: "2000",
  card_type: "transfer",
  bank: null,
  brand: "Managed Account",
  reusable: false,
  signature: null,
};

function customerView({ email }: Transaction): object {
  return { first_name: null, last_name: null, email, phone: null, metadata: null, risk_action: "default" };
}

function logView({ history, createdAt, paidAt }: Transaction): object {
  const start = unixSeconds(createdAt);
  return {
    start_time: start,
    attempts: history.length,
    errors: history.filter(({ type }) => type === "error").length,
    success: paidAt !== null,
    history: history.flatMap(({ type, message, at }) => [
      { type: "action", message: "Attempted to pay", time: unixSeconds(at) - start },
      { type, message, time: unixSeconds(at) - start },
    ]),
  };
}

export function transactionView({ world, quirks }: State, row: Transaction): Record<string, unknown> {
  const { channel, authorizationCode } = row;
  const [paidAt, createdAt] = [isoTime(row.paidAt), isoTime(row.createdAt)];
  const feeIsKnown = row.paidAt !== null && world.now() >= row.paidAt + world.faults.feeDelayMs;
  return {
    id: numericId(row.id),
    domain: world.mode,
    status: row.status,
    reference: row.reference,
    amount: row.amount,
    requested_amount: row.requested,
    currency: row.currency,
    fees: feeIsKnown ? row.fees : null,
    message: null,
    gateway_response: row.gatewayResponse,
    channel,
    metadata: row.metadata,
    log: quirks.keepsLog && row.history.length > 0 ? logView(row) : null,
    authorization: authorizationCode
      ? { authorization_code: authorizationCode, channel, ...(channel === "card" ? CARD : TRANSFER) }
      : {},
    customer: customerView(row),
    plan: {},
    paid_at: paidAt,
    paidAt,
    created_at: createdAt,
    createdAt,
    transaction_date: createdAt,
  };
}

/** As lists give it, with its transaction as a number. */
export function refundView(state: State, row: Refund): Record<string, unknown> {
  const { reference, currency } = state.transactions.require(row.transactionId);
  return {
    id: numericId(row.id),
    integration: INTEGRATION_ID,
    domain: state.world.mode,
    transaction: numericId(row.transactionId),
    ...(state.quirks.linksRefunds && { transaction_reference: reference }),
    ...(state.quirks.keepsRefundReferences && { reference: row.reference }),
    dispute: row.disputeId && numericId(row.disputeId),
    amount: row.amount,
    currency,
    status: row.status,
    refunded_by: "merchant@example.com",
    customer_note: `Refund for transaction ${reference}`,
    merchant_note: row.merchantNote ?? `Refund for transaction ${reference} by merchant@example.com`,
    expected_at: isoTime(row.createdAt + 9 * DAY),
    [state.quirks.dateField]: isoTime(row.createdAt),
  };
}

/** As events give it, with its numbers as text. */
export function refundEventView(state: State, row: Refund, transaction: Transaction): object {
  return {
    ...(state.quirks.numbersRefundEvents && { id: row.id }),
    status: row.status,
    transaction_reference: transaction.reference,
    refund_reference: null,
    amount: String(row.amount),
    currency: transaction.currency,
    customer: customerView(transaction),
    integration: INTEGRATION_ID,
    domain: state.world.mode,
  };
}

export function disputeView(state: State, row: Dispute): object {
  const archived = state.world.now() - row.createdAt >= state.quirks.archivesDisputesAfterMs;
  const transaction = state.transactions.require(row.transactionId);
  return {
    id: numericId(row.id),
    domain: state.world.mode,
    refund_amount: row.amount,
    currency: transaction.currency,
    status: row.resolution ? "resolved" : "awaiting-merchant-feedback",
    resolution: row.resolution,
    category: "chargeback",
    transaction: { ...transactionView(state, transaction), requested_amount: undefined, transaction_date: undefined },
    transaction_reference: null,
    customer: customerView(transaction),
    dueAt: isoTime(row.createdAt + DAY),
    [state.quirks.dateField]: isoTime(row.createdAt),
    ...(archived && { status: "archived", resolution: null, refund_amount: null }),
  };
}
