import { MINUTE } from "../../src/platform/time.ts";
import type { Flow } from "./flow.ts";

/** An order expires or is cancelled, and the buyer may pay just before that or just after. */
export const endings: Flow = {
  name: "endings",
  weight: 3,
  async play(story) {
    const { dice, world } = story;
    const expires = dice.chance(0.5);
    const expiresAt = expires ? new Date(world.scheduler.now + dice.pick([2, 10, 45]) * MINUTE) : undefined;
    const purchase = await story.order({ expiresAt, customerId: story.name });
    if (!purchase) return;
    story.watchPage(purchase);
    const tab = dice.chance(0.85) ? await story.openTab(purchase) : null;
    const buyer = async (): Promise<void> => {
      await story.wait(0, expires ? 8 : 3);
      if (tab && dice.chance(0.7)) story.pay(tab);
    };
    const staff = async (): Promise<void> => {
      await story.wait(0, 2);
      if (!expires) await story.cancel(purchase);
    };
    await Promise.all([buyer(), staff()]);
  },
};
