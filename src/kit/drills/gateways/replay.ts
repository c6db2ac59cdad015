import { type Drill, needsWebhooks } from "../drill.ts";

export const replay: Drill = {
  name: "replay",
  title: "A webhook is replayed",
  lesson: "A repeat gets its own row in the log, and changes nothing.",
  whyNot: needsWebhooks,
  async play(run) {
    const webhooks = run.holdWebhooks();
    const { order } = await run.checkout();
    await run.deliver(webhooks);
    await run.expectShipments(order, 1);
    await run.deliver([...webhooks, ...webhooks]);
    run.say("The provider sends each webhook twice more.");
    const { data: events } = await run.payments.events.list({ orderId: order.id });
    const repeats = events.filter(({ status }) => status === "duplicated");
    run.expect("Every repeat is logged as duplicated", repeats.length, 2 * webhooks.length);
    for (const { id } of events) await run.payments.events.replay(id);
    await run.sandbox.settle();
    run.say("An operator replays every row of the log.");
    await run.expectPaidOnce(order);
  },
};
