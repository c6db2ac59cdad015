import { z } from "zod";
import { BadInput, json, Refused, type Route } from "../../../simulator-kit/index.ts";
import { type Account, attemptOf } from "./account.ts";
import { requireChargeable, requireStep } from "./amounts.ts";
import { newMethod, requireCustomer, TEST_CARDS } from "./cards.ts";
import { currency, endpoint, flag, ignored, integer, metadata, positive, text } from "./endpoint.ts";
import { found, invalid } from "./errors.ts";
import { CONFIRMABLE, cancel, capture, moveIntent, newIntent, PLAIN_TERMS, tryToPay } from "./intents.ts";
import type { Intent, PaymentMethod } from "./records.ts";
import { shapeOf } from "./shapes.ts";

/** What can be asked of an intent, directly or through its session. */
export const intentTerms = {
  capture_method: z.enum(["automatic", "automatic_async", "manual"]).default(PLAIN_TERMS.capture_method),
  description: text.max(1000).nullable().default(null),
  metadata: metadata.default({}),
  setup_future_usage: z.enum(["off_session", "on_session"]).nullable().default(null),
};

const confirmFields = {
  payment_method: text.optional(),
  off_session: z.enum(["true", "false", "one_off", "recurring"]).default("false"),
  ...ignored(`allowed_payment_method_types error_on_requires_action excluded_payment_method_types mandate_data
    payment_method_options receipt_email return_url shipping use_stripe_sdk`),
};

export function intentRoutes(account: Account): Route[] {
  return [
    endpoint(account, {
      kind: (call) => (new URLSearchParams(call.body).get("confirm") === "true" ? "money" : "write"),
      path: "/v1/payment_intents",
      gives: "payment_intent",
      takes: {
        ...intentTerms,
        ...confirmFields,
        amount: integer,
        currency,
        customer: text.nullable().default(null),
        confirm: flag.default(false),
        ...ignored("automatic_payment_methods payment_method_configuration statement_descriptor_suffix"),
      },
      run(given) {
        const { amount, currency, capture_method, customer, description, metadata, setup_future_usage } = given;
        if (given.off_session !== "false" && !given.confirm) {
          throw new BadInput("off_session can only be used together with confirm=true.", "off_session");
        }
        requireChargeable(amount, currency, "amount");
        if (customer) requireCustomer(account, customer);
        if (given.payment_method || given.confirm) requireUsable(account, given.payment_method, customer);
        const terms = { amount, currency, capture_method, customer, description, metadata, setup_future_usage };
        const intent = newIntent(account, terms);
        if (given.confirm) return confirm(account, intent, given);
        if (!given.payment_method) return intent;
        return account.intents.update(intent.id, {
          payment_method: given.payment_method,
          status: "requires_confirmation",
        });
      },
    }),
    endpoint(account, {
      kind: "money",
      path: "/v1/payment_intents/:id/confirm",
      gives: "payment_intent",
      takes: confirmFields,
      run: (given, id) => confirm(account, intentFor(account, id, "confirm", CONFIRMABLE), given),
    }),
    endpoint(account, {
      kind: "money",
      path: "/v1/payment_intents/:id/capture",
      gives: "payment_intent",
      takes: {
        amount_to_capture: positive.optional(),
        final_capture: z.literal("true", "Multicapture is not available for this PaymentIntent").optional(),
        metadata: metadata.optional(),
        ...ignored("statement_descriptor statement_descriptor_suffix"),
      },
      run(given, id) {
        const intent = intentFor(account, id, "capture", ["requires_capture"]);
        const { amount_to_capture: amount = intent.amount_capturable } = given;
        const param = "amount_to_capture";
        if (amount > intent.amount_capturable) {
          throw invalid(`You can capture at most ${intent.amount_capturable}.`, { code: "amount_too_large", param });
        }
        requireStep(amount, intent.currency, param);
        return capture(
          account,
          account.intents.update(id, { metadata: { ...intent.metadata, ...given.metadata } }),
          amount,
        );
      },
    }),
    endpoint(account, {
      kind: "money",
      path: "/v1/payment_intents/:id/cancel",
      gives: "payment_intent",
      takes: {
        cancellation_reason: z.enum(["abandoned", "duplicate", "fraudulent", "requested_by_customer"]).optional(),
      },
      run({ cancellation_reason = null }, id) {
        return cancel(
          account,
          intentFor(account, id, "cancel", [...CONFIRMABLE, "requires_capture"]),
          cancellation_reason,
        );
      },
    }),
  ];
}

function intentFor(account: Account, id: string, verb: string, allowed: Intent["status"][]): Intent {
  const intent = found(account.intents, id, "payment_intent");
  if (!allowed.includes(intent.status)) {
    const message = `You cannot ${verb} this PaymentIntent because it has a status of ${intent.status}.`;
    const error = { type: "invalid_request_error", code: "payment_intent_unexpected_state", message };
    throw refusalAbout(account, intent, error, 400);
  }
  if (intent.unseen.session && intent.status !== "requires_capture") {
    throw invalid(`You cannot ${verb} a PaymentIntent that Checkout created. Expire its Checkout Session instead.`);
  }
  return intent;
}

function refusalAbout(account: Account, intent: Intent, error: object, status: number): Refused {
  return new Refused(json({ error: { ...error, payment_intent: shapeOf(intent, account.world.mode) } }, status));
}

/** Gives the saved method, or null for one of the sandbox's ready-made cards. */
function requireUsable(account: Account, id: string | null | undefined, customer: string | null): PaymentMethod | null {
  const param = "payment_method";
  if (!id) {
    const message = "You cannot confirm this PaymentIntent because it's missing a payment method.";
    throw invalid(message, { code: "payment_intent_unexpected_state" });
  }
  if (account.world.mode === "test" && TEST_CARDS.has(id)) return null;
  const method = found(account.methods, id, "PaymentMethod", param);
  if (!method.customer) throw invalid(`${id} was detached or never saved, and may not be used again.`, { param });
  if (method.customer !== customer)
    throw invalid(`${id} does not belong to the Customer that you supplied.`, { param });
  return method;
}

function confirm(account: Account, intent: Intent, given: z.output<z.ZodObject<typeof confirmFields>>): Intent {
  const methodId = given.payment_method ?? intent.payment_method;
  const method = requireUsable(account, methodId, intent.customer) ?? newMethod(account);
  const outcome = TEST_CARDS.get(methodId ?? "") ?? account.world.cardOutcome(attemptOf(intent) ?? "");
  if (outcome === "needs_buyer" && given.off_session === "false") {
    const waiting = { payment_method: method.id, last_payment_error: null, next_action: { type: "use_stripe_sdk" } };
    return moveIntent(account, intent.id, "requires_action", { ...waiting, status: "requires_action" });
  }
  const tried = tryToPay(account, intent, method, outcome);
  const error = tried.last_payment_error;
  if (error) throw refusalAbout(account, tried, error, error.type === "card_error" ? 402 : 400);
  return tried;
}
