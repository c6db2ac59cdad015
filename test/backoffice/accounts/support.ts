import { onTestFinished } from "vitest";
import { createPayments, type Payments, type PaymentsOptions } from "../../../src/index.ts";
import { createSimulator } from "../../../src/kit/testing/index.ts";
import { MINUTE } from "../../../src/platform/time.ts";
import type { ProviderName } from "../../../src/providers/list.ts";
import type { Simulator } from "../../../src/providers/simulator-kit/simulator.ts";
import { adapterFor, type World } from "../../support/world.ts";

/** A process on the world's database with only these settings, where `world.open` would add the world's. */
export function release(world: World, options: Partial<PaymentsOptions> = {}): Payments {
  const { database, url: publicUrl, accounts, clock } = world;
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const payments = createPayments({ database, publicUrl, accounts, clock, logger, reconcileDaily: false, ...options });
  onTestFinished(() => payments.stop());
  return payments;
}

/** Only these processes work, a minute at a time. The default is long enough for an absent one to be missed. */
export async function run(world: World, processes: Payments[], minutes = 7) {
  for (let minute = 0; minute <= minutes; minute++) {
    if (minute > 0) world.clock.advance(MINUTE);
    await world.simulator.webhooks.deliverDue();
    for (let busy = true; busy; ) {
      busy = false;
      for (const payments of processes) busy = (await payments.runOnce()).worked > 0 || busy;
    }
  }
}

export async function otherMerchant(world: World, provider: ProviderName, mode: "test" | "live" = "test") {
  const simulator = await createSimulator(provider, { clock: world.clock, mode });
  await simulator.listen({ manualWebhooks: true });
  onTestFinished(() => simulator.close());
  return { simulator, adapter: await adapterFor(simulator) };
}

/** The same merchant, as the engine sees it under a key that it doesn't know. */
export async function secondKey(simulator: Simulator) {
  return { ...(await adapterFor(simulator)), secrets: ["a second key"] };
}

let sales = 0;

/** A sale that the buyer pays and comes back from. */
export async function sell(payments: Payments, simulator: Simulator, account: string) {
  const sale = { amountMinor: 10_000, currency: simulator.currency, customer: { email: "buyer@example.com" } };
  const { id } = await payments.orders.create({ key: `sale-${++sales}`, ...sale });
  simulator.pay((await payments.attempts.create(id, { account })).id);
  return payments.orders.refresh(id);
}

export const openKinds = async (world: World) => (await world.openCases()).map(({ kind }) => kind).sort();
