import { workCase } from "./back-office.ts";
import { capturesAtOnce, type Flow } from "./flow.ts";

/** A checkout that can't be closed is paid as well as its replacement, and several people set about giving one back. */
export const paidTwice: Flow = {
  name: "paid-twice",
  weight: 2,
  fits: (account) => capturesAtOnce(account) && !account.can.checkouts.close,
  async play(story) {
    const { dice, world, account } = story;
    const purchase = await story.order({ customerId: story.name });
    const old = purchase && (await story.openTab(purchase));
    if (!purchase || !old) return;
    const others = world.accounts.filter(
      (other) => other !== account && capturesAtOnce(other) && other.simulator.currency === purchase.currency,
    );
    const fresh = others.length > 0 ? await story.openTab(purchase, {}, dice.pick(others)) : null;
    const tabs = fresh ? [old, fresh] : [old];
    const references = tabs.map((tab) => story.pay(tab)?.paymentReference);
    story.watchPage(purchase);
    const shown = fresh && (await story.until(purchase, ({ payments }) => payments.length > 1));
    if (!shown || shown.refunds.length > 0 || shown.payments.some(({ creditedMinor }) => creditedMinor > 0)) return;

    const fromCase = async (leastTicks: number): Promise<void> => {
      await story.wait(leastTicks, 2);
      await workCase(world, purchase, "surplus_payment", "refund");
    };
    const way = dice.pick(["dashboard", "stale view", "nobody"]);
    if (way === "dashboard") {
      const place = dice.between(0, 1);
      const [tab, reference] = [tabs[place], references[place]];
      const untouched = tabs.every(({ account: { simulator }, attemptId }) =>
        simulator.books().every((payment) => payment.attemptId !== attemptId || payment.refunds.length === 0),
      );
      if (!tab?.account.can.refunds || !reference || !untouched) return;
      tab.account.unheard.add(tab.attemptId);
      story.refundInDashboard(tab, reference, purchase.amountMinor, "surplus");
      await fromCase(1);
    } else if (way === "stale view" && shown.covered) {
      const { id, amountMinor } = dice.pick(shown.payments);
      const fromView = story.wait(0, 3).then(() => story.refund(purchase, id, amountMinor, { shown }));
      await Promise.all([fromView, fromCase(0)]);
    }
  },
};
