/** The kit that every provider's simulator is built on. Start at `buildSimulator` and `SimulatorDefinition`. */
export * from "./books.ts";
export { actionsWith, buildSimulator } from "./build.ts";
export { buildStoreSimulator } from "./build-store.ts";
export type { Failure, SimulatorDefinition, World } from "./definition.ts";
export type { KeyPolicy } from "./idempotency.ts";
export * from "./paging.ts";
export { type PayPage, simulatorPage } from "./pay-page.ts";
export { movementsOf, netOf, type PayoutPolicy } from "./payouts.ts";
export type * from "./simulator.ts";
export * from "./store.ts";
export { givesAccess, type StoreChange, type StoreRecords, transactionOf } from "./store-records.ts";
export type { Span, Table, View } from "./table.ts";
export type { WebhookPolicy } from "./webhook-queue.ts";
export * from "./wire.ts";
