import { z } from "zod";
import { lenientOptional, text } from "../../adapter-kit/fields.ts";
import { refuseIfLarge, signatureMatches, unreadableMessage } from "../../adapter-kit/signatures.ts";
import type { Claim, Delivery, Message, Refusal } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";
import { sign } from "./signature.ts";

const callback = z.object({
  paylinkID: text,
  status: text,
  externalTransactionID: lenientOptional(text),
});

/** Only a flat object is written again, since deep nesting would overflow the stack. */
const flatObject = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]));

const CLAIM_KINDS = new Map<string, "payment" | "decline">([
  ["SUCCESS", "payment"],
  ["FAILURE", "decline"],
]);

export function readCallback(body: Buffer): z.output<typeof callback> | undefined {
  return callback.safeParse(parseJson(body.toString())).data;
}

/** iKhokha signs either the body as sent, or its compact form without the `text` member. */
function signedForms(body: string): string[] {
  const json = parseJson(body);
  if (typeof json !== "object" || json === null || Array.isArray(json)) return [body];
  const members = flatObject.safeParse({ ...json, text: null }).data;
  return members ? [body, JSON.stringify({ ...members, text: undefined })] : [body];
}

export function verifyCallback({ appId, appSecret }: Account, delivery: Delivery): Message | Refusal {
  const signature = delivery.header("ik-sign")?.toLowerCase();
  if (!signature) {
    return { refused: "missing_signature", detail: "There is no ik-sign header. Check that no proxy removes it." };
  }
  if (delivery.header("ik-appid") !== appId) {
    return { refused: "wrong_source", detail: "ik-appid is not this account's. Check appId." };
  }
  const tooLarge = refuseIfLarge(delivery.body);
  if (tooLarge) return tooLarge;
  const { pathname } = new URL(delivery.url);
  const forms = signedForms(delivery.body.toString());
  if (forms.some((form) => signatureMatches(signature, sign(appSecret, pathname, form)))) {
    return readMessage(delivery.body);
  }
  const detail = "ik-sign does not match. Check appSecret, and that the webhook's path is as when the link was made.";
  return { refused: "bad_signature", detail };
}

function readMessage(body: Buffer): Message {
  const read = readCallback(body);
  if (!read) return unreadableMessage(body, 'The body is not JSON with a "paylinkID" and a "status".');
  const { paylinkID, status, externalTransactionID } = read;
  const kind = CLAIM_KINDS.get(status);
  const claim: Claim | undefined = kind && { kind, reference: paylinkID };
  return {
    type: status,
    key: `${paylinkID}:${status}`,
    keyIsSigned: false,
    subject: { checkoutId: paylinkID, attemptId: externalTransactionID },
    claim,
  };
}
