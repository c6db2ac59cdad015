import { capturesAtOnce, type Flow } from "./flow.ts";

/** The provider takes another sum or currency than was asked for, or money that is not this shop's. */
export const oddMoney: Flow = {
  name: "odd-money",
  weight: 1.5,
  fits: capturesAtOnce,
  async play(story) {
    const { dice, account } = story;
    const purchase = await story.order({ customerId: story.name });
    const tab = purchase && (await story.openTab(purchase));
    if (!tab) return;
    const { amountMinor, currency } = tab.purchase;
    const oddity = dice.pick(["short", "offer", "over", "currency", "someone else's", "no such attempt"]);
    if (oddity === "short") story.pay(tab, { amountMinor: story.partOf(amountMinor) });
    else if (oddity === "offer") story.pay(tab, { discountMinor: Math.floor(amountMinor / 40) });
    else if (oddity === "over") story.pay(tab, { amountMinor: amountMinor + story.partOf(amountMinor) });
    else if (oddity === "currency") story.pay(tab, { currency: currency === "USD" ? "EUR" : "USD" });
    else {
      // An id with our prefix and no attempt is what a restore from backup leaves behind.
      const prefix = oddity === "no such attempt" ? tab.attemptId.split("-")[0] : "po00000000";
      const attemptId = `${prefix}-${story.world.random(24)}`;
      const reference = account.simulator.payElsewhere({ amountMinor, currency, attemptId });
      story.note(tab.purchase, `${account.name} takes ${reference}, which carries ${attemptId}`);
      story.pay(tab);
    }
  },
};
