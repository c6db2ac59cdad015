import { z } from "zod";
import { text } from "../../adapter-kit/fields.ts";
import { httpUrl } from "../../adapter-kit/settings.ts";
import type { Checkout, CheckoutRequest } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { toWire } from "./amounts.ts";
import { type Api, dataOf } from "./api.ts";

const started = z.object({ authorization_url: httpUrl, access_code: text });

export async function createCheckout(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { attemptId, customer, reference } = request;
  if (!customer.email) throw new ProviderError("rejected", "Paystack needs the buyer's email. Give the order one.");
  if (request.reserve) throw new ProviderError("rejected", "Paystack can't reserve money. Take the payment at once.");
  if (request.amountMinor === 0) {
    throw new ProviderError("rejected", "Paystack saves a card only with a payment. Save it while paying an order.");
  }
  const answer = await api.call("/transaction/initialize", {
    email: customer.email,
    ...toWire(request),
    reference: attemptId,
    callback_url: request.returnUrl,
    ...(request.saveCard && { channels: ["card"] }),
    metadata: {
      cancel_action: request.cancelUrl,
      custom_fields: [{ display_name: "Order", variable_name: "order", value: reference ?? request.description }],
    },
  });
  const { authorization_url: url, access_code: token } = dataOf(answer, started);
  return {
    checkoutId: attemptId,
    action: request.kind === "widget" ? { kind: "widget", token } : { kind: "redirect", url },
  };
}
