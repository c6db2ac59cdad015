import { z } from "zod";
import { type Instant, MINUTE, SECOND } from "../../../platform/time.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

/** A name, and not an address that is called, so `apiUrl` leaves it alone. */
const AUDIENCE = "https://secure.stitch.money/connect/token";

/** A token must outlast the call that carries it, since a call that moves money is never sent again. */
const MARGIN_MS = 2 * MINUTE;

const grant = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number().positive().catch(600) });
const oauthError = z.object({
  error: z.enum(["invalid_client", "invalid_scope", "invalid_grant", "unauthorized_client"]),
});

/** One client's access token, kept for as long as it lasts. Calls that need a new one share one sign-in. */
export class Tokens {
  readonly #account: Account;
  #held: { token: string; until: Instant } | undefined;
  #signingIn: Promise<string> | undefined;

  constructor(account: Account) {
    this.#account = account;
  }

  async get(io: ProviderIo): Promise<string> {
    if (this.#held && io.now() < this.#held.until) return this.#held.token;
    this.#signingIn ??= this.#signIn(io).finally(() => {
      this.#signingIn = undefined;
    });
    return this.#signingIn;
  }

  forget(token: string): void {
    if (this.#held?.token === token) this.#held = undefined;
  }

  async #signIn(io: ProviderIo): Promise<string> {
    const { tokenUrl, clientId, clientSecret, savedCards } = this.#account;
    const cardScopes = savedCards ? " client_recurringpaymentconsentrequest transaction_initiate" : "";
    const scope = `client_paymentrequest client_refund${cardScopes}`;
    const form = { grant_type: "client_credentials", client_id: clientId, client_secret: clientSecret, scope };
    const askedAt = io.now();
    const { status, body } = await io.request({
      method: "POST",
      url: tokenUrl,
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams({ ...form, audience: AUDIENCE }).toString(),
    });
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
    this.#held = { token, until: askedAt + Math.max(lifeSeconds * SECOND - MARGIN_MS, (lifeSeconds * SECOND) / 2) };
    return token;
  }
}
