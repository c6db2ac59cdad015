import { z } from "zod";
import { BadInput, type Route } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { newCustomer } from "./cards.ts";
import { email, endpoint, ignored, metadata, positive, text } from "./endpoint.ts";
import { found, invalid } from "./errors.ts";
import { announce } from "./events.ts";
import type { Charge } from "./records.ts";
import { capturedCharge, newRefund } from "./refunds.ts";

/** Refunds, customers and their cards. */
export function writeRoutes(account: Account): Route[] {
  return [
    endpoint(account, {
      kind: "money",
      path: "/v1/refunds",
      gives: "refund",
      takes: {
        payment_intent: text.optional(),
        charge: text.optional(),
        amount: positive.optional(),
        metadata: metadata.optional(),
        reason: z.enum(["duplicate", "fraudulent", "requested_by_customer"]).optional(),
      },
      run: (given) => newRefund(account, chargeToRefund(account, given.payment_intent, given.charge), given),
    }),
    endpoint(account, {
      kind: "write",
      path: "/v1/customers",
      gives: "customer",
      takes: {
        email: email.optional(),
        name: text.optional(),
        description: text.optional(),
        metadata: metadata.optional(),
        ...ignored("address phone preferred_locales shipping"),
      },
      run: (given) => newCustomer(account, given),
    }),
    endpoint(account, {
      kind: "write",
      path: "/v1/payment_methods/:id/detach",
      gives: "payment_method",
      takes: {},
      run(_given, id) {
        if (found(account.methods, id, "PaymentMethod").customer === null) {
          throw invalid("The payment method you provided is not attached to a customer so detachment is impossible.");
        }
        const method = account.methods.update(id, { customer: null });
        announce(account, "payment_method.detached", method);
        return method;
      },
    }),
  ];
}

function chargeToRefund(account: Account, intentId: string | undefined, chargeId: string | undefined): Charge {
  if (chargeId) return found(account.charges, chargeId, "charge", "charge");
  if (!intentId) throw new BadInput("One of payment_intent and charge is required.", "payment_intent");
  const charge = capturedCharge(account, found(account.intents, intentId, "payment_intent", "payment_intent").id);
  if (!charge) throw invalid(`This PaymentIntent (${intentId}) does not have a successful charge to refund.`);
  return charge;
}
