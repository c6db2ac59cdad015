import { capturesAtOnce, type Flow } from "./flow.ts";

/** A buyer disputes a payment, while staff may be refunding it. */
export const disputes: Flow = {
  name: "disputes",
  weight: 1.5,
  fits: capturesAtOnce,
  async play(story) {
    const { dice, account } = story;
    const tab = await story.buy();
    if (!tab?.reference) return;
    const { purchase } = tab;
    await story.wait(0, 8);
    const dispute = account.simulator.dispute(tab.reference);
    if (!dispute) return;
    story.note(purchase, `the buyer opens dispute ${dispute}`);
    if (dice.chance(0.3)) {
      const payment = (await story.until(purchase, ({ payments }) => payments.length))?.payments[0];
      if (payment) await story.refund(purchase, payment.id, story.partOf(purchase.amountMinor));
    }
    await story.wait(0, 8);
    const status = dice.pick(["won", "lost"] as const);
    story.note(purchase, `the dispute is ${status}`);
    account.simulator.settleDispute(dispute, status);
  },
};
