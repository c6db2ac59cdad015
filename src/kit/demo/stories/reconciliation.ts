import { isoTime, SECOND } from "../../../platform/time.ts";
import { type Drill, needsRefunds } from "../../drills/drill.ts";

export const reconciliation: Drill = {
  name: "reconciliation",
  title: "Reconciliation and audit",
  lesson: "Comparing books finds what no message told us, and the audit checks every stored sum.",
  whyNot: (adapter) => (adapter.listActivity ? needsRefunds(adapter) : `${adapter.label} has no lists.`),
  async play(scene) {
    const { payments, stage } = scene;
    const from = isoTime(stage.clock.now() - SECOND);
    const { order, payment } = await scene.shippedOrder();
    scene.holdWebhooks();
    scene.simulator.refund(payment.providerReference, 1500);
    await scene.wait();
    scene.say(`Staff refund ${scene.money(1500)} in the provider's dashboard, and its webhooks are lost.`);
    scene.expect("Our books don't know", (await stage.get(order)).refundedMinor, 0);
    const [run] = await payments.reconcile({ account: scene.setting.provider, from });
    await stage.settle();
    scene.say("Reconciliation runs, as it does every day.");
    scene.expect(
      "It repairs the order",
      run?.findings.some(({ orderId, verdict }) => orderId === order.id && verdict === "repaired"),
    );
    scene.expect("The refund is in our books", (await stage.get(order)).refundedMinor, 1500);
    const { checked, violations } = await payments.audit();
    scene.expect(`The audit finds all ${checked} invariants holding`, violations, []);
  },
};
