import { isoTime, SECOND } from "../../../platform/time.ts";
import { type Drill, needsRefunds } from "../../drills/drill.ts";

export const reconciliation: Drill = {
  name: "reconciliation",
  title: "Reconciliation and audit",
  lesson: "Comparing books finds what no message told us, and the audit checks every stored sum.",
  whyNot: (adapter) => (adapter.listActivity ? needsRefunds(adapter) : `${adapter.label} has no lists.`),
  async play(run) {
    const { payments, sandbox } = run;
    const from = isoTime(sandbox.clock.now() - SECOND);
    const { order, payment } = await run.shippedOrder();
    run.holdWebhooks();
    run.simulator.refund(payment.providerReference, 1500);
    await run.wait();
    run.say(`Staff refund ${run.money(1500)} in the provider's dashboard, and its webhooks are lost.`);
    run.expect("Our books don't know", (await sandbox.get(order)).refundedMinor, 0);
    const [report] = await payments.reconcile({ account: run.provider, from });
    await sandbox.settle();
    run.say("Reconciliation runs, as it does every day.");
    run.expect(
      "It repairs the order",
      report?.findings.some(({ orderId, verdict }) => orderId === order.id && verdict === "repaired"),
    );
    run.expect("The refund is in our books", (await sandbox.get(order)).refundedMinor, 1500);
    const { checked, violations } = await payments.audit();
    run.expect(`The audit finds all ${checked} invariants holding`, violations, []);
  },
};
