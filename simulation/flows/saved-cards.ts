import type { CardOutcome } from "../../src/providers/simulator-kit/simulator.ts";
import type { Evidence, Finding } from "../judge/evidence.ts";
import type { Flow } from "./flow.ts";
import type { Story } from "./story.ts";

const OUTCOMES: CardOutcome[] = [...Array(7).fill("succeeded"), "declined", "declined_for_good", "needs_buyer"];

/** The story's buyer pays for something and keeps the card, which is sometimes declined from then on. */
export async function saveCard(story: Story): Promise<string | null> {
  story.account.simulator.cardOutcome = () => story.dice.pick(OUTCOMES);
  const first = await story.buy({ customerId: story.name }, { saveCard: true });
  const saved = first && (await story.until(first.purchase, ({ attempts }) => attempts.some(({ cardId }) => cardId)));
  return saved?.attempts.find((attempt) => attempt.cardId)?.cardId ?? null;
}

/** A buyer saves a card, and the shop charges later orders to it with no browser. */
export const savedCards: Flow = {
  name: "saved-cards",
  weight: 2,
  fits: ({ can }) => can.cards !== undefined,
  async play(story) {
    const { dice, name: customerId } = story;
    const cardId = await saveCard(story);
    if (!cardId) return;

    const charge = async (): Promise<void> => {
      await story.wait(0, 4);
      const purchase = await story.order({ customerId });
      if (!purchase) return;
      purchase.onTerms = dice.chance(0.2);
      const terms = purchase.onTerms ? "trade account" : undefined;
      // A second try has a key of its own, as when the shop's nightly job runs again.
      for (const key of dice.chance(0.3) ? ["first", "second"] : ["first"]) {
        const attempt = await story.call(purchase, `charge the card (${key} try)`, ({ attempts }) =>
          attempts.create(purchase.id, { cardId, key, terms }),
        );
        if (attempt) story.world.journal.link(attempt.id, purchase.key);
        await story.wait(0, 2);
      }
    };
    await Promise.all(Array.from({ length: dice.between(1, 3) }, charge));
  },
  *judge({ orders }: Evidence): Iterable<Finding> {
    for (const { key, attempts, taken } of orders) {
      const charges = taken.filter(({ attemptId }) =>
        attempts.some(({ id, kind }) => id === attemptId && kind === "card"),
      );
      if (charges.length > 1)
        yield { rule: "charged twice", key, text: `The saved card was charged ${charges.length} times.` };
    }
  },
};
