/** All that it takes to write an adapter for another provider, and to prove it. */
export { describeAmount, formatAmount, type Money, parseAmount, rescale } from "../money/amounts.ts";
export { currencyDigits, isCurrency } from "../money/currencies.ts";
export { validate } from "../platform/errors.ts";
export type { Network, NetworkRequest, NetworkResponse } from "../platform/network.ts";
export type { Random } from "../platform/random.ts";
export { type Clock, DAY, HOUR, type Instant, MINUTE, SECOND } from "../platform/time.ts";
export type * from "../simulators/simulator.ts";
export type * from "./adapter.ts";
export { type ConformanceCheck, type ConformanceSubject, conformanceChecks } from "./conformance/index.ts";
export type * from "./messages.ts";
export * from "./provider-error.ts";
export type * from "./purchases.ts";
export * from "./settings.ts";
export * from "./signatures.ts";
export type * from "./snapshot.ts";
export * from "./stores.ts";
export type * from "./test-mode.ts";
