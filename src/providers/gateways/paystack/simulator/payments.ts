import { z } from "zod";
import type { Money } from "../../../../platform/money/amounts.ts";
import {
  basisPoints,
  browserGet,
  type PayOptions,
  type PayPage,
  type PayResult,
} from "../../../simulator-kit/index.ts";
import { byReference, type State, scaleOf, type Transaction } from "./state.ts";
import { transactionView } from "./views.ts";
import { announce } from "./wire.ts";

const FEE_POINTS = 150;

type Start = Pick<Transaction, "amount" | "currency" | "email"> &
  Partial<Pick<Transaction, "attemptId" | "accessCode" | "authorizationCode" | "callbackUrl" | "metadata">>;

export function begin(state: State, start: Start): Transaction {
  const amount = start.amount - (start.amount % scaleOf(start.currency));
  return state.transactions.put({
    id: state.nextId(),
    reference: start.attemptId ?? `T${state.world.random(15).toUpperCase()}`,
    attemptId: null,
    accessCode: null,
    authorizationCode: null,
    callbackUrl: null,
    metadata: "",
    ...start,
    // Paystack's word for a transaction that has only just begun.
    status: "abandoned",
    requested: amount,
    amount,
    fees: null,
    channel: "card",
    gatewayResponse: "The transaction was not completed",
    history: [],
    createdAt: state.world.now(),
    paidAt: null,
  });
}

export function capture(state: State, row: Transaction): Transaction {
  const { world, quirks, cards } = state;
  const scale = scaleOf(row.currency);
  const fees = basisPoints(row.amount / scale, FEE_POINTS) * scale;
  const authorizationCode = row.authorizationCode ?? `AUTH_${world.random(12)}`;
  if (row.channel === "card" && !row.authorizationCode) {
    cards.put({ id: authorizationCode, email: row.email, active: true });
  }
  const paid = state.transactions.put({
    ...row,
    status: "success",
    amount: row.amount + (quirks.passesFeesOn ? fees : 0),
    fees,
    authorizationCode,
    gatewayResponse: "Successful",
    history: [...row.history, { type: "success", message: "Successfully paid", at: world.now() }],
    paidAt: world.now(),
  });
  announce(state, "charge.success", paid, { ...transactionView(state, paid), fees: null });
  return paid;
}

/** No event tells of a decline. */
export function decline(state: State, row: Transaction, reason: string): Transaction {
  return state.transactions.put({
    ...row,
    status: "failed",
    gatewayResponse: reason,
    history: [...row.history, { type: "error", message: `Error: ${reason}`, at: state.world.now() }],
  });
}

/** A page never expires, and takes another try after a decline. */
function isPayable({ accessCode, status }: Transaction): boolean {
  return accessCode !== null && (status === "abandoned" || status === "failed");
}

export function pay(state: State, reference: string, options: PayOptions = {}): PayResult | null {
  const found = byReference(state, reference);
  if (!found || !isPayable(found)) return null;
  if (options.outcome === "declined") {
    decline(state, { ...found, channel: "card" }, "Insufficient Funds");
    return { paymentReference: null, browserReturn: null };
  }
  const currency = options.currency ?? found.currency;
  const amount = (options.amountMinor ?? found.requested / scaleOf(found.currency)) * scaleOf(currency);
  const row = { ...found, currency, amount, requested: amount };
  const browserReturn = row.callbackUrl ? browserGet(row.callbackUrl, { trxref: reference, reference }) : null;
  if (options.outcome === "slow") {
    state.transactions.put({ ...row, status: "pending", channel: "bank_transfer", gatewayResponse: "In progress" });
    return { paymentReference: null, browserReturn };
  }
  capture(state, { ...row, channel: "card" });
  return { paymentReference: reference, browserReturn };
}

export function clear(state: State, reference: string, outcome: "succeeded" | "failed"): void {
  const row = byReference(state, reference);
  if (row?.status !== "pending") return;
  if (outcome === "succeeded") {
    capture(state, row);
    return;
  }
  decline(state, row, "The transfer was rejected");
  announce(state, "bank.transfer.rejected", row, {
    bank_transfer: {
      amount: String(row.amount),
      message: "incorrect amount sent",
      message_type: "INCORRECT_AMOUNT",
      transaction_id: row.id,
    },
    customer: { email: row.email, domain: state.world.mode },
  });
}

/** As anyone with the public key can. A reference that is taken can't be had, so Paystack's own stands in. */
export function payElsewhere(state: State, payment: Money & { attemptId?: string }): string {
  const { amountMinor, currency, attemptId } = payment;
  const row = begin(state, {
    amount: amountMinor * scaleOf(currency),
    currency,
    email: "stranger@example.com",
    attemptId: attemptId && !byReference(state, attemptId) ? attemptId : null,
  });
  return capture(state, row).reference;
}

const pageMetadata = z.object({ cancel_action: z.string() });

export function payPage(state: State, accessCode: string): PayPage | null {
  const [row] = state.transactions.by("accessCode", accessCode);
  if (!row) return null;
  return {
    description: row.email,
    amountMinor: row.requested / scaleOf(row.currency),
    currency: row.currency,
    payable: isPayable(row),
    backUrl: pageMetadata.safeParse(row.metadata).data?.cancel_action ?? null,
    pay: (options) => pay(state, row.reference, options),
  };
}
