import { MINUTE } from "../../src/platform/time.ts";
import { capturesAtOnce, type Flow } from "./flow.ts";
import { payUnheard } from "./second-try.ts";
import type { Story } from "./story.ts";

/** An order that a backup may hold without the checkout on which it is paid. */
async function payLater(story: Story): Promise<void> {
  const purchase = await story.order();
  if (!purchase) return;
  await story.wait(1, 9);
  const tab = await story.openTab(purchase);
  if (tab) story.pay(tab);
  story.watchPage(purchase);
}

/** Most buyers simply pay. Some are declined first, some pay by a slow method, and some leave. */
export const checkout: Flow = {
  name: "checkout",
  weight: 66,
  fits: capturesAtOnce,
  async play(story) {
    const { dice, account } = story;
    if (story.world.troubles.includes("restore") && dice.chance(0.25)) return payLater(story);
    if (dice.chance(0.88)) return void (await story.buy());

    const expiresAt = dice.chance(0.3) ? new Date(story.world.scheduler.now + 45 * MINUTE) : undefined;
    const purchase = await story.order({ expiresAt });
    if (purchase) story.watchPage(purchase);
    let tab = purchase && (await story.openTab(purchase));
    if (!tab || dice.chance(0.2)) return;
    if (dice.chance(0.6)) {
      story.pay(tab, { outcome: "declined" });
      await story.wait(0, 2);
      if (dice.chance(0.5)) tab = await story.openTab(tab.purchase);
      if (tab && dice.chance(0.85)) await (dice.chance(0.5) ? story.pay(tab) : payUnheard(story, tab));
      return;
    }

    if (story.pay(tab, { outcome: "slow" })?.paymentReference !== null) return;
    await story.wait(1, 6);
    // An impatient buyer tries again while the first money is on its way.
    const again = dice.chance(0.3) ? await story.openTab(tab.purchase) : null;
    if (again) story.pay(again);
    const outcome = dice.chance(0.75) ? "succeeded" : "failed";
    story.note(tab.purchase, `the slow payment has ${outcome}`);
    account.simulator.clear(tab.attemptId, outcome);
  },
};
