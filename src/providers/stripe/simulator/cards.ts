import type { CardOutcome } from "../../../simulators/index.ts";
import { type Account, stamp } from "./account.ts";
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

/** Stripe's ready-made payment methods, which stand in for a card in a sandbox. */
export const TEST_CARDS = new Map<string, CardOutcome>([
  ["pm_card_visa", "succeeded"],
  ["pm_card_visa_chargeDeclinedInsufficientFunds", "declined"],
  ["pm_card_visa_chargeDeclinedStolenCard", "declined_for_good"],
  ["pm_card_authenticationRequired", "needs_buyer"],
]);

/** Every buyer types in the same card, so each new token has the same fingerprint. */
export function newMethod(account: Account, type: PaymentMethod["type"] = "card"): PaymentMethod {
  const fingerprint = account.id.slice(-16);
  const exp_year = new Date(account.world.now()).getUTCFullYear() + 3;
  const card = {
    brand: "visa",
    country: "US",
    exp_month: 12,
    exp_year,
    funding: "credit",
    last4: "4242",
    wallet: null,
  };
  const bank = { account_holder_type: "individual", bank_name: "SIMULATED BANK", last4: "6789" };
  const details = { ...(type === "card" ? card : bank), fingerprint };
  return account.methods.put({ ...stamp(account, "payment_method", "pm"), customer: null, type, [type]: details });
}

export function newCustomer(account: Account, fields: Partial<Customer>): Customer {
  const blank = { description: null, email: null, metadata: {}, name: null };
  return account.customers.put({ ...stamp(account, "customer", "cus"), ...blank, ...fields });
}
