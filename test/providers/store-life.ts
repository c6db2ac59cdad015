import { randomUUID } from "node:crypto";
import { adapterFor, createStoreSimulator, type StoreName } from "../../src/kit/testing/index.ts";
import { DAY, MINUTE } from "../../src/platform/time.ts";
import type { BuyOptions } from "../../src/providers/simulator-kit/store.ts";
import { type Exchange, recorded } from "../support/openapi.ts";
import { createWorld } from "../support/world.ts";

/** Every call that the engine makes to a store while purchases renew, fail, recover, are refunded and end. */
export async function playStoreLife(name: StoreName, more: Partial<BuyOptions>[] = []) {
  const world = await createWorld({ providers: ["paystack"] });
  const exchanges: Exchange[] = [];
  const store = recorded(await createStoreSimulator(name, { clock: world.clock, mode: "live" }), exchanges);
  const adapter = await adapterFor(store);
  const payments = world.open({ accounts: { store: adapter }, network: (request) => store.handle(request) });
  const customerId = randomUUID();
  const choices: Partial<BuyOptions>[] = [{ trial: true }, { product: "coins", quantity: 3 }, ...more];
  const references = choices.map((wish) => store.buy({ customerId, ...wish }));
  const look = async (ms: number) => {
    world.clock.advance(ms);
    for (const reference of references)
      await payments.purchases.check({ account: "store", customerId, proof: store.proof(reference) });
    await payments.runOnce();
  };
  await look(MINUTE);
  await look(30 * DAY);
  store.failBilling(references[0]);
  await look(31 * DAY);
  await look(7 * DAY);
  store.recover(references[0]);
  references[0] = store.upgrade(references[0]);
  await look(MINUTE);
  for (const reference of references) store.refund(reference);
  await look(MINUTE);
  await payments.reconcile({ account: "store" });
  await adapter.identify({ now: () => world.clock.now(), request: (request) => store.handle(request) });
  return { store, exchanges };
}
