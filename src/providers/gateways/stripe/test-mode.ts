import { z } from "zod";
import type { TestMode } from "../../contract/test-mode.ts";
import { type Connect, nullWhen, pathOf } from "./api.ts";

const TOKENS = { succeeded: "pm_card_visa", declined: "pm_card_visa_chargeDeclinedInsufficientFunds" };

const nullIfDeclined = nullWhen(({ status }) => status === 402);

export function stripeTestMode(connect: Connect): TestMode {
  return {
    currency: "USD",
    instructions: {
      succeeded: "Pay with the card 4242 4242 4242 4242, any CVC and any future expiry.",
      declined: "Try the card 4000 0000 0000 9995, any CVC and any future expiry.",
    },
    // No call pays a Checkout Session, but an intent can be confirmed as Stripe.js would.
    async payByToken({ checkoutId, action }, outcome, io) {
      const id = checkoutId ?? "";
      const path = pathOf(id.startsWith("seti_") ? "setup_intents" : "payment_intents", id, "confirm");
      const returnUrl = action.kind === "widget" ? action.options?.returnUrl : null;
      const confirming = connect(io).post(z.unknown(), path, {
        payment_method: TOKENS[outcome],
        return_url: returnUrl,
      });
      await (outcome === "declined" ? confirming.catch(nullIfDeclined) : confirming);
    },
  };
}
