import assert from "node:assert/strict";
import type { PaymentsOptions } from "../../../core/settings/options.ts";
import { createPayments, type Payments } from "../../../edges/create-payments.ts";
import type { Clock } from "../../../platform/time.ts";
import type { Adapter } from "../../../providers/contract/adapter.ts";
import { AMOUNT_MINOR, BUYER, type Opened, openedBy, present } from "../../conformance/stand-in.ts";
import type { Door } from "../door.ts";
import { type Check, needs, type Trial } from "../trial.ts";

/** What the real engine runs on. */
export interface Stage {
  door: Door;
  clock: Clock;
  /** Gives the URL of an empty database that nothing else uses. */
  openDatabase(): Promise<string>;
}

const ignore = (): void => {};

/** Runs `play` on the real engine, which must then pass its audit. */
export async function onEngine(
  trial: Trial,
  { door, clock, openDatabase }: Stage,
  { adapter, on }: { adapter: Adapter; on?: PaymentsOptions["on"] },
  play: (payments: Payments) => Promise<void>,
): Promise<void> {
  const payments = createPayments({
    database: await openDatabase(),
    publicUrl: trial.terms.url,
    accounts: { [trial.terms.account]: adapter },
    network: trial.network,
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    clock,
    on,
  });
  try {
    await payments.start({ workers: false });
    door.engine = payments;
    await play(payments);
    const broken = (await payments.audit()).violations.map(({ invariant }) => invariant);
    assert.deepEqual(broken, [], "the audit failed");
  } finally {
    door.engine = undefined;
    await payments.stop();
  }
}

export function orderCheck(stage: Stage): Check {
  return {
    name: "order",
    async run(trial) {
      needs(trial.left.paid, "payment");
      let opened: Opened | undefined;
      let shipments = 0;
      const { checkouts } = trial.adapter;
      const create: typeof checkouts.create = async (request, io) => {
        opened = openedBy(request, await checkouts.create(request, io), io.now());
        return opened.checkout;
      };
      const adapter = { ...trial.adapter, checkouts: { ...checkouts, create } };
      const on = { "order.confirmed": () => void shipments++ };
      await onEngine(trial, stage, { adapter, on }, async (payments) => {
        const basket = { key: trial.newId(), amountMinor: AMOUNT_MINOR, currency: trial.currency };
        const { id } = await payments.orders.create({ ...basket, customer: { email: BUYER.email } });
        await payments.attempts.create(id, { account: trial.terms.account, kind: trial.kind });
        const waitMs = await trial.play(present(opened, "checkout"), "succeeded", "a whole order");
        const work = async (): Promise<true | undefined> => {
          await payments.orders.refresh(id);
          await payments.runOnce();
          return shipments > 0 || undefined;
        };
        await trial.until(waitMs, work);
        await work();
        const cases = (await payments.cases.list({ orderId: id })).data.map(({ summary }) => summary);
        assert.equal(cases.length, 0, `a case opened: ${cases.join(" ")}`);
        assert.equal(shipments, 1, `the order shipped ${shipments} times`);
      });
      return "On a throw-away database, the engine ships a paid order once, and its audit passes.";
    },
  };
}
