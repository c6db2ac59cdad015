import { z } from "zod";
import { formatAmount } from "../../../platform/money/amounts.ts";
import { rejectIf } from "../../adapter-kit/calls.ts";
import type { Checkout, CheckoutRequest } from "../../contract/adapter.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import { type Api, resultOf } from "./api.ts";
import { encodeFields, signedForm } from "./signatures.ts";
import { CURRENCY, itemName, plainText, refusal } from "./values.ts";

/** PayFast would show the buyer an error for any other, so it is left for them to type. */
const usableEmail = z.email().max(100);
const onsiteAnswer = z.object({ uuid: z.string().min(1) });
const SAVE_CARD = "2";

/** A hosted checkout makes no call: PayFast first hears of it when the browser posts the form. */
export async function createCheckout(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { merchantId, merchantKey, passphrase, siteUrl } = api.account;
  // The form has no currency, so any other would be charged as rand.
  rejectIf(request.saveCard && request.amountMinor === 0 ? null : refusal(request));
  const email = usableEmail.safeParse(request.customer.email).data ?? "";
  const fields = signedForm(
    [
      ["merchant_id", merchantId],
      ["merchant_key", merchantKey],
      ["return_url", request.returnUrl],
      ["cancel_url", request.cancelUrl],
      ["notify_url", request.webhookUrl],
      ["email_address", email],
      ["m_payment_id", request.attemptId],
      ["amount", formatAmount(request.amountMinor, CURRENCY)],
      ["item_name", itemName(request.description)],
      ["item_description", request.reference ? plainText(`Order ${request.reference}`, 255) : ""],
      ["subscription_type", request.saveCard ? SAVE_CARD : ""],
    ],
    passphrase,
  );
  if (request.kind === "hosted")
    return { checkoutId: null, action: { kind: "form", url: `${siteUrl}/eng/process`, fields } };

  if (!email)
    throw new ProviderError("rejected", "PayFast's pop-up needs the buyer's email. Add it, or use the hosted page.");
  const { uuid } = readAnswer(onsiteAnswer, resultOf(await api.post("/onsite/process", encodeFields(fields))));
  return {
    checkoutId: null,
    action: { kind: "widget", token: uuid, options: { scriptUrl: `${siteUrl}/onsite/engine.js` } },
  };
}
