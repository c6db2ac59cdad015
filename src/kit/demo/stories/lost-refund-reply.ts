import { type Drill, needsRefunds } from "../../drills/drill.ts";

export const lostRefundReply: Drill = {
  name: "lost-refund-reply",
  title: "A refund's reply is lost",
  lesson: "When we can't tell whether a refund went out, we find out. It never goes twice.",
  whyNot: needsRefunds,
  async play(scene) {
    const { payments, simulator } = scene;
    const { order, payment } = await scene.shippedOrder();
    scene.holdWebhooks();
    simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    const request = { key: `return-${order.id}`, paymentId: payment.id, amountMinor: 4000 };
    const refund = await payments.refunds.create(request);
    scene.say(`The shop refunds ${scene.money(4000)}. The provider does it, and the connection is cut.`);
    scene.expect("The refund is pending, not failed", refund.status, "pending");
    scene.expect("Asking again gives the same refund", (await payments.refunds.create(request)).id, refund.id);
    await scene.wait();
    scene.say("Two minutes pass, with no webhook.");
    scene.expect("The refund has succeeded", (await payments.refunds.get(refund.id)).status, "succeeded");
    scene.expect("The provider made one refund", scene.charges(order).flatMap(({ refunds }) => refunds).length, 1);
  },
};
