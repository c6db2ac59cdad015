import type { NetworkResponse } from "../../platform/network.ts";
import type { Instant } from "../../platform/time.ts";
import type { Call } from "./wire.ts";

/** How a provider treats idempotency keys. */
export interface KeyPolicy {
  /** The key that this call carries. Undefined if it has none, or if its route ignores keys. */
  keyOf(call: Call): string | undefined;
  lifetimeMs: number;
  /** The answer to a known key with another path or body. Left out where only the key counts. */
  mismatch?(key: string): NetworkResponse;
  /** The answer while `faults.api` holds up an earlier call with this key. Left out where the later one just runs. */
  inUse?(key: string): NetworkResponse;
  /** Added to an answer that is given again. */
  replayHeaders?: Record<string, string>;
  /** Which answers are kept. The default is all, errors too. */
  keeps?(response: NetworkResponse): boolean;
}

/** The answers that were given under each key, until the key expires. */
export class KeyStore {
  readonly #stored = new Map<string, { at: Instant; request: string; response: NetworkResponse }>();
  readonly #holders = new Map<string, Call>();
  readonly #policy: KeyPolicy;
  #sweepAtSize = 0;

  constructor(policy: KeyPolicy) {
    this.#policy = policy;
  }

  /** Marks the call's key as in use until `wait` ends. */
  async holdDuring<Result>(call: Call, wait: Promise<Result>): Promise<Result> {
    const key = this.#policy.keyOf(call);
    if (key === undefined || this.#holders.has(key)) return wait;
    this.#holders.set(key, call);
    return wait.finally(() => this.#holders.delete(key));
  }

  /** The answer that the call's key settles, or undefined if the call should run. */
  recall(call: Call, now: Instant): NetworkResponse | undefined {
    const { keyOf, lifetimeMs, mismatch, inUse, replayHeaders } = this.#policy;
    const key = keyOf(call);
    if (key === undefined) return undefined;
    const stored = this.#stored.get(key);
    if (!stored || now - stored.at >= lifetimeMs) return this.#holders.has(key) ? inUse?.(key) : undefined;
    if (mismatch && stored.request !== requestOf(call)) return mismatch(key);
    return { ...stored.response, headers: { ...stored.response.headers, ...replayHeaders } };
  }

  keep(call: Call, response: NetworkResponse, now: Instant): void {
    const key = this.#policy.keyOf(call);
    if (key === undefined || this.#policy.keeps?.(response) === false) return;
    this.#stored.set(key, { at: now, request: requestOf(call), response });
    if (this.#stored.size < this.#sweepAtSize) return;
    for (const [old, { at }] of this.#stored) if (now - at >= this.#policy.lifetimeMs) this.#stored.delete(old);
    // Sweeping only when the store has doubled keeps the cost of a call constant.
    this.#sweepAtSize = this.#stored.size * 2;
  }
}

function requestOf({ path, body }: Call): string {
  return `${path}\n${body}`;
}
