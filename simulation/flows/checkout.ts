import { MINUTE } from "../../src/platform/time.ts";
import { readPage } from "./buyer.ts";
import { capturesAtOnce, type Flow } from "./flow.ts";
import type { Story, Tab } from "./story.ts";

/** The buyer pays while that checkout's webhooks are lost and its look-ups fail, and opens the link again. */
async function payUnheard(story: Story, tab: Tab): Promise<void> {
  const { account, attemptId, purchase } = tab;
  const sql = "select checkout_id from paidonce.attempts where id = $1";
  const [row] = await story.world.read<{ checkout_id: string | null }>(sql, [attemptId]);
  const names = [attemptId, row?.checkout_id ?? attemptId];
  account.unheard.add(attemptId);
  for (const name of names) account.refusing.set(name, "read");
  story.pay(tab);
  for (let reads = 0; reads < 2; reads++) {
    await story.wait(1, 3);
    await readPage(story.world, purchase);
  }
  for (const name of names) account.refusing.delete(name);
}

/** Most buyers simply pay. Some are declined first, some pay by a slow method, and some leave. */
export const checkout: Flow = {
  name: "checkout",
  weight: 66,
  fits: capturesAtOnce,
  async play(story) {
    const { dice, account } = story;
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
