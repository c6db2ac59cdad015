import { capturesAtOnce, type Flow } from "./flow.ts";

/** Only some providers' simulators have these. */
interface Inquiries {
  inquire?(paymentReference: string): string | null;
  escalateDispute?(reference: string): void;
}

/** A buyer disputes a payment, while staff may be refunding it. */
export const disputes: Flow = {
  name: "disputes",
  weight: 1.5,
  fits: capturesAtOnce,
  async play(story) {
    const { dice, account, world } = story;
    const tab = await story.buy();
    if (!tab?.reference) return;
    const { purchase } = tab;
    story.watchPage(purchase);
    const refund = async (): Promise<void> => {
      const payment = (await story.until(purchase, ({ payments }) => payments.length))?.payments[0];
      if (payment) await story.refund(purchase, payment.id, story.partOf(purchase.amountMinor));
    };
    const refundsFirst = account.can.refunds && dice.chance(0.3);
    if (refundsFirst) {
      // The refund's first send fails, so the dispute comes before the second.
      account.refusing.set(tab.reference, "money");
      await refund();
    } else await story.wait(0, 8);
    const { inquire, escalateDispute } = account.simulator as Inquiries;
    const inquiry = inquire && dice.chance(0.3) ? inquire(tab.reference) : null;
    if (inquiry) {
      story.note(purchase, `the buyer's bank opens inquiry ${inquiry}`);
      account.refusing.delete(tab.reference);
      await (dice.chance(0.5) ? refund() : story.wait(0, 4));
      if (dice.chance(0.5)) escalateDispute?.(inquiry);
    }
    const dispute = inquiry ?? account.simulator.dispute(tab.reference);
    const times: { openedAt: number; wonAt?: number } = { openedAt: world.scheduler.now };
    if (dispute && !inquiry) {
      world.journal.disputes.set(`${account.name} ${dispute}`, times);
      story.note(purchase, `the buyer opens dispute ${dispute}`);
    }
    if (refundsFirst) await story.wait(1, 2);
    account.refusing.delete(tab.reference);
    if (!dispute) return;
    if (!refundsFirst && dice.chance(0.3)) await refund();
    await story.wait(0, 8);
    const status = dice.pick(["won", "lost"] as const);
    story.note(purchase, `the dispute is ${status}`);
    if (status === "won") times.wonAt = world.scheduler.now;
    account.simulator.settleDispute(dispute, status);
  },
};
