import { DAY } from "../../../platform/time.ts";
import type { Drill } from "../../drills/drill.ts";

export const slowMoney: Drill = {
  name: "slow-money",
  title: "Money that takes days",
  lesson: "A debit on its way is not yet money, and blocks a second try until it is known.",
  async play(scene) {
    const { stage } = scene;
    const { order, attempt } = await scene.pay(await scene.order(), { outcome: "slow" });
    await scene.wait();
    await stage.pass(2 * DAY);
    scene.say(`A buyer pays by bank debit at ${scene.adapter.label}, and two days pass.`);
    await scene.expectShipments(order, 0);
    const refusal = await scene.pay(order).catch(({ code }) => code);
    scene.expect("The buyer can't pay again meanwhile", refusal, "payment_processing");
    scene.simulator.clear(attempt.id, "succeeded");
    await scene.wait();
    scene.say("The money arrives.");
    await scene.expectPaidOnce(order);
  },
};
