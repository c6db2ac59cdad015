import type { Membership, Payments } from "../../src/index.ts";
import { DAY, HOUR, MINUTE } from "../../src/platform/time.ts";
import { membershipsHold } from "../judge/memberships.ts";
import type { Flow } from "./flow.ts";
import { saveCard } from "./saved-cards.ts";
import type { Story } from "./story.ts";

/** A member joins, with a renewal soon to come, and then pays by link, pauses, cancels or is refunded around it. */
export const memberships: Flow = {
  name: "memberships",
  weight: 1,
  fits: ({ can }) => can.cards !== undefined,
  async play(story) {
    const { dice, world, name: key } = story;
    const cardId = dice.chance(0.8) ? await saveCard(story) : null;
    const renewsAt = world.scheduler.now + dice.pick([0, 0, 5 * MINUTE, HOUR, 6 * HOUR, 2 * DAY]);
    // A year's period outlasts the run, so that what befell it in the storm still decides access at the end.
    const [interval, days] = dice.pick([
      ["week", 7],
      ["year", 365],
    ] as const);
    const input = {
      ...({ key, customerId: key, email: `${key}@example.com`, interval, entitlement: "pro" } as const),
      cardId,
      amountMinor: dice.between(600, 5000) * 10,
      currency: story.account.simulator.currency,
      startsAt: new Date(renewsAt - days * DAY),
      trialDays: dice.chance(0.3) ? days : 0,
      graceDays: dice.pick([0, 3]),
    };
    const joined = await story.call({ key }, "join", (payments) => payments.memberships.create(input));
    if (!joined) return;
    world.journal.members.set(key, { id: joined.id, joinedAt: world.scheduler.now, cancelledAt: null });
    for (let acts = dice.between(1, 4); acts > 0; acts--) {
      await story.wait(1, 4);
      const membership = await story.call({ key }, "look", (payments) => payments.memberships.get(joined.id));
      if (membership) await act(story, membership);
    }
  },
  judge: membershipsHold,
};

async function act(story: Story, { id, key, period, payUrl, amountMinor }: Membership): Promise<void> {
  const { dice, world, account } = story;
  const ask = <Result>(what: string, action: (payments: Payments) => Promise<Result>): Promise<Result | null> =>
    story.call({ key }, what, action);
  const orderId = period?.orderId;
  if (orderId) world.journal.link(orderId, key);

  if (orderId && payUrl && dice.chance(0.7)) {
    const tab = await story.openTab({ key, id: orderId }, { saveCard: dice.chance(0.5) });
    if (tab) account.simulator.pay(tab.attemptId);
    return;
  }
  switch (dice.pick(["pause", "price", "refund", "refund", "cancel"] as const)) {
    case "pause":
      await ask("pause", (payments) => payments.memberships.pause(id));
      await story.wait(0, 3);
      await ask("resume", (payments) => payments.memberships.resume(id));
      return;
    case "price":
      await ask("raise the price", (payments) =>
        payments.memberships.changePrice(id, { amountMinor: amountMinor + 100 }),
      );
      return;
    case "refund": {
      const order = orderId ? await ask("look at the order", ({ orders }) => orders.get(orderId)) : null;
      const paymentId = order?.payments[0]?.id;
      if (paymentId) await ask("refund", ({ refunds }) => refunds.create({ key: paymentId, paymentId }));
      return;
    }
    case "cancel": {
      const when = dice.pick(["now", "period_end"] as const);
      const cancelled = await ask(`cancel (${when})`, (payments) => payments.memberships.cancel(id, { when }));
      const member = world.journal.members.get(key);
      if (member && cancelled?.status === "ended") member.cancelledAt = world.scheduler.now;
    }
  }
}
