/** All that it takes to write an adapter for another provider, and to prove it. */

export { type ConformanceCheck, type ConformanceSubject, conformanceChecks } from "./kit/conformance/index.ts";
export { validate } from "./platform/errors.ts";
export { describeAmount, formatAmount, type Money, parseAmount, rescale } from "./platform/money/amounts.ts";
export { currencyDigits, isCurrency } from "./platform/money/currencies.ts";
export type { Network, NetworkRequest, NetworkResponse } from "./platform/network.ts";
export type { Random } from "./platform/random.ts";
export { type Clock, DAY, HOUR, type Instant, MINUTE, SECOND } from "./platform/time.ts";
export * from "./providers/adapter-kit/amounts.ts";
export * from "./providers/adapter-kit/calls.ts";
export * from "./providers/adapter-kit/fields.ts";
export * from "./providers/adapter-kit/paging.ts";
export * from "./providers/adapter-kit/settings.ts";
export * from "./providers/adapter-kit/signatures.ts";
export * from "./providers/adapter-kit/snapshots.ts";
export * from "./providers/adapter-kit/stores.ts";
export * from "./providers/adapter-kit/text.ts";
export * from "./providers/adapter-kit/tokens.ts";
export type * from "./providers/contract/adapter.ts";
export type * from "./providers/contract/messages.ts";
export type * from "./providers/contract/payouts.ts";
export * from "./providers/contract/provider-error.ts";
export type * from "./providers/contract/purchases.ts";
export type * from "./providers/contract/snapshot.ts";
export type * from "./providers/contract/test-mode.ts";
export type * from "./providers/simulator-kit/simulator.ts";
