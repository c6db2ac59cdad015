import { hash } from "node:crypto";
import type { CardOutcome } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import { found } from "./errors.ts";
import type { Customer, PaymentError, PaymentMethod } from "./records.ts";

export type Decline = Exclude<CardOutcome, "succeeded">;

export const DECLINES: Record<Decline, PaymentError> = {
  declined: {
    type: "card_error",
    code: "card_declined",
    decline_code: "insufficient_funds",
    advice_code: "try_again_later",
    message: "Your card has insufficient funds.",
  },
  declined_for_good: {
    type: "card_error",
    code: "card_declined",
    decline_code: "stolen_card",
    advice_code: "do_not_try_again",
    message: "Your card was declined.",
  },
  needs_buyer: {
    type: "card_error",
    code: "authentication_required",
    decline_code: "authentication_required",
    message: "Your card was declined. This transaction requires authentication.",
  },
};

/** An Indian cardholder has withdrawn the mandate. Stripe stops the charge itself, and its words are for developers. */
const MANDATE_CANCELED: PaymentError = {
  type: "invalid_request_error",
  code: "india_recurring_payment_mandate_canceled",
  message: "The mandate for this PaymentMethod was canceled. Create a new one with an on-session PaymentIntent.",
};

export function errorFor({ quirks }: Account, why: Decline): PaymentError {
  return why === "declined_for_good" && quirks.finalDecline === "mandate_canceled" ? MANDATE_CANCELED : DECLINES[why];
}

/** Stripe's ready-made payment methods, which stand in for a card in a sandbox. */
export const TEST_CARDS = new Map<string, CardOutcome>([
  ["pm_card_visa", "succeeded"],
  ["pm_card_visa_chargeDeclinedInsufficientFunds", "declined"],
  ["pm_card_visa_chargeDeclinedStolenCard", "declined_for_good"],
  ["pm_card_authenticationRequired", "needs_buyer"],
]);

const FIRST_CARD_NUMBER = 4242_4242_4242_4242;

/** Each token is new. Its fingerprint is the same for the same card number. */
export function newMethod(account: Account, type: PaymentMethod["type"] = "card"): PaymentMethod {
  const start = stamp(account, "payment_method", "pm");
  const number = account.quirks.cardNumber ?? String(FIRST_CARD_NUMBER + account.methodsMade++);
  const fingerprint = hash("sha256", account.id + number).slice(0, 16);
  const exp_year = new Date(account.world.now()).getUTCFullYear() + 3;
  const card = {
    brand: number.startsWith("5") ? "mastercard" : "visa",
    country: "US",
    exp_month: 12,
    exp_year,
    funding: "credit",
    last4: number.slice(-4),
    wallet: null,
  };
  const bank = {
    account_holder_type: "individual",
    account_type: "checking",
    routing_number: "110000000",
    bank_name: "SIMULATED BANK",
    last4: "6789",
  };
  const details = {
    card: { ...card, fingerprint },
    us_bank_account: { ...bank, fingerprint },
    boleto: { tax_id: "000.000.000-00" },
  }[type];
  return account.methods.put({ ...start, customer: null, type, [type]: details });
}

export function newCustomer(account: Account, fields: Partial<Customer>): Customer {
  const blank = { description: null, email: null, metadata: {}, name: null };
  return account.customers.put({ ...stamp(account, "customer", "cus"), ...blank, ...fields });
}

export function deleteCustomer({ customers, methods }: Account, email: string): void {
  for (const { id } of customers.by("email", email)) {
    customers.update(id, { unseen: { deleted: true } });
    for (const method of methods.by("customer", id)) methods.update(method.id, { customer: null });
  }
}

/** For a `customer` parameter. One that was deleted is refused as if it had never been. */
export function requireCustomer({ customers }: Account, id: string): string {
  const living = {
    get: (wanted: string) => (customers.get(wanted)?.unseen?.deleted ? undefined : customers.get(wanted)),
  };
  return found(living, id, "customer", "customer").id;
}
