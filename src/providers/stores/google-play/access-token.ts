import { SignJWT } from "jose";
import { z } from "zod";
import { type Instant, MINUTE, SECOND } from "../../../platform/time.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

const TOKEN_URL = "https://oauth2.googleapis.com/token";
const ASSERTION_SECONDS = 3600;
/** Outlasts a call's wait under the rate limit. */
const RENEW_EARLY_MS = 5 * MINUTE;

const granted = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number() });
const refused = z.object({ error: z.string().regex(/^\w{1,60}$/) });

/** The service account's OAuth token. Calls that need one at the same time share one request. */
export class AccessToken {
  readonly #account: Account;
  #held: { token: string; renewAt: Instant } | undefined;
  #asking: Promise<string> | undefined;

  constructor(account: Account) {
    this.#account = account;
  }

  async get(io: ProviderIo): Promise<string> {
    if (this.#held && io.now() < this.#held.renewAt) return this.#held.token;
    this.#asking ??= this.#ask(io).finally(() => {
      this.#asking = undefined;
    });
    return this.#asking;
  }

  forget(): void {
    this.#held = undefined;
  }

  async #ask(io: ProviderIo): Promise<string> {
    const { apiUrl, serviceAccountKey } = this.#account;
    const askedAt = io.now();
    const iat = Math.floor(askedAt / SECOND);
    const scope = "https://www.googleapis.com/auth/androidpublisher";
    const claims = { iss: serviceAccountKey.email, aud: TOKEN_URL, scope, iat, exp: iat + ASSERTION_SECONDS };
    const assertion = await new SignJWT(claims)
      .setProtectedHeader({ alg: "RS256", typ: "JWT" })
      .sign(serviceAccountKey.key);
    const { status, body } = await io.request({
      method: "POST",
      url: apiUrl ? `${apiUrl}/token` : TOKEN_URL,
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams({ grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion }).toString(),
    });
    if ([400, 401, 403].includes(status)) {
      const reason = refused.safeParse(parseJson(body)).data?.error ?? status;
      const remedy = "Check that serviceAccountKey has not been deleted, and that this machine's clock is right.";
      throw new ProviderError("credentials", `Google refused the service account (${reason}). ${remedy}`);
    }
    if (status !== 200) throw new ProviderError("unavailable", `Google answered ${status} when asked for a token`);
    const { access_token: token, expires_in: seconds } = readAnswer(granted, parseJson(body));
    this.#held = { token, renewAt: askedAt + seconds * SECOND - RENEW_EARLY_MS };
    return token;
  }
}
