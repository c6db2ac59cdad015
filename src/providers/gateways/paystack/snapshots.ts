import { z } from "zod";
import { type Instant, MINUTE, SECOND } from "../../../platform/time.ts";
import { authenticationDecline, ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { Subject } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import type {
  CardSnapshot,
  DeclineSnapshot,
  PaymentMethod,
  PaymentSnapshot,
  Snapshot,
} from "../../contract/snapshot.ts";
import { fromWire } from "./amounts.ts";
import type { Transaction } from "./objects.ts";

/** The metadata of our charges of saved cards, which have no page that a buyer could pay on. */
export const UNATTENDED = { paidonce_unattended: "yes" } as const;
const unattendedMark = z.object({ paidonce_unattended: z.literal(UNATTENDED.paidonce_unattended) });

/** Far longer than a bank takes to answer: a charge with no outcome by then is waiting for the cardholder. */
const CHARGE_IN_FLIGHT_MS = 15 * MINUTE;

const NEVER_RETRY = /stolen|lost card|expired card|card.* expired|pick.?up|restricted card|closed account|fraud/i;

const METHOD_TYPES = new Map([
  ["apple_pay", "wallet"],
  ["bank_transfer", "bank"],
  ["dedicated_nuban", "bank"],
  ["direct_debit", "bank"],
  ["eft", "bank"],
]);

/**
 * A transaction's reference is our attempt id, and also names its checkout and its one payment: unlike the numeric
 * id, it is in every event that moves money. It is unique, so no browser can take one that we have used.
 */
export function subjectOf(reference: string): Subject {
  return { ...(ourIdIn(reference) && { attemptId: reference }), paymentReference: reference };
}

export function wasReversed({ status }: Transaction): boolean {
  return status === "reversed" || status === "reversal-pending";
}

export function createdAt(transaction: Transaction): Instant | null {
  return transaction.created_at ?? transaction.createdAt ?? transaction.transaction_date;
}

/** The captured money, or null. A reversed transaction was paid, and what went back is in other lists. */
export function paymentOf(transaction: Transaction): PaymentSnapshot | null {
  const { reference, currency, amount, fees } = transaction;
  const paidAt = transaction.paid_at ?? transaction.paidAt;
  if (transaction.status !== "success" && !(wasReversed(transaction) && paidAt !== null)) return null;
  const amountMinor = fromWire(Math.min(amount, transaction.requested_amount || amount), currency);
  const surchargeMinor = fromWire(amount, currency) - amountMinor;
  return {
    reference,
    amountMinor,
    currency,
    ...(surchargeMinor > 0 && { surchargeMinor }),
    fee: fees === null ? null : { amountMinor: fromWire(fees, currency), currency },
    method: methodOf(transaction),
    paidAt: paidAt ?? transaction.transaction_date,
    details: { transactionId: transaction.id, channel: transaction.channel },
  };
}

/** The snapshot of one transaction, without refunds and disputes. */
export function snapshotOf(transaction: Transaction, now: Instant): Snapshot {
  const { reference, status } = transaction;
  const payment = paymentOf(transaction);
  const snapshot: Snapshot = {
    attemptId: ourIdIn(reference),
    checkoutId: reference,
    mode: transaction.domain,
    state: "open",
    payable: true,
    payments: [],
    declines: declinesOf(transaction),
    ...(transaction.plan !== null && { renewal: true }),
  };
  if (payment) return { ...snapshot, state: "succeeded", payable: false, payments: [payment], ...cardOf(transaction) };

  const { metadata } = transaction;
  const unattended = unattendedMark.safeParse(typeof metadata === "string" ? parseJson(metadata) : metadata).success;
  const processing: Snapshot = { ...snapshot, state: "processing", payable: false };
  switch (status) {
    case "failed":
      return { ...snapshot, state: "failed", payable: !unattended };
    case "pending":
    case "processing":
    case "queued":
      return processing;
    case "ongoing":
      return unattended ? processing : snapshot;
    // A checkout is "abandoned" from its first moment until the buyer acts.
    case "abandoned":
      if (!unattended) return snapshot;
      return now - (createdAt(transaction) ?? now) > CHARGE_IN_FLIGHT_MS
        ? pausedSnapshot(reference, transaction.domain)
        : processing;
    default: {
      const oddity = `Paystack gives ${reference} the status ${JSON.stringify(status)} and no time of payment.`;
      return { ...snapshot, oddities: [`${oddity} Check it in Paystack's dashboard.`] };
    }
  }
}

/** A charge that waits for the cardholder. Its address is shown to nobody, so it can never be paid. */
export function pausedSnapshot(reference: string, mode: Snapshot["mode"]): Snapshot {
  const decline = authenticationDecline(`${reference}:paused`);
  const failed = { state: "failed" as const, payable: false, payments: [], declines: [decline] };
  return { attemptId: reference, checkoutId: reference, mode, ...failed, details: { paused: true } };
}

/** Tries have no ids, so they are numbered. Only the log remembers any but the latest, and it may be missing. */
function declinesOf(transaction: Transaction): DeclineSnapshot[] {
  const { reference, log } = transaction;
  const tries = (log?.history ?? [])
    .filter(({ type }) => type === "error")
    .map(({ message, time }) => ({
      message: message?.replace(/^Error: /, ""),
      at: log?.start_time && time !== null ? (log.start_time + time) * SECOND : null,
    }));
  if (transaction.status === "failed") {
    const latest = tries.pop();
    tries.push({ message: transaction.gateway_response ?? latest?.message, at: latest?.at ?? null });
  }
  return tries.map(({ message = "The payment was declined.", at }, index) => ({
    reference: `${reference}:${index + 1}`,
    code: null,
    message,
    retry: NEVER_RETRY.test(message) ? "never" : "later",
    method: transaction.status === "failed" && index === tries.length - 1 ? methodOf(transaction) : null,
    at,
  }));
}

function brandOf({ authorization }: Transaction): string | null {
  return (authorization?.brand ?? authorization?.card_type?.split(" ")[0])?.trim().toLowerCase() || null;
}

function methodOf(transaction: Transaction): PaymentMethod | null {
  const channel = transaction.channel?.toLowerCase();
  if (!channel) return null;
  const last4 = transaction.authorization?.last4 ?? null;
  if (channel === "card") return { type: "card", brand: brandOf(transaction), last4 };
  // Other channels have an authorization too, but it holds only placeholders.
  const type = METHOD_TYPES.get(channel) ?? channel;
  return type === "wallet" ? { type, brand: channel, last4 } : { type };
}

function cardOf(transaction: Transaction): { card?: CardSnapshot } {
  const { authorization, customer, channel } = transaction;
  if (channel !== "card" || !authorization?.reusable || !authorization.authorization_code || !customer) return {};
  return {
    card: {
      token: authorization.authorization_code,
      fingerprint: authorization.signature,
      brand: brandOf(transaction),
      last4: authorization.last4,
      expiryMonth: authorization.exp_month,
      expiryYear: authorization.exp_year,
      // Only this address can charge the card, whatever the customer's becomes.
      details: { email: customer.email },
    },
  };
}
