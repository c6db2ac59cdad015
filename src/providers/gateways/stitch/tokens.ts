import { z } from "zod";
import { MINUTE, SECOND } from "../../../platform/time.ts";
import { type AccessToken, requestToken, tokenResponse } from "../../adapter-kit/tokens.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

/** The OAuth audience. It is an identifier and is never called, so `apiUrl` doesn't change it. */
const AUDIENCE = "https://secure.stitch.money/connect/token";

/** A token must outlast the call that carries it, since a call that moves money is never sent again. */
const MARGIN_MS = 2 * MINUTE;

const grant = tokenResponse.extend({ expires_in: z.number().positive().catch(600) });
const oauthError = z.object({
  error: z.enum(["invalid_client", "invalid_scope", "invalid_grant", "unauthorized_client"]),
});

export async function signIn(account: Account, io: ProviderIo): Promise<AccessToken> {
  const { tokenUrl, clientId, clientSecret, savedCards } = account;
  const cardScopes = savedCards ? " client_recurringpaymentconsentrequest transaction_initiate" : "";
  const scope = `client_paymentrequest client_refund${cardScopes}`;
  const form = { grant_type: "client_credentials", client_id: clientId, client_secret: clientSecret, scope };
  const { status, body } = await requestToken(io, tokenUrl, { ...form, audience: AUDIENCE });
  const answer = parseJson(body);
  const error = oauthError.safeParse(answer).data?.error;
  if (error || status === 401) {
    const remedy =
      error === "invalid_scope"
        ? `Ask Stitch to enable these scopes: ${scope}.`
        : "Check clientId and clientSecret, which expires after two years.";
    throw new ProviderError("credentials", `Stitch refused the sign-in (${error ?? status}). ${remedy}`);
  }
  if (status !== 200) throw new ProviderError("unavailable", `Stitch answered the sign-in with ${status}`);
  const { access_token: token, expires_in: lifeSeconds } = readAnswer(grant, answer);
  return { token, usableMs: Math.max(lifeSeconds * SECOND - MARGIN_MS, (lifeSeconds * SECOND) / 2) };
}
