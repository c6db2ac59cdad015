import { required } from "../../../platform/collections.ts";
import { DAY } from "../../../platform/time.ts";
import { type Drill, needsRefunds, needsWebhooks } from "../../drills/drill.ts";

export const refundFailsLater: Drill = {
  name: "refund-fails-later",
  title: "A refund fails days later",
  lesson: "The money comes back into the books, and a case says that the buyer is still owed.",
  whyNot: (adapter) => needsWebhooks(adapter) ?? needsRefunds(adapter),
  async play(scene) {
    const { payments, stage } = scene;
    const { order, payment } = await scene.shippedOrder();
    const refund = await payments.refunds.create({
      key: `return-${order.id}`,
      paymentId: payment.id,
      amountMinor: 4000,
    });
    await stage.pass(3 * DAY);
    scene.expect(`A refund of ${scene.money(4000)} succeeds`, (await stage.get(order)).refundedMinor, 4000);
    const { providerReference } = await payments.refunds.get(refund.id);
    scene.simulator.settleRefund(required(providerReference, "The refund's reference"), "failed");
    await stage.settle();
    scene.say("Three days later the buyer's bank sends it back.");
    scene.expect("Nothing counts as refunded", (await stage.get(order)).refundedMinor, 0);
    scene.expect("The shop has heard", stage.heardOf(order).includes("refund.failed"));
    await scene.remedy(await scene.expectCase(order, "refund_failed"), "refund");
    scene.expect("The second refund has succeeded", (await stage.get(order)).refundedMinor, 4000);
  },
};
