import { DAY } from "../../src/platform/time.ts";
import { planChangesAreFair } from "../judge/plan-changes.ts";
import type { Flow } from "./flow.ts";
import { saveCard } from "./saved-cards.ts";
import type { Story } from "./story.ts";

/** Pays by link whatever the card has not. */
async function payWhatIsDue(story: Story, id: string): Promise<void> {
  const { name: key, account } = story;
  await story.wait(1, 2);
  const membership = await story.call({ key }, "look", ({ memberships }) => memberships.get(id));
  const orderId = membership?.payUrl && (membership.pendingChange ?? membership.period)?.orderId;
  const tab = orderId && (await story.openTab({ key, id: orderId }));
  if (tab) account.simulator.pay(tab.attemptId);
  await story.wait(1, 2);
}

/** Part of the way through two years, a member moves up, down or to three years. Two tabs may ask at once. */
export const planChanges: Flow = {
  name: "plan-changes",
  weight: 1,
  fits: ({ can }) => can.cards !== undefined,
  async play(story) {
    const { dice, world, name: key } = story;
    const { journal, scheduler } = world;
    const cardId = dice.chance(0.7) ? await saveCard(story) : null;
    const startsAt = new Date(scheduler.now - dice.between(0, 100) * DAY);
    const period = {
      startsAt: startsAt.getTime(),
      endsAt: new Date(startsAt).setUTCFullYear(startsAt.getUTCFullYear() + 2),
    };
    const [fromMinor, toMinor] = [dice.between(600, 5000) * 10, dice.between(600, 9000) * 10];
    const plan = {
      interval: "year",
      intervalCount: 2,
      entitlement: "pro",
      amountMinor: fromMinor,
      taxPercent: "20",
    } as const;
    const input = { ...plan, key, customerId: key, email: `${key}@example.com`, cardId, startsAt };
    const { currency } = story.account.simulator;
    const joined = await story.call({ key }, "join", ({ memberships }) => memberships.create({ ...input, currency }));
    if (!joined) return;
    const { id } = joined;
    await payWhatIsDue(story, id);
    const paid = await story.call({ key }, "look", ({ memberships }) => memberships.get(id));
    if (paid?.status !== "active") return;

    const startsAnew = dice.chance(0.3);
    const asked = { when: "now", entitlement: "max", amountMinor: toMinor, intervalCount: startsAnew ? 3 : 2 } as const;
    const askedAt = scheduler.now;
    const preview = await story.call({ key }, "preview", ({ memberships }) => memberships.preview(id, asked));
    if (!preview) return;
    const { quote, dueNowMinor: quotedMinor, effectiveAt } = preview;
    const times = { at: Date.parse(effectiveAt), askedAt, answeredAt: scheduler.now };
    const change = {
      key,
      membershipId: id,
      period,
      fromMinor,
      toMinor,
      startsAnew,
      quotedMinor,
      ...times,
      isAcknowledged: false,
    };
    journal.planChanges.push(change);
    const answers = await Promise.all(
      ["one tab", "another tab"]
        .slice(0, dice.between(1, 2))
        .map((tab) =>
          story.call({ key }, `change to ${toMinor} in ${tab}`, ({ memberships }) =>
            memberships.change(id, { ...asked, key: tab, quote }),
          ),
        ),
    );
    change.isAcknowledged = answers.some(Boolean);
    world.history.count("plan change");
    if (dice.chance(0.7)) await payWhatIsDue(story, id);
  },
  judge: planChangesAreFair,
};
