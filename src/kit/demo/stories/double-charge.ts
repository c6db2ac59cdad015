import { HOUR } from "../../../platform/time.ts";
import { type Drill, needsRefunds } from "../../drills/drill.ts";

export const doubleCharge: Drill = {
  name: "double-charge",
  title: "The buyer pays twice",
  lesson: "A second charge that we can't prevent is recorded, ships nothing, and is one click from a refund.",
  whyNot: (adapter) =>
    adapter.checkouts.close ? `${adapter.label} lets us close an old checkout.` : needsRefunds(adapter),
  async play(scene) {
    const { stage } = scene;
    const order = await scene.order();
    const oldTab = await stage.attempt(order, { account: scene.setting.provider });
    await stage.pass(2 * HOUR);
    await scene.pay(order);
    await scene.wait();
    scene.say(`A buyer leaves a ${scene.adapter.label} tab open, which nobody can close, and later pays in a new one.`);
    await scene.expectPaidOnce(order);
    scene.simulator.pay(oldTab.id);
    await scene.wait();
    scene.say("They find the old tab, and pay there too.");
    scene.expect("Both charges are recorded", (await stage.get(order)).paidMinor, 2 * order.amountMinor);
    await scene.remedy(await scene.expectCase(order, "surplus_payment"), "refund");
    await scene.wait(HOUR);
    const { refundedMinor, covered } = await stage.get(order);
    scene.expect("One charge has gone back, and the other stays", [refundedMinor, covered], [order.amountMinor, true]);
    await scene.expectShipments(order, 1);
  },
};
