import type { Drill } from "../../drills/drill.ts";

export const declineThenRetry: Drill = {
  name: "decline-then-retry",
  title: "Declined, then paid",
  lesson: "A decline is kept with its reason, and the same order can still be paid.",
  async play(run) {
    const order = await run.order();
    await run.pay(order, { outcome: "declined" });
    await run.wait();
    run.say(`A buyer's card is declined at ${run.adapter.label}.`);
    run.expect("The order is still pending", (await run.sandbox.get(order)).status, "pending");
    await run.pay(order);
    await run.wait();
    run.say("They try another card.");
    const { attempts } = await run.expectPaidOnce(order);
    run.expect("The decline is still on record", attempts.flatMap(({ declines }) => declines).length, 1);
  },
};
