import { z } from "zod";
import { isoTime, MINUTE } from "../../../platform/time.ts";
import { text } from "../../adapter-kit/fields.ts";
import { httpUrl } from "../../adapter-kit/settings.ts";
import type { Checkout, CheckoutRequest } from "../../contract/adapter.ts";
import { toWire } from "./amounts.ts";
import { type Api, dataOf } from "./api.ts";
import { id } from "./objects.ts";

/** Keeps the expiry in the future for a MyFatoorah whose clock is ahead of ours. */
const LEAST_LIFE_MS = 2 * MINUTE;

/** One attempt is one invoice. The embedded form's invoice is made later, and found by our id. */
export async function createCheckout(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { attemptId, currency, customer, saveCard, reserve } = request;
  const { language, methods } = api.account;
  const fields = {
    Order: { Amount: toWire(request), Currency: currency, ExternalIdentifier: attemptId },
    OperationType: reserve ? "AUTHORIZE" : "PAY",
    IntegrationUrls: { Redirection: request.returnUrl },
    // A form that is given the reference offers that customer's saved cards.
    Customer: { Email: customer.email ?? undefined, Reference: (saveCard && customer.providerId) || undefined },
    ...(saveCard && { SaveCardOptions: { SaveToken: true } }),
    Language: language,
  };
  if (request.kind === "widget") {
    const answer = await api.call("POST", "/v3/sessions", { ...fields, PaymentMode: "COMPLETE_PAYMENT" });
    const token = dataOf(answer, z.object({ SessionId: text })).SessionId;
    return { checkoutId: null, action: { kind: "widget", token } };
  }
  const page = {
    ...fields,
    // KNET can be neither held nor charged again.
    ...(saveCard || reserve ? { PaymentMethod: "CARD" } : { DisplayPaymentMethods: methods }),
    PaymentExpiry: isoTime(Math.max(request.expiresAt, api.io.now() + LEAST_LIFE_MS)),
  };
  const answer = await api.call("POST", "/v3/payments", page, attemptId);
  const { InvoiceId, PaymentURL } = dataOf(answer, z.object({ InvoiceId: id, PaymentURL: httpUrl }));
  return { checkoutId: InvoiceId, action: { kind: "redirect", url: PaymentURL } };
}
