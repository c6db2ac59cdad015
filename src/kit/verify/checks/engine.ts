import assert from "node:assert/strict";
import type { PaymentsOptions } from "../../../core/settings/options.ts";
import { createPayments, type Payments } from "../../../edges/create-payments.ts";
import type { Clock } from "../../../platform/time.ts";
import type { Adapter } from "../../../providers/contract/adapter.ts";
import { AMOUNT_MINOR, BUYER, type Opened, openedBy, present } from "../../conformance/stand-in.ts";
import type { Callbacks } from "../callbacks.ts";
import { type Check, needs, type VerifySession } from "../session.ts";

/** What the real engine runs on. */
export interface EngineSetup {
  callbacks: Callbacks;
  clock: Clock;
  /** Gives the URL of an empty database that nothing else uses. */
  openDatabase(): Promise<string>;
}

const ignore = (): void => {};

/** Runs `play` on the real engine, which must then pass its audit. */
export async function onEngine(
  session: VerifySession,
  { callbacks, clock, openDatabase }: EngineSetup,
  { adapter, on }: { adapter: Adapter; on?: PaymentsOptions["on"] },
  play: (payments: Payments) => Promise<void>,
): Promise<void> {
  const payments = createPayments({
    database: await openDatabase(),
    publicUrl: session.terms.url,
    accounts: { [session.terms.account]: adapter },
    network: session.network,
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    clock,
    on,
  });
  try {
    await payments.start({ workers: false });
    callbacks.engine = payments;
    await play(payments);
    const broken = (await payments.audit()).violations.map(({ invariant }) => invariant);
    assert.deepEqual(broken, [], "the audit failed");
  } finally {
    callbacks.engine = undefined;
    await payments.stop();
  }
}

export function orderCheck(setup: EngineSetup): Check {
  return {
    name: "order",
    async run(session) {
      needs(session.left.paid, "payment");
      let opened: Opened | undefined;
      let shipments = 0;
      const { checkouts } = session.adapter;
      const create: typeof checkouts.create = async (request, io) => {
        opened = openedBy(request, await checkouts.create(request, io), io.now());
        return opened.checkout;
      };
      const adapter = { ...session.adapter, checkouts: { ...checkouts, create } };
      const on = { "order.confirmed": () => void shipments++ };
      await onEngine(session, setup, { adapter, on }, async (payments) => {
        const basket = { key: session.newId(), amountMinor: AMOUNT_MINOR, currency: session.currency };
        const { id } = await payments.orders.create({ ...basket, customer: { email: BUYER.email } });
        await payments.attempts.create(id, { account: session.terms.account, kind: session.kind });
        const waitMs = await session.play(present(opened, "checkout"), "succeeded", "a whole order");
        const work = async (): Promise<true | undefined> => {
          await payments.orders.refresh(id);
          await payments.runOnce();
          return shipments > 0 || undefined;
        };
        await session.until(waitMs, work);
        await work();
        const cases = (await payments.cases.list({ orderId: id })).data.map(({ summary }) => summary);
        assert.equal(cases.length, 0, `a case opened: ${cases.join(" ")}`);
        assert.equal(shipments, 1, `the order shipped ${shipments} times`);
      });
      return "On a throw-away database, the engine ships a paid order once, and its audit passes.";
    },
  };
}
