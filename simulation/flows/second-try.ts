import { readPage } from "./buyer.ts";
import { capturesAtOnce, type Flow } from "./flow.ts";
import type { Story, Tab } from "./story.ts";

/** The buyer pays while that checkout's webhooks are lost and its look-ups fail, and opens the link again. */
export async function payUnheard(story: Story, tab: Tab): Promise<void> {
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

/** The shop knows of a decline, and hears nothing when the buyer then pays on the same page. */
export const secondTry: Flow = {
  name: "second-try",
  weight: 2,
  fits: capturesAtOnce,
  async play(story) {
    const purchase = await story.order();
    const tab = purchase && (await story.openTab(purchase));
    if (!tab) return;
    story.pay(tab, { outcome: "declined" });
    await readPage(story.world, tab.purchase, true);
    await story.wait(0, 2);
    await payUnheard(story, tab);
  },
};
