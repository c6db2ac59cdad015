import { z } from "zod";
import { describeFailure } from "../../adapter-kit/calls.ts";
import { text } from "../../adapter-kit/fields.ts";
import { httpUrl } from "../../adapter-kit/settings.ts";
import type { Checkout, CheckoutRequest } from "../../contract/adapter.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import { type Api, dataOf } from "./api.ts";

/** iKhokha publishes no limit, so this stays short. */
const TEXT_CHARACTERS_MAX = 60;

const outcome = z.object({ responseCode: z.string() });
const created = z.object({ paylinkID: text, paylinkUrl: httpUrl });

/** iKhokha's own samples disagree on how quotes are signed, so text is kept to what they all sign alike. */
function plain(text: string): string {
  const unaccented = text.normalize("NFKD").replace(/[\p{M}'’]/gu, "");
  return unaccented
    .replace(/(?:[^!-~]|["\\])+/g, " ")
    .slice(0, TEXT_CHARACTERS_MAX)
    .trim();
}

export async function createLink(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { attemptId, returnUrl } = request;
  if (request.reserve || request.saveCard || request.kind === "widget") {
    throw new ProviderError("rejected", "iKhokha has no holds, saved cards or widget. Take a plain hosted payment.");
  }
  const fields = {
    entityID: api.account.entityId ?? api.account.appId,
    amount: request.amountMinor,
    currency: request.currency,
    requesterUrl: new URL(returnUrl).origin,
    // The only value that works.
    mode: "live",
    // A link's status gives back its description, but not the id that it was made under.
    description: `${attemptId} ${plain(request.description)}`.trim(),
    paymentReference: plain(request.reference ?? "") || undefined,
    externalTransactionID: attemptId,
    urls: {
      callbackUrl: request.webhookUrl,
      successPageUrl: returnUrl,
      // Only the callback tells of a decline, and the buyer may be back before it. This leads to the ways to pay.
      failurePageUrl: request.cancelUrl,
      cancelUrl: request.cancelUrl,
    },
  };
  const answer = await api.call("/payment", { fields });
  if (answer.status === 500) {
    const causes = "If it lasts, check that publicUrl is a public HTTPS address, and try another entityId.";
    throw new ProviderError("unavailable", `${describeFailure("iKhokha", 500, answer.message)}. ${causes}`);
  }
  if (dataOf(answer, outcome).responseCode !== "00") {
    throw new ProviderError("rejected", `iKhokha made no payment link: ${answer.message}`);
  }
  const { paylinkID, paylinkUrl } = readAnswer(created, answer.json);
  return { checkoutId: paylinkID, action: { kind: "redirect", url: paylinkUrl } };
}
