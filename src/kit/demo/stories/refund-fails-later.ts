import { required } from "../../../platform/collections.ts";
import { DAY } from "../../../platform/time.ts";
import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const refundFailsLater: Drill = {
  name: "refund-fails-later",
  title: "A refund fails days later",
  lesson: "The money comes back into the books, and a case says that the buyer is still owed.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(run) {
    const { payments, sandbox } = run;
    const { order, payment } = await run.shippedOrder();
    const refund = await payments.refunds.create({
      key: `return-${order.id}`,
      paymentId: payment.id,
      amountMinor: 4000,
    });
    await sandbox.pass(3 * DAY);
    run.expect(`A refund of ${run.money(4000)} succeeds`, (await sandbox.get(order)).refundedMinor, 4000);
    const { providerReference } = await payments.refunds.get(refund.id);
    run.simulator.settleRefund(required(providerReference, "The refund's reference"), "failed");
    await sandbox.settle();
    run.say("Three days later the buyer's bank sends it back.");
    run.expect("Nothing counts as refunded", (await sandbox.get(order)).refundedMinor, 0);
    run.expect("The shop has heard", sandbox.heardOf(order).includes("refund.failed"));
    await run.remedy(await run.expectCase(order, "refund_failed"), "refund");
    run.expect("The second refund has succeeded", (await sandbox.get(order)).refundedMinor, 4000);
  },
};
