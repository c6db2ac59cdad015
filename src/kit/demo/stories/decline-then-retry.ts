import type { Drill } from "../../drills/drill.ts";

export const declineThenRetry: Drill = {
  name: "decline-then-retry",
  title: "Declined, then paid",
  lesson: "A decline is kept with its reason, and the same order can still be paid.",
  async play(scene) {
    const order = await scene.order();
    await scene.pay(order, { outcome: "declined" });
    await scene.wait();
    scene.say(`A buyer's card is declined at ${scene.adapter.label}.`);
    scene.expect("The order is still pending", (await scene.stage.get(order)).status, "pending");
    await scene.pay(order);
    await scene.wait();
    scene.say("They try another card.");
    const { attempts } = await scene.expectPaidOnce(order);
    scene.expect("The decline is still on record", attempts.flatMap(({ declines }) => declines).length, 1);
  },
};
