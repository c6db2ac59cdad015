import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const dashboardRefund: Drill = {
  name: "dashboard-refund",
  title: "A refund from the provider's dashboard",
  lesson: "A refund that we didn't make is adopted, and counts against what is left.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(scene) {
    const { order, payment } = await scene.shippedOrder();
    scene.simulator.refund(payment.providerReference, 2500);
    await scene.stage.settle();
    scene.say(`Staff refund ${scene.money(2500)} in ${scene.adapter.label}'s dashboard.`);
    const { refunds } = await scene.stage.get(order);
    const found = refunds.map(({ origin, status, amountMinor }) => [origin, status, amountMinor]);
    scene.expect("It is on the order, marked as the provider's", found, [["provider", "succeeded", 2500]]);
    const whole = { key: `return-${order.id}`, paymentId: payment.id, amountMinor: order.amountMinor };
    const refusal = await scene.payments.refunds.create(whole).catch(({ code }) => code);
    scene.expect("A refund of the whole sum is now refused", refusal, "refund_exceeds_balance");
  },
};
