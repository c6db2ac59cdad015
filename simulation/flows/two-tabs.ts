import type { Flow } from "./flow.ts";

/** A buyer opens two checkouts, perhaps at two providers, and pays in either or both. */
export const twoTabs: Flow = {
  name: "two-tabs",
  weight: 3,
  async play(story) {
    const { dice, world, account } = story;
    const purchase = await story.order({ customerId: story.name });
    if (!purchase) return;
    const other = dice.pick(world.accounts.filter(({ simulator }) => simulator.currency === purchase.currency));
    world.history.count("two tabs");

    if (dice.chance(0.3)) {
      const tabs = await Promise.all([story.openTab(purchase), story.openTab(purchase, {}, other)]);
      for (const tab of tabs) if (tab) story.pay(tab);
      return;
    }

    const old = await story.openTab(purchase);
    if (!old) return;
    const paidFirst = dice.chance(0.3) && story.pay(old);
    await story.wait(0, 1);
    const fresh = await story.openTab(purchase, {}, other);
    if (fresh && dice.chance(0.8)) story.pay(fresh);
    await story.wait(0, 3);
    if (paidFirst || !story.pay(old)) return;
    if (fresh && fresh.attemptId !== old.attemptId && account.can.checkouts.close) {
      world.journal.paidWhenReplaced.push({ key: purchase.key, attemptId: old.attemptId });
    }
  },
};
