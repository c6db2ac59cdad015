import { z } from "zod";
import type { Cards, ChargeRequest } from "../adapter.ts";
import type { Snapshot } from "../snapshot.ts";
import { toStripeAmount } from "./amounts.ts";
import { type Api, type Connect, KEY_LIFETIME_MS, nullWhen, pathOf, StripeError } from "./api.ts";
import { INTENT_EXPANSION } from "./look-up.ts";
import { identified, paymentIntent } from "./objects.ts";
import { intentSnapshot } from "./snapshots.ts";

export const DESCRIPTION_LENGTH_MAX = 250;

export async function createCustomer(
  api: Api,
  { key, id, email }: { key: string; id: string | null; email: string | null },
): Promise<string> {
  return (await api.post(identified, "customers", { email, metadata: { customer_id: id } }, `${key}:customer`)).id;
}

/** An unconfirmed intent. It can succeed only once, which protects the charge for longer than any key does. */
async function prepareCharge(api: Api, request: ChargeRequest): Promise<string> {
  const { card, attemptId, operationId } = request;
  const params = {
    amount: toStripeAmount(request),
    currency: request.currency.toLowerCase(),
    customer: card.details.customer ?? card.providerCustomerId,
    payment_method: card.token,
    allowed_payment_method_types: ["card"],
    description: request.description.slice(0, DESCRIPTION_LENGTH_MAX) || null,
    metadata: { attempt_id: attemptId, attempt_kind: "card" },
  };
  return (await api.post(identified, "payment_intents", params, `${operationId}:prepare`)).id;
}

async function charge(api: Api, request: ChargeRequest): Promise<Snapshot | null> {
  const path = pathOf("payment_intents", request.checkoutId ?? (await prepareCharge(api, request)), "confirm");
  const params = { off_session: true, expand: [INTENT_EXPANSION] };
  try {
    return intentSnapshot(await api.post(paymentIntent, path, params, request.operationId));
  } catch (error) {
    if (!(error instanceof StripeError) || error.kind !== "rejected") throw error;
    // An earlier send may have paid it already, so this refusal must not read as "nothing happened".
    if (error.body?.code === "payment_intent_unexpected_state") return null;
    if (error.status !== 402) throw error;
    const declined = paymentIntent.safeParse(error.body?.payment_intent).data;
    return declined ? intentSnapshot(declined) : null;
  }
}

export function stripeCards(connect: Connect): Cards {
  return {
    keyLifetimeMs: KEY_LIFETIME_MS,
    savesWithoutPayment: true,
    createCustomer: (customer, io) => createCustomer(connect(io), customer),
    prepareCharge: (request, io) => prepareCharge(connect(io), request),
    charge: (request, io) => charge(connect(io), request),
    async remove({ token }, io) {
      // Stripe refuses a card that is detached already.
      const nullIfGone = nullWhen(({ kind }) => kind === "rejected");
      await connect(io)
        .post(z.unknown(), pathOf("payment_methods", token, "detach"), {})
        .catch(nullIfGone);
    },
  };
}
