import type { Reservations } from "../../contract/adapter.ts";
import { toStripeAmount } from "./amounts.ts";
import { type Connect, KEY_LIFETIME_MS, nullWhen, pathOf, type StripeError } from "./api.ts";
import { identified, type PaymentIntent, paymentIntent } from "./objects.ts";

/** A refusal for being in the wrong state carries the intent as it is. */
function intentIn(error: StripeError): PaymentIntent | undefined {
  return paymentIntent.safeParse(error.body?.payment_intent).data;
}

function wasCapturedBy(operationId: string, intent: PaymentIntent | undefined): boolean {
  return intent?.status === "succeeded" && intent.metadata?.operation_id === operationId;
}

/** Holds on cards. The first capture releases the rest. */
export function stripeReservations(connect: Connect): Reservations {
  return {
    keyLifetimeMs: KEY_LIFETIME_MS,
    when: "on_request",
    severalCaptures: false,
    async capture(request, io) {
      const { operationId, reservationReference } = request;
      const params = { amount_to_capture: toStripeAmount(request), metadata: { operation_id: operationId } };
      await connect(io)
        .post(identified, pathOf("payment_intents", reservationReference, "capture"), params, operationId)
        .catch(nullWhen((error) => wasCapturedBy(operationId, intentIn(error))));
    },
    async release({ operationId, reservationReference, capturedMinor }, io) {
      if (capturedMinor > 0) return;
      await connect(io)
        .post(identified, pathOf("payment_intents", reservationReference, "cancel"), {}, operationId)
        .catch(nullWhen((error) => intentIn(error)?.status === "canceled"));
    },
  };
}
