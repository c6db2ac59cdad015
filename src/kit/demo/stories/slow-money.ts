import { DAY } from "../../../platform/time.ts";
import type { Drill } from "../../drills/drill.ts";

export const slowMoney: Drill = {
  name: "slow-money",
  title: "Money that takes days",
  lesson: "A debit on its way is not yet money, and blocks a second try until it is known.",
  async play(run) {
    const { sandbox } = run;
    const { order, attempt } = await run.pay(await run.order(), { outcome: "slow" });
    await run.wait();
    await sandbox.pass(2 * DAY);
    run.say(`A buyer pays by bank debit at ${run.adapter.label}, and two days pass.`);
    await run.expectShipments(order, 0);
    const refusal = await run.pay(order).catch(({ code }) => code);
    run.expect("The buyer can't pay again meanwhile", refusal, "payment_processing");
    run.simulator.clear(attempt.id, "succeeded");
    await run.wait();
    run.say("The money arrives.");
    await run.expectPaidOnce(order);
  },
};
