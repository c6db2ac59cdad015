import type { z } from "zod";
import type { Instant } from "../../platform/time.ts";

/**
 * - `rejected`: the provider refused this very request for good, and certainly did nothing.
 * - `unusable_card`: it refused a charge because the saved card can't be used any more, and did nothing.
 * - `credentials`: it refused our keys, and did nothing.
 * - `throttled`: it, or our own rate limit, said "later", and nothing was done.
 * - `unavailable`: anything else, such as a timeout, a 5xx, a conflict or an unreadable answer. It may have acted.
 */
export type ProviderErrorKind = "rejected" | "unusable_card" | "credentials" | "throttled" | "unavailable";

/** How an adapter fails. Its `kind` tells the engine whether the provider may have acted. */
export class ProviderError extends Error {
  override readonly name = "ProviderError";
  readonly kind: ProviderErrorKind;
  /** When the provider asked us to come back. */
  readonly retryAt: Instant | undefined;

  constructor(kind: ProviderErrorKind, message: string, retryAt?: Instant) {
    super(message);
    this.kind = kind;
    this.retryAt = retryAt;
  }
}

/** A checkout was refused because the provider no longer has the customer that `createCustomer` made. */
export class UnknownCustomer extends ProviderError {
  constructor(message: string) {
    super("rejected", message);
  }
}

/** Undefined where the text is not JSON, as with a gateway's error page. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Checks the shape of a provider's answer. One that we can't read says nothing about what the provider did. */
export function readAnswer<Schema extends z.ZodType>(schema: Schema, answer: unknown): z.output<Schema> {
  const result = schema.safeParse(answer);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new ProviderError("unavailable", `unreadable answer at "${issue?.path.join(".")}": ${issue?.message}`);
}
