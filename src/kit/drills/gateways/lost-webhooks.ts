import { MINUTE } from "../../../platform/time.ts";
import type { Drill } from "../drill.ts";

export const lostWebhooks: Drill = {
  name: "lost-webhooks",
  title: "Every webhook is lost",
  lesson: "With no webhook and a closed tab, the sweeper finds the payment within two minutes.",
  async play(run) {
    run.holdWebhooks();
    const { order } = await run.checkout();
    await run.sandbox.settle();
    run.say("They close the tab, and no webhook ever comes.");
    await run.expectShipments(order, 0);
    await run.wait(2 * MINUTE);
    run.say("Two minutes pass.");
    await run.expectPaidOnce(order);
    run.expect("The gateway log has nothing on it", (await run.payments.events.list({ orderId: order.id })).data, []);
  },
};
