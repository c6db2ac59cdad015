import { createHmac } from "node:crypto";
import { z } from "zod";
import { text } from "../../adapter-kit/fields.ts";
import { bodyHash, refuseIfLarge, signedByAny } from "../../adapter-kit/signatures.ts";
import type { Delivery, Message, Refusal } from "../../contract/messages.ts";
import { EVENT_KINDS } from "./events.ts";
import { parseBody } from "./objects.ts";

const fields = z.record(z.string(), z.unknown());
const event = z.object({ Event: z.object({ Code: text }), Data: fields });

/** MyFatoorah signs chosen fields and not the bytes, so the body has to be parsed first. */
export function verifyDelivery(secrets: string[], delivery: Delivery): Message | Refusal {
  const signature = delivery.header("myfatoorah-signature");
  if (!signature) {
    const detail = "There is no MyFatoorah-Signature header. Enable the webhook's secret key in MyFatoorah's portal.";
    return { refused: "missing_signature", detail };
  }
  const tooLarge = refuseIfLarge(delivery.body);
  if (tooLarge) return tooLarge;
  // This header is not documented, so it is not required. A version 1 body would fail in any case.
  const version = delivery.header("myfatoorah-webhook-version")?.toLowerCase() ?? "v2";
  const body = event.safeParse(parseBody(delivery.body.toString())).data;
  const kind = body && EVENT_KINDS.get(body.Event.Code);
  if (version !== "v2" || !kind) {
    const detail =
      "This is not a version 2 event with a known Event.Code. Choose webhook version 2 in MyFatoorah's portal.";
    return { refused: "malformed", detail };
  }
  const values = kind.signed.map((path) => valueAt(body.Data, path));
  if (values.some((value) => typeof value !== "string")) {
    return {
      refused: "malformed",
      detail: "A signed field is neither text nor a number. MyFatoorah did not send this.",
    };
  }
  const signed = kind.signed.map((path, index) => `${path}=${values[index]}`).join(",");
  if (!signedByAny([signature], secrets, (secret) => createHmac("sha256", secret).update(signed).digest("base64"))) {
    return { refused: "bad_signature", detail: "MyFatoorah-Signature does not match. Check webhookSecret." };
  }

  // The event id is unsigned, so a replay could carry a new one. The signed text tells a failure from a later success.
  const message: Message = { type: kind.name, key: bodyHash(signed), keyIsSigned: false, subject: null };
  if (!kind.read) return message;
  const content = kind.read(body.Data);
  if (!content) return { ...message, problem: `The ${kind.name} event lacks an id or a status.` };
  return { ...message, subject: content.subject, ...(content.claim && { claim: content.claim }) };
}

function valueAt(data: Record<string, unknown>, path: string): unknown {
  const [group = "", name = ""] = path.split(".");
  return fields.safeParse(data[group]).data?.[name] ?? "";
}
