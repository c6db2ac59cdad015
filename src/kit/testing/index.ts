/** For your own tests: the real engine on simulated providers, with a clock that you move. Start at `createSandbox`. */
export { DAY, HOUR, MINUTE, SECOND } from "../../platform/time.ts";
export { PROVIDER_NAMES, type ProviderName, STORE_NAMES, type StoreName } from "../../providers/list.ts";
export type * from "../../providers/simulator-kit/simulator.ts";
export * from "../../providers/simulator-kit/store.ts";
export { noFaults } from "../../providers/simulator-kit/world.ts";
export { type TestClock, type TestClockOptions, testClock } from "./clock.ts";
export type { Purchase } from "./helpers.ts";
export { seededRandom } from "./random.ts";
export { createSandbox, type HeardNotice, type Sandbox, type SandboxOptions } from "./sandbox.ts";
export { adapterFor, createSimulator, createStoreSimulator } from "./simulators.ts";
