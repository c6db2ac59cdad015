import { z } from "zod";
import { json, type PayOptions, Refused, type Route } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import { DECLINES, newMethod, requireCustomer, TEST_CARDS } from "./cards.ts";
import { endpoint, ignored, metadata, text } from "./endpoint.ts";
import { found, invalid } from "./errors.ts";
import { announce } from "./events.ts";
import type { SetupIntent } from "./records.ts";

type SetupTerms = Pick<SetupIntent, "customer" | "metadata" | "unseen">;

export function newSetupIntent(account: Account, { customer, metadata, unseen }: SetupTerms): SetupIntent {
  const start = stamp(account, "setup_intent", "seti");
  return account.setupIntents.put({
    ...start,
    ...{ customer, metadata, unseen },
    cancellation_reason: null,
    client_secret: `${start.id}_secret_${account.world.random(25)}`,
    last_setup_error: null,
    latest_attempt: null,
    payment_method: null,
    status: "requires_payment_method",
  });
}

/** One try at saving a card without paying. */
export function saveCard(account: Account, id: string, outcome: PayOptions["outcome"] = "succeeded"): void {
  const { setupIntents, methods, world } = account;
  const { customer } = setupIntents.update(id, {
    last_setup_error: null,
    latest_attempt: `setatt_${world.random(24)}`,
  });
  if (outcome === "slow") setupIntents.update(id, { status: "processing" });
  else if (outcome === "declined") {
    const failed = setupIntents.update(id, { last_setup_error: DECLINES.declined, status: "requires_payment_method" });
    announce(account, "setup_intent.setup_failed", failed);
  } else {
    const payment_method = methods.update(newMethod(account).id, { customer }).id;
    announce(account, "setup_intent.succeeded", setupIntents.update(id, { payment_method, status: "succeeded" }));
  }
}

export function setupRoutes(account: Account): Route[] {
  return [
    endpoint(account, {
      kind: "write",
      path: "/v1/setup_intents",
      gives: "setup_intent",
      takes: {
        customer: text.nullable().default(null),
        metadata: metadata.default({}),
        usage: z.literal("off_session").optional(),
        ...ignored("allowed_payment_method_types automatic_payment_methods description payment_method_options"),
      },
      run(given) {
        if (given.customer) requireCustomer(account, given.customer);
        return newSetupIntent(account, { ...given, unseen: { session: null } });
      },
    }),
    endpoint(account, {
      kind: "write",
      path: "/v1/setup_intents/:id/confirm",
      gives: "setup_intent",
      takes: { payment_method: text, ...ignored("return_url") },
      run({ payment_method }, id) {
        const { status, unseen } = found(account.setupIntents, id, "setup_intent");
        if (unseen.session || status !== "requires_payment_method") {
          throw invalid("You cannot confirm this SetupIntent.", { code: "setup_intent_unexpected_state" });
        }
        const cards = account.world.mode === "test" ? TEST_CARDS : new Map();
        const outcome = found(cards, payment_method, "PaymentMethod", "payment_method");
        saveCard(account, id, outcome === "succeeded" ? outcome : "declined");
        const tried = account.setupIntents.require(id);
        if (tried.last_setup_error) throw new Refused(json({ error: tried.last_setup_error }, 402));
        return tried;
      },
    }),
    endpoint(account, {
      kind: "write",
      path: "/v1/setup_intents/:id/cancel",
      gives: "setup_intent",
      takes: { cancellation_reason: z.enum(["abandoned", "duplicate", "requested_by_customer"]).optional() },
      run({ cancellation_reason = null }, id) {
        const { status, unseen } = found(account.setupIntents, id, "setup_intent");
        if (unseen.session) throw invalid("You cannot cancel a SetupIntent that Checkout created. Expire its session.");
        if (status !== "requires_payment_method") {
          const message = `You cannot cancel this SetupIntent because it has a status of ${status}.`;
          throw invalid(message, { code: "setup_intent_unexpected_state" });
        }
        const canceled = account.setupIntents.update(id, { cancellation_reason, status: "canceled" });
        announce(account, "setup_intent.canceled", canceled);
        return canceled;
      },
    }),
  ];
}
