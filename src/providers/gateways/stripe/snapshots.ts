import { type Money, sumOf } from "../../../platform/money/amounts.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { DeclineSnapshot, Mode, PaymentSnapshot, ReservationSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { exactMoney, fromStripeAmount } from "./amounts.ts";
import { disputeSnapshot } from "./disputes.ts";
import { cardSnapshot, declineOfCharge, declineOfError, methodOf } from "./methods.ts";
import {
  type Charge,
  type Dispute,
  expanded,
  instantOf,
  type PaymentIntent,
  type Refund,
  type Session,
  type SetupIntent,
  unknownStatus,
} from "./objects.ts";
import { isRelease, refundSnapshot } from "./refunds.ts";

/** An intent's charges, refunds and disputes. Each is left out when it was not read. */
export interface History {
  charges?: Charge[];
  refunds?: Refund[];
  disputes?: Dispute[];
}

const INTENT_STATES = new Map<string, Snapshot["state"]>([
  ["requires_payment_method", "open"],
  ["requires_confirmation", "open"],
  ["requires_action", "open"],
  ["processing", "processing"],
  ["requires_capture", "processing"],
  ["canceled", "closed"],
  ["succeeded", "succeeded"],
]);

/** Next actions that can take the buyer days: a voucher, bank details, or small deposits to confirm. */
const SLOW_ACTION = /_display_details$|^display_bank_transfer_instructions$|^verify_with_microdeposits$/;

/** Undefined for a status that we don't know. */
export function intentState({ status, next_action }: PaymentIntent | SetupIntent): Snapshot["state"] | undefined {
  const waitsForDays = status === "requires_action" && SLOW_ACTION.test(next_action?.type ?? "");
  return waitsForDays ? "processing" : INTENT_STATES.get(status);
}

export function modeOf(livemode: boolean | null | undefined): Mode | null {
  if (typeof livemode !== "boolean") return null;
  return livemode ? "live" : "test";
}

/** What payment intents and setup intents have in common. */
function baseSnapshot(intent: PaymentIntent | SetupIntent, declined: boolean): Snapshot {
  const known = intentState(intent);
  const state = intent.status === "requires_payment_method" && declined ? "failed" : (known ?? "open");
  const kind = intent.metadata?.attempt_kind;
  return {
    attemptId: intent.metadata?.attempt_id ?? null,
    // Only an intent that we made ourselves has a kind, and is its own checkout. Any other belongs to a session.
    checkoutId: kind ? intent.id : null,
    mode: modeOf(intent.livemode),
    state,
    payable: kind !== "card" && (state === "open" || state === "failed"),
    payments: [],
    oddities: known ? [] : [unknownStatus(intent)],
  };
}

function moneyOf(intent: PaymentIntent, amount: number | null | undefined): Money {
  if (typeof amount === "number" && intent.currency) return fromStripeAmount(amount, intent.currency);
  throw new ProviderError("unavailable", `unreadable answer: ${intent.id} has no amount or no currency`);
}

function paymentSnapshot(intent: PaymentIntent, charge: Charge | undefined, history: History): PaymentSnapshot {
  const money = moneyOf(intent, intent.amount_received ?? charge?.amount_captured ?? intent.amount);
  const entry = expanded(charge?.balance_transaction);
  const held = intent.capture_method === "manual";
  // A hold or a bank debit becomes money long after its charge was made.
  const paidAtOnce = !held && (charge?.payment_method_details?.type ?? "card") === "card";
  const releases = history.refunds?.filter((refund) => isRelease(refund, intent)) ?? [];
  // The fee was charged on the whole hold, and the release gives its share back.
  const feeChange = sumOf(releases, (release) => expanded(release.balance_transaction)?.fee ?? 0);
  const payment: PaymentSnapshot = {
    ...money,
    reference: intent.id,
    fee: typeof entry?.fee === "number" ? exactMoney(entry.fee + feeChange, entry.currency ?? money.currency) : null,
    method: methodOf(charge?.payment_method_details),
    paidAt: instantOf(paidAtOnce ? charge?.created : entry?.created),
  };
  if (charge) payment.details = { charge: charge.id };
  if (held) payment.operationId = intent.metadata?.operation_id ?? null;
  if (history.refunds) {
    const refunds = history.refunds.filter((refund) => !releases.includes(refund));
    payment.refunds = refunds.map((refund) => refundSnapshot(refund, money.currency));
  }
  if (history.disputes) payment.disputes = history.disputes.map((dispute) => disputeSnapshot(dispute, money));
  return payment;
}

function declinesOf(intent: PaymentIntent, charges: Charge[]): DeclineSnapshot[] {
  const error = intent.last_payment_error;
  const declines = charges
    .filter((charge) => charge.status === "failed")
    .map((charge) => declineOfCharge(charge, error?.charge === charge.id ? error : undefined));
  if (!error) return declines;
  const method = expanded(error.payment_method)?.id ?? error.payment_method;
  // A try that fails at authentication makes no charge, but it does make a payment method of its own.
  const unnamed = typeof method === "string" ? `${intent.id}:${method}` : (declines.at(-1)?.reference ?? intent.id);
  const reference = error.charge ?? unnamed;
  const listed = declines.some((decline) => decline.reference === reference);
  return listed ? declines : [...declines, declineOfError(reference, error)];
}

function reservationSnapshot(intent: PaymentIntent, charge: Charge | undefined): ReservationSnapshot | undefined {
  const held = intent.status === "requires_capture";
  const over = intent.status === "succeeded" || (intent.status === "canceled" && charge?.status === "succeeded");
  if (!held && !(over && intent.capture_method === "manual")) return undefined;
  const lapsed = intent.cancellation_reason === "automatic" || intent.cancellation_reason === "expired";
  return {
    ...moneyOf(intent, intent.amount),
    reference: intent.id,
    status: held ? "held" : lapsed ? "lapsed" : "ended",
    remainingMinor: held ? moneyOf(intent, intent.amount_capturable ?? intent.amount).amountMinor : 0,
    expiresAt: instantOf(charge?.payment_method_details?.card?.capture_before),
  };
}

export function intentSnapshot(intent: PaymentIntent, history: History = {}): Snapshot {
  const charge = expanded(intent.latest_charge);
  const snapshot = baseSnapshot(intent, Boolean(intent.last_payment_error) || charge?.status === "failed");
  if (snapshot.state === "succeeded") snapshot.payments.push(paymentSnapshot(intent, charge, history));
  snapshot.declines = declinesOf(intent, history.charges ?? (charge ? [charge] : []));
  snapshot.reservation = reservationSnapshot(intent, charge);
  if (intent.setup_future_usage === "off_session" && (snapshot.state === "succeeded" || snapshot.reservation)) {
    const token = intent.payment_method ?? charge?.payment_method;
    snapshot.card = cardSnapshot(token, charge?.payment_method_details, intent.customer);
  }
  // A refund that fails leaves no trace on its charge, so later look-ups need to be told.
  if (history.refunds?.length) snapshot.details = { hasRefunds: true };
  return snapshot;
}

export function setupSnapshot(intent: SetupIntent): Snapshot {
  const error = intent.last_setup_error;
  const snapshot = baseSnapshot(intent, Boolean(error));
  const method = expanded(intent.payment_method);
  if (error) snapshot.declines = [declineOfError(intent.latest_attempt ?? intent.id, error)];
  if (snapshot.state === "succeeded") snapshot.card = cardSnapshot(method?.id, method, intent.customer);
  return snapshot;
}

/** `inner` is the snapshot of the session's intent, which exists only once the buyer has tried to pay. */
export function sessionSnapshot(session: Session, inner: Snapshot | undefined): Snapshot {
  const status = session.status ?? (session.payment_status === "paid" ? "complete" : "open");
  const attemptId = session.metadata?.attempt_id ?? inner?.attemptId ?? null;
  const oddities = [...(inner?.oddities ?? [])];
  let state = inner?.state ?? "open";
  if (status === "expired") {
    if (state === "open" || state === "failed") state = "closed";
  } else if (status === "complete") {
    // The form is finished and the money is not here: a voucher, a transfer, or an intent that lags.
    if (state === "open" && oddities.length === 0) state = "processing";
    if (!inner) oddities.push(`Stripe says that ${session.id} is complete, but names no payment for it.`);
  } else if (status !== "open") {
    oddities.push(unknownStatus(session));
  }
  if (inner?.attemptId && inner.attemptId !== attemptId) {
    oddities.push(`Stripe's session ${session.id} and its payment carry different attempt ids.`);
  }
  return {
    payments: [],
    ...inner,
    attemptId,
    checkoutId: session.id,
    mode: modeOf(session.livemode) ?? inner?.mode ?? null,
    state,
    payable: status !== "complete" && (state === "open" || state === "failed"),
    oddities,
  };
}
