import { type Drill, needsWebhooks } from "../drill.ts";

export const replay: Drill = {
  name: "replay",
  title: "A webhook is replayed",
  lesson: "A repeat gets its own row in the log, and changes nothing.",
  whyNot: needsWebhooks,
  async play(scene) {
    const webhooks = scene.holdWebhooks();
    const { order } = await scene.checkout();
    await scene.deliver(webhooks);
    await scene.expectShipments(order, 1);
    await scene.deliver([...webhooks, ...webhooks]);
    scene.say("The provider sends each webhook twice more.");
    const { data: events } = await scene.payments.events.list({ orderId: order.id });
    const repeats = events.filter(({ status }) => status === "duplicated");
    scene.expect("Every repeat is logged as duplicated", repeats.length, 2 * webhooks.length);
    for (const { id } of events) await scene.payments.events.replay(id);
    await scene.stage.settle();
    scene.say("An operator replays every row of the log.");
    await scene.expectPaidOnce(order);
  },
};
