import { SignJWT } from "jose";
import { z } from "zod";
import { MINUTE, SECOND } from "../../../platform/time.ts";
import { type AccessToken, requestToken, tokenResponse } from "../../adapter-kit/tokens.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

const TOKEN_URL = "https://oauth2.googleapis.com/token";
const ASSERTION_SECONDS = 3600;
/** Outlasts a call's wait under the rate limit. */
const RENEW_EARLY_MS = 5 * MINUTE;

const refused = z.object({ error: z.string().regex(/^\w{1,60}$/) });

/** Gets an OAuth token for the service account. */
export async function signIn({ apiUrl, serviceAccountKey }: Account, io: ProviderIo): Promise<AccessToken> {
  const iat = Math.floor(io.now() / SECOND);
  const scope = "https://www.googleapis.com/auth/androidpublisher";
  const claims = { iss: serviceAccountKey.email, aud: TOKEN_URL, scope, iat, exp: iat + ASSERTION_SECONDS };
  const assertion = await new SignJWT(claims)
    .setProtectedHeader({ alg: "RS256", typ: "JWT" })
    .sign(serviceAccountKey.key);
  const form = { grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion };
  const { status, body } = await requestToken(io, apiUrl ? `${apiUrl}/token` : TOKEN_URL, form);
  if ([400, 401, 403].includes(status)) {
    const reason = refused.safeParse(parseJson(body)).data?.error ?? status;
    const remedy = "Check that serviceAccountKey has not been deleted, and that this machine's clock is right.";
    throw new ProviderError("credentials", `Google refused the service account (${reason}). ${remedy}`);
  }
  if (status !== 200) throw new ProviderError("unavailable", `Google answered ${status} when asked for a token`);
  const { access_token: token, expires_in: seconds } = readAnswer(tokenResponse, parseJson(body));
  return { token, usableMs: seconds * SECOND - RENEW_EARLY_MS };
}
