import { required } from "../../../platform/collections.ts";
import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const dispute: Drill = {
  name: "dispute",
  title: "A dispute",
  lesson: "A disputed sum can't be refunded as well, and its case closes when the bank decides.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(scene) {
    const { stage, simulator } = scene;
    const { order, payment } = await scene.shippedOrder();
    const reference = required(simulator.dispute(payment.providerReference), "The dispute");
    await stage.settle();
    scene.say("The buyer tells their bank that they never got it.");
    await scene.expectCase(order, "dispute_open");
    const request = { key: `return-${order.id}`, paymentId: payment.id, amountMinor: order.amountMinor };
    const refusal = await scene.payments.refunds.create(request).catch(({ code }) => code);
    scene.expect("A refund is refused meanwhile", refusal, "payment_disputed");
    simulator.settleDispute(reference, "won");
    await stage.settle();
    scene.say("The shop shows proof of delivery, and wins.");
    const { disputedMinor, covered } = await stage.get(order);
    scene.expect("The order is covered again", [disputedMinor, covered], [0, true]);
    scene.expect("The case has closed by itself", await scene.openCases(order), []);
  },
};
