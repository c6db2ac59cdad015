import type { Drill } from "../drill.ts";
import { RACING_COPIES } from "../run.ts";

const TABS = 3;

export const race: Drill = {
  name: "race",
  title: "Duplicates race the buyer's return",
  lesson: "However many messengers arrive at once, there is one payment and one shipment.",
  async play(run) {
    const { sandbox, payments } = run;
    const webhooks = run.holdWebhooks();
    const purchase = await run.checkout();
    const comeBack = (): Promise<unknown> => sandbox.comeBack(purchase).then(() => payments.runOnce());
    const taken = await run.race(webhooks, () => Array.from({ length: TABS }, comeBack));
    run.say(`The buyer comes back in ${TABS} tabs at once, with several workers running.`);
    if (run.adapter.verify) {
      run.say(`${RACING_COPIES} copies of the provider's webhooks arrive in the same moment.`);
      const { data: logged } = await payments.events.list({ orderId: purchase.order.id, limit: 200 });
      run.expectAllCopiesLogged(taken, logged.length);
    }
    await run.expectPaidOnce(purchase.order);
  },
};
