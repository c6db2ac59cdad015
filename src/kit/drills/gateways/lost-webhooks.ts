import { MINUTE } from "../../../platform/time.ts";
import type { Drill } from "../drill.ts";

export const lostWebhooks: Drill = {
  name: "lost-webhooks",
  title: "Every webhook is lost",
  lesson: "With no webhook and a closed tab, the sweeper finds the payment within two minutes.",
  async play(scene) {
    scene.holdWebhooks();
    const { order } = await scene.checkout();
    await scene.stage.settle();
    scene.say("They close the tab, and no webhook ever comes.");
    await scene.expectShipments(order, 0);
    await scene.wait(2 * MINUTE);
    scene.say("Two minutes pass.");
    await scene.expectPaidOnce(order);
    scene.expect(
      "The gateway log has nothing on it",
      (await scene.payments.events.list({ orderId: order.id })).data,
      [],
    );
  },
};
