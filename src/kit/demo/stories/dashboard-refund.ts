import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const dashboardRefund: Drill = {
  name: "dashboard-refund",
  title: "A refund from the provider's dashboard",
  lesson: "A refund that we didn't make is adopted, and counts against what is left.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(run) {
    const { order, payment } = await run.shippedOrder();
    run.simulator.refund(payment.providerReference, 2500);
    await run.sandbox.settle();
    run.say(`Staff refund ${run.money(2500)} in ${run.adapter.label}'s dashboard.`);
    const { refunds } = await run.sandbox.get(order);
    const found = refunds.map(({ origin, status, amountMinor }) => [origin, status, amountMinor]);
    run.expect("It is on the order, marked as the provider's", found, [["provider", "succeeded", 2500]]);
    const whole = { key: `return-${order.id}`, paymentId: payment.id, amountMinor: order.amountMinor };
    const refusal = await run.payments.refunds.create(whole).catch(({ code }) => code);
    run.expect("A refund of the whole sum is now refused", refusal, "refund_exceeds_balance");
  },
};
