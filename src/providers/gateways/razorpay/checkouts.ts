import type { Checkout, CheckoutRequest } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Api } from "./api.ts";
import { mandateFields } from "./cards.ts";
import { AUTOMATIC_CAPTURE, createOrder } from "./orders.ts";
import { shortText } from "./text.ts";

/** One Razorpay order, which takes many tries and one success. The hosted page is reached by a plain form. */
export async function createCheckout(api: Api, request: CheckoutRequest): Promise<Checkout> {
  if (request.reserve) throw new ProviderError("rejected", "Razorpay can't hold money. Ask for a payment instead.");
  const mandate = request.saveCard ? mandateFields(request) : undefined;
  const purpose = mandate ? "mandate" : "checkout";
  const checkoutId = await createOrder(api, request, purpose, { payment: AUTOMATIC_CAPTURE, ...mandate });

  const { apiUrl, keyId, businessName = new URL(request.returnUrl).hostname } = api.account;
  const options = {
    order_id: checkoutId,
    amount: request.amountMinor,
    currency: request.currency,
    name: shortText(businessName),
    description: shortText(request.description),
    ...(mandate && { customer_id: mandate.customer_id, recurring: "1" }),
  };
  if (request.kind === "widget") {
    return { checkoutId, action: { kind: "widget", token: checkoutId, options: { key: keyId, ...options } } };
  }
  const fields = Object.entries({
    key_id: keyId,
    ...options,
    ...(request.customer.email && { "prefill[email]": request.customer.email }),
    callback_url: request.returnUrl,
    cancel_url: request.cancelUrl,
  }).map(([name, value]): [string, string] => [name, String(value)]);
  return { checkoutId, action: { kind: "form", url: `${apiUrl}/v1/checkout/embedded`, fields } };
}
