import { capturesAtOnce, type Flow } from "./flow.ts";

/** Staff refund all or part of a payment: here, in the provider's dashboard, or both at once. */
export const refunds: Flow = {
  name: "refunds",
  weight: 6,
  fits: (account) => capturesAtOnce(account) && account.can.refunds !== undefined,
  async play(story) {
    const { dice } = story;
    const tab = await story.buy();
    if (!tab?.reference) return;
    const { purchase, reference } = tab;
    const sum = (): number => (dice.chance(0.35) ? purchase.amountMinor : story.partOf(purchase.amountMinor));
    if (dice.chance(0.25)) {
      // This may come before the engine has heard of the payment.
      await story.wait(0, 8);
      story.refundInDashboard(tab, reference, sum());
      if (dice.chance(0.6)) return;
    }
    const payment = (await story.until(purchase, ({ payments }) => payments.length))?.payments[0];
    if (!payment) return;
    const first = sum();
    const sums = dice.chance(0.3) ? [first, dice.chance(0.5) ? first : sum()] : [first];
    await Promise.all(
      sums.map(async (amountMinor) => {
        await story.wait(0, 2);
        await story.refund(purchase, payment.id, amountMinor);
      }),
    );
  },
};
