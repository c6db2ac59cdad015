import { required } from "../../../platform/collections.ts";
import { type Drill, needsWebhooks } from "../drill.ts";

export const outOfOrder: Drill = {
  name: "out-of-order",
  title: "Webhooks arrive out of order",
  lesson: "Old news that comes last moves nothing back.",
  whyNot: needsWebhooks,
  async play(run) {
    const webhooks = run.holdWebhooks();
    const order = await run.order();
    const declined = await run.pay(order, { outcome: "declined" });
    if (!run.simulator.pay(declined.attempt.id)) await run.pay(order);
    run.say(`A buyer is declined at ${run.adapter.label}, tries again and pays.`);
    const oldest = required(webhooks[0], "The provider's webhook");
    const newer = webhooks.slice(1).reverse();
    await run.deliver(newer);
    await run.wait();
    run.say(
      newer.length > 0
        ? `The newer webhooks come first: ${newer.map(({ type }) => type).join(", ")}.`
        : "The sweeper finds the payment before its only webhook comes.",
    );
    const { status } = await run.expectPaidOnce(order);
    await run.deliver([oldest]);
    run.say(`The oldest webhook, ${oldest.type}, comes last.`);
    const after = await run.expectPaidOnce(order);
    run.expect(`The order is still ${status}`, after.status, status);
  },
};
