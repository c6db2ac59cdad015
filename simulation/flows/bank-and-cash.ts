import type { Flow } from "./flow.ts";

/** Money on an operator's word: transfers in parts, too much or by mistake, and cash at the door. */
export const bankAndCash: Flow = {
  name: "bank-and-cash",
  weight: 4,
  async play(story) {
    const { dice } = story;
    const purchase = await story.order({ customerId: story.name });
    if (!purchase) return;
    const { amountMinor, id } = purchase;
    const part = story.partOf(amountMinor);
    const way = dice.pick(["whole", "whole", "whole", "parts", "over", "mistake", "cash", "cash"]);
    if (way === "cash") {
      purchase.onTerms = true;
      await story.call(purchase, "confirm on terms", ({ orders }) => orders.confirm(id, { terms: "cash_on_delivery" }));
    }
    await story.wait(0, 4);
    if (way === "cash") await story.attest(purchase, "cash_on_delivery", amountMinor);
    else if (way === "parts")
      await Promise.all([part, amountMinor - part].map((sum) => story.attest(purchase, "bank_transfer", sum)));
    else if (way !== "mistake")
      await story.attest(purchase, "bank_transfer", amountMinor + (way === "over" ? part : 0));
    else {
      const paymentId = await story.attest(purchase, "bank_transfer", dice.pick([part, amountMinor]));
      await story.wait(0, 2);
      if (paymentId)
        await story.call(purchase, "reverse it", ({ payments }) =>
          payments.reverse(paymentId, { reason: "Wrong order." }),
        );
    }
  },
};
