import type { Refund } from "../../src/index.ts";
import { workCase } from "./back-office.ts";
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
    purchase.unlucky = dice.chance(0.3);
    story.watchPage(purchase);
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
    // A refund whose sender has frozen is unknown, and an operator who can't find it at the provider writes it off.
    for (let looks = story.world.frozenSending.has(purchase.key) ? 4 : 0; looks > 0; looks--) {
      await story.wait(2, 3);
      await workCase(story.world, purchase, "operation_unknown");
      await workCase(story.world, purchase, "refund_failed", "refund");
    }
    if (!purchase.unlucky) return;

    // Staff send part of a failed refund again, and someone else may send the rest from its case.
    const hasFailed = ({ status }: Refund): boolean => status === "failed";
    const failed = (await story.until(purchase, (order) => order.refunds.some(hasFailed)))?.refunds.find(hasFailed);
    if (!failed) return;
    if (dice.chance(0.7))
      await story.refund(purchase, payment.id, story.partOf(failed.amountMinor), { replaces: failed.id });
    await story.wait(0, 1);
    if (dice.chance(0.7)) await workCase(story.world, purchase, "refund_failed", "refund");
  },
};
