import { createPublicKey, type KeyObject } from "node:crypto";
import { z } from "zod";
import { clamp, DAY, HOUR, type Instant, MINUTE, SECOND } from "../../../platform/time.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";

/** Anyone can send a token that names a new key, so nothing makes us ask more often than this. */
const REFETCH_MS = 5 * MINUTE;
/** A failed fetch is retried sooner, since genuine pushes can't be verified meanwhile. */
const RETRY_MS = MINUTE;

const keySet = z.object({ keys: z.array(z.looseObject({ kid: z.string(), kty: z.string() })).min(1) });

/** Google's public keys, kept for as long as Google says. jose's own remote set runs on the system clock. */
export class PushKeys {
  readonly #url: string;
  #keys = new Map<string, KeyObject>();
  #freshUntil: Instant = -Infinity;
  #nextFetchAt: Instant = -Infinity;
  #lastFetch: Promise<void> | undefined;

  constructor(apiUrl = "https://www.googleapis.com") {
    this.#url = `${apiUrl}/oauth2/v3/certs`;
  }

  /** Undefined if Google has no such key. Throws while the keys can't be had. */
  async find(id: string, io: ProviderIo): Promise<KeyObject | undefined> {
    const now = io.now();
    if (now < this.#freshUntil && this.#keys.has(id)) return this.#keys.get(id);
    if (now >= this.#nextFetchAt) {
      this.#nextFetchAt = now + RETRY_MS;
      this.#lastFetch = this.#fetch(io, now);
    }
    await this.#lastFetch;
    return this.#keys.get(id);
  }

  async #fetch(io: ProviderIo, now: Instant): Promise<void> {
    const { status, headers, body } = await io.request({ method: "GET", url: this.#url });
    if (status !== 200) throw new ProviderError("unavailable", `Google answered ${status} when asked for its keys`);
    const keys = readAnswer(keySet, parseJson(body)).keys.filter(({ kty }) => kty === "RSA");
    this.#keys = new Map(keys.map((key) => [key.kid, createPublicKey({ key, format: "jwk" })]));
    const seconds = /max-age=(\d+)/.exec(String(headers["cache-control"]))?.[1];
    this.#freshUntil = now + clamp(seconds ? Number(seconds) * SECOND : HOUR, REFETCH_MS, DAY);
    this.#nextFetchAt = now + REFETCH_MS;
  }
}
