import { linesFor } from "../judge/invoices.ts";
import type { Purchase } from "../judge/journal.ts";
import type { Flow } from "./flow.ts";
import type { Story } from "./story.ts";

async function amend(story: Story, purchase: Purchase): Promise<void> {
  const amountMinor = story.dice.between(200, 5000) * 10;
  const input = { key: `v${purchase.everMinor.push(amountMinor)}`, amountMinor, lines: linesFor(amountMinor) };
  const amended = await story.call(purchase, `amend to ${amountMinor}`, ({ orders }) =>
    orders.amend(purchase.id, input),
  );
  if (!amended) return;
  purchase.amountMinor = amountMinor;
  story.world.history.count("amendment");
}

/** The shop changes an order while the buyer has its checkout open. They pay the old tab, the new one or both. */
export const amendments: Flow = {
  name: "amendments",
  weight: 2,
  async play(story) {
    const { dice } = story;
    const purchase = await story.order();
    if (!purchase) return;
    for (let rounds = dice.between(1, 2); rounds > 0; rounds--) {
      const old = await story.openTab(purchase);
      const pays = dice.pick(["before", "after", "last", "never"] as const);
      if (old && pays === "before") story.pay(old);
      await amend(story, purchase);
      if (old && pays === "after") story.pay(old);
      await story.wait(0, 2);
      if (rounds > 1) continue;
      const tab = await story.openTab(purchase);
      if (tab) story.pay(tab);
      if (old && pays === "last") story.pay(old);
    }
    story.watchPage(purchase);
  },
};
