import { DAY } from "../../../../platform/time.ts";
import { unixSeconds } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import { processingFee } from "./amounts.ts";
import { post } from "./balance.ts";
import { type Decline, errorFor } from "./cards.ts";
import { announce } from "./events.ts";
import type { Charge, Intent, IntentTerms, PaymentMethod } from "./records.ts";
import { listRelease } from "./refunds.ts";
import { CARD_CHARGE_CONSTANTS, OUTCOME_CONSTANTS, shapeOf } from "./shapes.ts";

export const HOLD_MS = 7 * DAY;

export const CONFIRMABLE: Intent["status"][] = ["requires_payment_method", "requires_confirmation", "requires_action"];

export const PLAIN_TERMS: Omit<IntentTerms, "amount" | "currency"> = {
  capture_method: "automatic_async",
  customer: null,
  description: null,
  metadata: {},
  setup_future_usage: null,
};

export function newIntent(account: Account, terms: IntentTerms, session: string | null = null): Intent {
  const start = stamp(account, "payment_intent", "pi");
  return account.intents.put({
    ...start,
    ...terms,
    amount_capturable: 0,
    amount_received: 0,
    canceled_at: null,
    cancellation_reason: null,
    client_secret: `${start.id}_secret_${account.world.random(25)}`,
    last_payment_error: null,
    latest_charge: null,
    next_action: null,
    payment_method: null,
    status: "requires_payment_method",
    unseen: { session },
  });
}

export function moveIntent(account: Account, id: string, event: string, change: Partial<Intent>): Intent {
  const intent = account.intents.update(id, change);
  announce(account, `payment_intent.${event}`, intent);
  return intent;
}

/** The buyer takes a voucher away. No charge exists until it is paid. */
export function giveVoucher(account: Account, intent: Intent, method: PaymentMethod): Intent {
  const expires_at = unixSeconds(account.world.now() + 3 * DAY);
  const boleto_display_details = { expires_at, hosted_voucher_url: null, number: "0".repeat(47), pdf: null };
  const next_action = { type: "boleto_display_details", boleto_display_details };
  const waiting = { last_payment_error: null, next_action, payment_method: method.id };
  return moveIntent(account, intent.id, "requires_action", { ...waiting, status: "requires_action" });
}

export function hasVoucher({ next_action }: Intent): boolean {
  return next_action?.type === "boleto_display_details";
}

/** One try at paying, which makes a charge whatever comes of it. */
export function tryToPay(
  account: Account,
  intent: Intent,
  method: PaymentMethod,
  outcome: "succeeded" | "slow" | Decline,
): Intent {
  const { amount, currency, customer, description, metadata } = intent;
  const hold = intent.capture_method === "manual" && { capture_before: unixSeconds(account.world.now() + HOLD_MS) };
  const details = method.card
    ? { ...method.card, ...CARD_CHARGE_CONSTANTS, ...hold }
    : { ...method[method.type], ...(method.us_bank_account && { payment_reference: null }) };
  const charge = account.charges.put({
    ...stamp(account, "charge", method.card ? "ch" : "py"),
    ...{ amount, currency, customer, description, metadata },
    amount_captured: 0,
    amount_refunded: 0,
    balance_transaction: null,
    captured: false,
    disputed: false,
    failure_code: null,
    failure_message: null,
    outcome: { ...OUTCOME_CONSTANTS, network_status: "approved_by_network", type: "authorized" },
    paid: false,
    payment_intent: intent.id,
    payment_method: method.id,
    payment_method_details: { type: method.type, [method.type]: details },
    refunded: false,
    status: "pending",
    unseen: null,
  });
  const begun = { latest_charge: charge.id, payment_method: method.id, last_payment_error: null, next_action: null };
  if (outcome === "slow") return moveIntent(account, intent.id, "processing", { ...begun, status: "processing" });
  return finishPaying(account, account.intents.update(intent.id, begun), outcome);
}

/** The bank's answer to the intent's pending charge. */
export function finishPaying(account: Account, intent: Intent, outcome: "succeeded" | Decline): Intent {
  const charge = account.charges.require(intent.latest_charge ?? "");
  if (outcome !== "succeeded") return decline(account, charge, outcome);
  account.charges.update(charge.id, { paid: true, status: "succeeded" });
  if (intent.setup_future_usage) account.methods.update(charge.payment_method, { customer: intent.customer });
  if (intent.capture_method !== "manual") return capture(account, intent, intent.amount);
  const lapse = (): Intent => cancel(account, account.intents.require(intent.id), "automatic");
  return moveIntent(account, intent.id, "amount_capturable_updated", {
    amount_capturable: intent.amount,
    status: "requires_capture",
    unseen: { ...intent.unseen, cancelLapse: account.world.schedule(charge.created * 1000 + HOLD_MS, lapse) },
  });
}

function decline(account: Account, charge: Charge, why: Decline): Intent {
  const error = errorFor(account, why);
  account.charges.update(charge.id, {
    failure_code: error.code,
    failure_message: error.message,
    outcome: {
      ...OUTCOME_CONSTANTS,
      advice_code: error.advice_code ?? null,
      network_status: "declined_by_network",
      reason: error.decline_code ?? error.code,
      type: error.type === "card_error" ? "issuer_declined" : "invalid",
    },
    status: "failed",
  });
  const payment_method = shapeOf(account.methods.require(charge.payment_method), account.world.mode);
  return moveIntent(account, charge.payment_intent, "payment_failed", {
    last_payment_error: { ...error, charge: charge.id, payment_method },
    payment_method: null,
    status: "requires_payment_method",
  });
}

/** Takes the money. What is left of a hold is let go, with no refund object unless `releasesAsRefunds` is on. */
export function capture(account: Account, intent: Intent, amount: number): Intent {
  const { world, charges, sessions } = account;
  intent.unseen.cancelLapse?.();
  const fee = processingFee(amount, intent.currency);
  const unseen = { capturedAt: world.now(), fee };
  const charge = charges.update(intent.latest_charge ?? "", { amount_captured: amount, captured: true, unseen });
  const releasedAmount = account.quirks.releasesAsRefunds ? charge.amount - amount : 0;
  // The balance then takes in the whole hold and its fee, and gives back the rest with its share of that fee.
  const whole = { amount: amount + releasedAmount, fee: processingFee(amount + releasedAmount, intent.currency) };
  if (releasedAmount > 0) listRelease(account, charge, releasedAmount, whole.fee - fee);
  const postFee = (): Charge => {
    const type = charge.payment_method_details.card ? "charge" : "payment";
    const { id } = post(account, charge, { type, reporting_category: "charge", ...whole });
    return charges.update(charge.id, { balance_transaction: id });
  };
  if (world.faults.feeDelayMs > 0) {
    world.schedule(world.now() + world.faults.feeDelayMs, () => announce(account, "charge.updated", postFee()));
  } else postFee();
  if (intent.unseen.session) sessions.update(intent.unseen.session, { payment_status: "paid" });
  return moveIntent(account, intent.id, "succeeded", {
    amount_capturable: 0,
    amount_received: amount,
    status: "succeeded",
  });
}

export function cancel(account: Account, intent: Intent, reason: string | null): Intent {
  intent.unseen.cancelLapse?.();
  return moveIntent(account, intent.id, "canceled", {
    amount_capturable: 0,
    canceled_at: unixSeconds(account.world.now()),
    cancellation_reason: reason,
    last_payment_error: null,
    next_action: null,
    status: "canceled",
  });
}
