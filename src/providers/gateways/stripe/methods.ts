import type { CardSnapshot, DeclineSnapshot, PaymentMethod } from "../../contract/snapshot.ts";
import { type Charge, expanded, instantOf, type LastError, type Method } from "./objects.ts";

const METHOD_FAMILIES: Record<string, string> = {
  affirm: "pay_later",
  afterpay_clearpay: "pay_later",
  klarna: "pay_later",
  alipay: "wallet",
  amazon_pay: "wallet",
  cashapp: "wallet",
  link: "wallet",
  paypal: "wallet",
  revolut_pay: "wallet",
  wechat_pay: "wallet",
  acss_debit: "bank",
  au_becs_debit: "bank",
  bacs_debit: "bank",
  bancontact: "bank",
  customer_balance: "bank",
  ideal: "bank",
  pay_by_bank: "bank",
  sepa_debit: "bank",
  us_bank_account: "bank",
};

/** Stripe files Apple Pay and Google Pay under `card`. */
export function methodOf(method: Method | null | undefined): PaymentMethod | null {
  if (!method?.type) return null;
  const { type, card } = method;
  const last4 = card?.last4 ?? null;
  if (card?.wallet?.type) return { type: "wallet", brand: card.wallet.type, last4 };
  const family = METHOD_FAMILIES[type];
  return family ? { type: family, brand: type, last4 } : { type, brand: card?.brand ?? null, last4 };
}

/** Stripe charges a saved card again only together with the customer that it is attached to. */
export function cardSnapshot(
  token: string | null | undefined,
  method: Method | null | undefined,
  customer: string | null | undefined,
): CardSnapshot | undefined {
  if (!token || !customer || !method?.card) return undefined;
  const { card } = method;
  return {
    token,
    fingerprint: card.fingerprint ?? null,
    brand: card.brand ?? null,
    last4: card.last4 ?? null,
    expiryMonth: card.exp_month ?? null,
    expiryYear: card.exp_year ?? null,
    details: { customer },
  };
}

/** Declines after which the same card will never succeed. */
const FINAL_CODES = new Set([
  "expired_card",
  "fraudulent",
  "highest_risk_level",
  "incorrect_number",
  "india_recurring_payment_mandate_canceled",
  "invalid_account",
  "lost_card",
  "pickup_card",
  "restricted_card",
  "revocation_of_all_authorizations",
  "revocation_of_authorization",
  "stolen_card",
  "stop_payment_order",
]);

/** The bank allows no such charge without the cardholder. In India, that is any charge that no mandate covers. */
const UNCOVERED_CODES = new Set(["payment_intent_mandate_invalid", "transaction_not_allowed"]);

function retryAdvice({ code, decline_code, advice_code }: LastError): DeclineSnapshot["retry"] {
  const codes = new Set([code, decline_code]);
  if (codes.has("authentication_required")) return "with_buyer";
  if (advice_code === "do_not_try_again" || !codes.isDisjointFrom(FINAL_CODES)) return "never";
  return advice_code === "confirm_card_data" || !codes.isDisjointFrom(UNCOVERED_CODES) ? "with_buyer" : "later";
}

export function declineOfError(reference: string, error: LastError): DeclineSnapshot {
  return {
    reference,
    code: error.decline_code ?? error.code ?? null,
    // Any other kind of error is worded for developers.
    message: (error.type === "card_error" && error.message) || "The payment was declined.",
    retry: retryAdvice(error),
    method: methodOf(expanded(error.payment_method)),
    at: null,
  };
}

/** `error` is the intent's `last_payment_error`, which exists only for the latest try. */
export function declineOfCharge(charge: Charge, error: LastError | undefined): DeclineSnapshot {
  const decline = declineOfError(charge.id, {
    type: error?.type ?? (charge.outcome?.type === "issuer_declined" ? "card_error" : null),
    code: error?.code ?? charge.failure_code,
    decline_code: error?.decline_code ?? charge.outcome?.reason,
    advice_code: error?.advice_code ?? charge.outcome?.advice_code,
    message: error?.message ?? charge.failure_message,
    payment_method: null,
  });
  return { ...decline, method: methodOf(charge.payment_method_details), at: instantOf(charge.created) };
}
