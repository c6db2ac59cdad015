import { decodeJwt, decodeProtectedHeader, errors, type JWTPayload, jwtVerify } from "jose";
import { SECOND } from "../../../platform/time.ts";
import { TIMESTAMP_TOLERANCE_MS } from "../../adapter-kit/signatures.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import type { Delivery, Refusal } from "../../contract/messages.ts";
import type { PushKeys } from "./push-keys.ts";
import type { Account } from "./settings.ts";

const ISSUERS = ["https://accounts.google.com", "accounts.google.com"];
/** Pub/Sub uses one token for up to an hour. */
const TOKEN_SECONDS = 3600;

/** Null if the push is from our own subscription. No refusal quotes the token, which works for an hour. */
export async function refusePush(
  account: Account,
  keys: PushKeys,
  delivery: Delivery,
  io: ProviderIo,
): Promise<Refusal | null> {
  const header = delivery.header("authorization");
  if (!header) {
    const detail = "There is no Authorization header. Enable authentication on the Pub/Sub push subscription.";
    return { refused: "missing_signature", detail };
  }
  const token = /^Bearer ([\w.-]+)$/i.exec(header)?.[1] ?? "";
  const unverified = decode(token);
  if (!unverified)
    return { refused: "malformed", detail: "The Authorization header is not a bearer token from Google." };

  // These come first, so that a stranger's token never gets as far as a request for keys.
  const { claims, keyId } = unverified;
  if (claims.email !== account.pushServiceAccount || claims.email_verified !== true) {
    const detail = "The token is not that of pushServiceAccount. Set it to the push subscription's service account.";
    return { refused: "wrong_source", detail };
  }
  if (claims.aud !== (account.pushAudience ?? delivery.url)) {
    const detail = "The token is for another audience. Set pushAudience to that of the push subscription.";
    return { refused: "wrong_source", detail };
  }

  const forged: Refusal = { refused: "bad_signature", detail: "The Authorization token is not signed by Google." };
  const key = await keys.find(keyId, io);
  if (!key) return forged;
  try {
    await jwtVerify(token, key, {
      algorithms: ["RS256"],
      issuer: ISSUERS,
      requiredClaims: ["exp"],
      maxTokenAge: TOKEN_SECONDS,
      currentDate: new Date(delivery.now),
      clockTolerance: TIMESTAMP_TOLERANCE_MS / SECOND,
    });
    return null;
  } catch (error) {
    if (!(error instanceof errors.JOSEError)) throw error;
    if (!("claim" in error) || error.claim === "iss") return forged;
    return {
      refused: "stale_timestamp",
      detail: "The Authorization token is out of date. Check this machine's clock.",
    };
  }
}

function decode(token: string): { claims: JWTPayload; keyId: string } | undefined {
  try {
    const { kid, alg } = decodeProtectedHeader(token);
    return alg === "RS256" && typeof kid === "string" ? { claims: decodeJwt(token), keyId: kid } : undefined;
  } catch {
    return undefined;
  }
}
