import { HOUR } from "../../../platform/time.ts";
import { type Drill, needsRefunds } from "../../drills/drill.ts";

export const doubleCharge: Drill = {
  name: "double-charge",
  title: "The buyer pays twice",
  lesson: "A second charge that we can't prevent is recorded, ships nothing, and is one click from a refund.",
  whyNot: (adapter) =>
    adapter.checkouts.close ? `${adapter.label} lets us close an old checkout.` : needsRefunds(adapter),
  async play(run) {
    const { sandbox } = run;
    const order = await run.order();
    const oldTab = await sandbox.attempt(order, { account: run.provider });
    await sandbox.pass(2 * HOUR);
    await run.pay(order);
    await run.wait();
    run.say(`A buyer leaves a ${run.adapter.label} tab open, which nobody can close, and later pays in a new one.`);
    await run.expectPaidOnce(order);
    run.simulator.pay(oldTab.id);
    await run.wait();
    run.say("They find the old tab, and pay there too.");
    run.expect("Both charges are recorded", (await sandbox.get(order)).paidMinor, 2 * order.amountMinor);
    await run.remedy(await run.expectCase(order, "surplus_payment"), "refund");
    await run.wait(HOUR);
    const { refundedMinor, covered } = await sandbox.get(order);
    run.expect("One charge has gone back, and the other stays", [refundedMinor, covered], [order.amountMinor, true]);
    await run.expectShipments(order, 1);
  },
};
