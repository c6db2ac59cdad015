import { required } from "../../../platform/collections.ts";
import { type Drill, needsWebhooks } from "../drill.ts";

export const outOfOrder: Drill = {
  name: "out-of-order",
  title: "Webhooks arrive out of order",
  lesson: "Old news that comes last moves nothing back.",
  whyNot: needsWebhooks,
  async play(scene) {
    const webhooks = scene.holdWebhooks();
    const order = await scene.order();
    const declined = await scene.pay(order, { outcome: "declined" });
    if (!scene.simulator.pay(declined.attempt.id)) await scene.pay(order);
    scene.say(`A buyer is declined at ${scene.adapter.label}, tries again and pays.`);
    const oldest = required(webhooks[0], "The provider's webhook");
    const newer = webhooks.slice(1).reverse();
    await scene.deliver(newer);
    await scene.wait();
    scene.say(
      newer.length > 0
        ? `The newer webhooks come first: ${newer.map(({ type }) => type).join(", ")}.`
        : "The sweeper finds the payment before its only webhook comes.",
    );
    const { status } = await scene.expectPaidOnce(order);
    await scene.deliver([oldest]);
    scene.say(`The oldest webhook, ${oldest.type}, comes last.`);
    const after = await scene.expectPaidOnce(order);
    scene.expect(`The order is still ${status}`, after.status, status);
  },
};
