import { z } from "zod";
import { joinable } from "../../platform/batcher.ts";
import type { NetworkResponse } from "../../platform/network.ts";
import type { Instant } from "../../platform/time.ts";
import type { ProviderIo } from "../contract/adapter.ts";

/** An access token, and how long after it was requested it may be used. */
export interface AccessToken {
  token: string;
  usableMs: number;
}

/** The schema of an OAuth token response. The token goes in a header, so it may hold only printable ASCII. */
export const tokenResponse = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number() });

/** Posts a form to an OAuth token endpoint. */
export function requestToken(io: ProviderIo, url: string, form: Record<string, string>): Promise<NetworkResponse> {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return io.request({ method: "POST", url, headers, body: new URLSearchParams(form).toString() });
}

/** Keeps one account's access token until it is due for renewal. Calls that need a new one share one sign-in. */
export class TokenCache {
  readonly #signIn: (io: ProviderIo) => Promise<AccessToken>;
  #cached: { token: string; renewAt: Instant } | undefined;
  readonly #joinRenewal = joinable((io: ProviderIo) => this.#renew(io));

  constructor(signIn: (io: ProviderIo) => Promise<AccessToken>) {
    this.#signIn = signIn;
  }

  async get(io: ProviderIo): Promise<string> {
    if (this.#cached && io.now() < this.#cached.renewAt) return this.#cached.token;
    return this.#joinRenewal(io);
  }

  /** Drops a token that the provider refused, unless another call has replaced it already. */
  forget(token: string): void {
    if (this.#cached?.token === token) this.#cached = undefined;
  }

  async #renew(io: ProviderIo): Promise<string> {
    const requestedAt = io.now();
    const { token, usableMs } = await this.#signIn(io);
    this.#cached = { token, renewAt: requestedAt + usableMs };
    return token;
  }
}
