import { randomUUID } from "node:crypto";
import { required } from "../../../platform/collections.ts";
import { HOUR } from "../../../platform/time.ts";
import { STORE_TIMES, type StoreSimulator } from "../../../providers/simulator-kit/store.ts";
import { noFaults } from "../../../providers/simulator-kit/world.ts";
import type { Drill } from "../../drills/drill.ts";
import type { GatewayRun } from "../../drills/gateways/run.ts";

interface Subscriber {
  store: StoreSimulator;
  label: string;
  customerId: string;
  reference: string;
}

export const storeSubscription: Drill = {
  name: "store-subscription",
  title: "An app store subscription, renewed in silence",
  lesson: "Only the store's own answer grants access, so repeated and lost notifications change nothing.",
  async play(run) {
    const stores = Object.values(run.sandbox.stores);
    try {
      await follow(run, stores);
    } finally {
      for (const store of stores) Object.assign(store.faults, noFaults());
    }
  },
};

async function follow(run: GatewayRun, stores: StoreSimulator[]): Promise<void> {
  const { sandbox, payments } = run;
  const subscribers = stores.map((store): Subscriber => {
    store.faults.webhook = () => ({ copies: 2, delayMs: 0 });
    const customerId = randomUUID();
    const { label } = required(sandbox.accounts[store.provider], "The store's account");
    return { store, label, customerId, reference: store.buy({ customerId }) };
  });
  const expectOfEach = async (claim: string, wanted: Standing): Promise<void> => {
    for (const subscriber of subscribers)
      run.expect(`${subscriber.label}: ${claim}`, await standingOf(run, subscriber), wanted);
  };

  for (const { store, customerId, reference } of subscribers)
    await payments.purchases.check({ account: store.provider, customerId, proof: store.proof(reference) });
  await run.wait();
  run.say("Someone subscribes in each store. Their app tells the shop, and so does the store, twice.");
  await expectOfEach("access starts, with one payment", { access: ["pro"], payments: 1, heard: ["access.started"] });

  for (const store of stores) store.faults.webhook = () => ({ copies: 0, delayMs: 0 });
  await run.wait(STORE_TIMES.periodMs + HOUR);
  for (const store of stores) Object.assign(store.faults, noFaults());
  run.say("A month later the stores renew, and every notification is lost.");
  await expectOfEach("the renewal is found, and access never broke", {
    access: ["pro"],
    payments: 2,
    heard: ["access.started"],
  });

  for (const { store, reference } of subscribers) store.refund(reference);
  await run.wait();
  run.say("Each store refunds the second month.");
  await expectOfEach("access ends, and the shop hears it once", {
    access: [],
    payments: 2,
    heard: ["access.started", "access.ended"],
  });
}

interface Standing {
  access: string[];
  payments: number;
  heard: string[];
}

async function standingOf({ payments, sandbox, orderIds }: GatewayRun, { customerId }: Subscriber): Promise<Standing> {
  const { entitlements } = await payments.customers.get(customerId);
  const { data: orders } = await payments.orders.list({ customerId });
  orderIds.push(...orders.map(({ id }) => id).filter((id) => !orderIds.includes(id)));
  return {
    access: entitlements.filter(({ active }) => active).map(({ name }) => name),
    payments: orders.flatMap((order) => order.payments).length,
    heard: sandbox.heard.filter((notice) => notice.customerId === customerId).map(({ type }) => type),
  };
}
