import { type Drill, needsRefunds } from "../../drills/drill.ts";

export const lostRefundReply: Drill = {
  name: "lost-refund-reply",
  title: "A refund's reply is lost",
  lesson: "When we can't tell whether a refund went out, we find out. It never goes twice.",
  whyNot: needsRefunds,
  async play(run) {
    const { payments, simulator } = run;
    const { order, payment } = await run.shippedOrder();
    run.holdWebhooks();
    simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    const request = { key: `return-${order.id}`, paymentId: payment.id, amountMinor: 4000 };
    const refund = await payments.refunds.create(request);
    run.say(`The shop refunds ${run.money(4000)}. The provider does it, and the connection is cut.`);
    run.expect("The refund is pending, not failed", refund.status, "pending");
    run.expect("Asking again gives the same refund", (await payments.refunds.create(request)).id, refund.id);
    await run.wait();
    run.say("Two minutes pass, with no webhook.");
    run.expect("The refund has succeeded", (await payments.refunds.get(refund.id)).status, "succeeded");
    run.expect("The provider made one refund", run.charges(order).flatMap(({ refunds }) => refunds).length, 1);
  },
};
