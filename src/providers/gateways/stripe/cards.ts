import { z } from "zod";
import type { Cards, ChargeRequest } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { toStripeAmount } from "./amounts.ts";
import { type Api, type Connect, KEY_LIFETIME_MS, namesMissing, nullIfRejected, pathOf, StripeError } from "./api.ts";
import { INTENT_EXPANSION } from "./look-up.ts";
import { identified, paymentIntent } from "./objects.ts";
import { intentSnapshot } from "./snapshots.ts";

export const DESCRIPTION_LENGTH_MAX = 250;

const MANDATE_CODES = ["india_recurring_payment_mandate_canceled", "payment_intent_mandate_invalid"];

export async function createCustomer(
  api: Api,
  { key, id, email }: { key: string; id: string | null; email: string | null },
): Promise<string> {
  return (await api.post(identified, "customers", { email, metadata: { customer_id: id } }, `${key}:customer`)).id;
}

/** Tells a card that was detached, or whose customer was deleted, from a request that is wrong. */
function orUnusableCard(error: unknown): unknown {
  if (!(error instanceof StripeError) || error.status !== 400) return error;
  const { param, message } = error.body ?? {};
  const gone =
    param === "payment_method" || /may not be used again/.test(message ?? "") || namesMissing(error, "customer");
  return gone ? new ProviderError("unusable_card", error.message) : error;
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
  const made = api.post(identified, "payment_intents", params, `${operationId}:prepare`);
  return (await made.catch((error) => Promise.reject(orUnusableCard(error)))).id;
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
    const declined = paymentIntent.safeParse(error.body?.payment_intent).data;
    if (error.status === 402) return declined ? intentSnapshot(declined) : null;
    // A mandate that no longer covers the charge is the cardholder's doing, though Stripe calls the request invalid.
    if (!MANDATE_CODES.includes(error.body?.code ?? "")) throw orUnusableCard(error);
    if (declined?.last_payment_error) return intentSnapshot(declined);
    throw new ProviderError("unusable_card", error.message);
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
      await connect(io)
        .post(z.unknown(), pathOf("payment_methods", token, "detach"), {})
        .catch(nullIfRejected);
    },
  };
}
