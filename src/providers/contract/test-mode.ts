import type { Checkout, ProviderIo } from "./adapter.ts";

/** What `paidonce verify` needs to know of a provider's test mode. */
export interface TestMode {
  /** The currency to try first. */
  currency: string;
  /** What a person enters on the provider's page for each outcome. `declined` is left out where there is no way. */
  instructions: { succeeded: string; declined?: string };
  /** Does what a buyer does in a `widget` checkout, with one of the provider's test tokens. A decline is no error. */
  payByToken?(checkout: Checkout, outcome: "succeeded" | "declined", io: ProviderIo): Promise<void>;
  /** A sentence on why `listActivity` may not show a test payment within minutes. */
  listsLate?: string;
  /** True where a saved card is handed over only in a webhook. */
  cardsNeedWebhooks?: boolean;
  /** A sentence on why the keys may be live ones although the settings say `test`. Such an account is refused. */
  mayBeLive?: string;
  /** The settings that change what the adapter asks or how it reads answers, for a replay. They hold no secret. */
  replaySettings?: Record<string, unknown>;
}

/** Something that a key may or may not be allowed to do. */
export interface Permission {
  /** As the provider's dashboard names it. */
  name: string;
  /** What fails without it, such as "refunds". */
  neededFor: string;
  /** True where a shop that doesn't use that feature can do without. */
  optional?: boolean;
  /** Changes nothing at the provider. Throws a `credentials` error if the key lacks the permission. */
  probe(io: ProviderIo): Promise<unknown>;
}
