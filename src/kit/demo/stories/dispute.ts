import { required } from "../../../platform/collections.ts";
import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const dispute: Drill = {
  name: "dispute",
  title: "A dispute",
  lesson: "A disputed sum can't be refunded as well, and its case closes when the bank decides.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(run) {
    const { sandbox, simulator } = run;
    const { order, payment } = await run.shippedOrder();
    const reference = required(simulator.dispute(payment.providerReference), "The dispute");
    await sandbox.settle();
    run.say("The buyer tells their bank that they never got it.");
    await run.expectCase(order, "dispute_open");
    const request = { key: `return-${order.id}`, paymentId: payment.id, amountMinor: order.amountMinor };
    const refusal = await run.payments.refunds.create(request).catch(({ code }) => code);
    run.expect("A refund is refused meanwhile", refusal, "payment_disputed");
    simulator.settleDispute(reference, "won");
    await sandbox.settle();
    run.say("The shop shows proof of delivery, and wins.");
    const { disputedMinor, covered } = await sandbox.get(order);
    run.expect("The order is covered again", [disputedMinor, covered], [0, true]);
    run.expect("The case has closed by itself", await run.openCases(order), []);
  },
};
