import { required } from "../../../platform/collections.ts";
import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const refundBeforePayment: Drill = {
  name: "refund-before-payment",
  title: "The refund arrives before its payment",
  lesson: "An order that is already refunded when we first see it never ships.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(scene) {
    const webhooks = scene.holdWebhooks();
    const { order, result } = await scene.checkout();
    scene.simulator.refund(required(result?.paymentReference, "The payment"), order.amountMinor);
    await scene.deliver(webhooks.toReversed());
    scene.say("Staff refund it at once in the provider's dashboard, and the refund's webhooks come first.");
    const { status, paidMinor, refundedMinor } = await scene.stage.get(order);
    const wanted = ["refunded", order.amountMinor, order.amountMinor];
    scene.expect("The payment and the refund are both recorded", [status, paidMinor, refundedMinor], wanted);
    await scene.expectShipments(order, 0);
  },
};
