import { required } from "../../../platform/collections.ts";
import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const refundBeforePayment: Drill = {
  name: "refund-before-payment",
  title: "The refund arrives before its payment",
  lesson: "An order that is already refunded when we first see it never ships.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(run) {
    const webhooks = run.holdWebhooks();
    const { order, result } = await run.checkout();
    run.simulator.refund(required(result?.paymentReference, "The payment"), order.amountMinor);
    await run.deliver(webhooks.toReversed());
    run.say("Staff refund it at once in the provider's dashboard, and the refund's webhooks come first.");
    const { status, paidMinor, refundedMinor } = await run.sandbox.get(order);
    const wanted = ["refunded", order.amountMinor, order.amountMinor];
    run.expect("The payment and the refund are both recorded", [status, paidMinor, refundedMinor], wanted);
    await run.expectShipments(order, 0);
  },
};
