import { invoicesAddUp } from "../judge/invoices.ts";
import type { Purchase } from "../judge/journal.ts";
import type { Flow } from "./flow.ts";
import type { Story } from "./story.ts";

async function readDocuments(story: Story, purchase: Purchase): Promise<void> {
  const page = await story.call(purchase, "read its invoices", ({ invoices }) =>
    invoices.list({ orderId: purchase.id }),
  );
  story.world.journal.documents.push(...(page?.data ?? []));
}

/** Half the shops invoice every sale, of every flow. These buyers also read their documents, which races the worker. */
export const invoices: Flow = {
  name: "invoices",
  weight: 1,
  open({ dice, journal }) {
    journal.issuesInvoices = dice.chance(0.5);
  },
  async play(story) {
    const { purchase } = (await story.buy()) ?? {};
    const paid = purchase && (await story.until(purchase, ({ payments }) => payments.length > 0));
    const [payment] = paid?.payments ?? [];
    if (!purchase || !payment) return;
    await readDocuments(story, purchase);
    for (let refunds = story.account.can.refunds ? story.dice.between(0, 3) : 0; refunds > 0; refunds--) {
      await story.refund(purchase, payment.id, story.partOf(payment.amountMinor / 2));
      await story.wait(0, 2);
      await readDocuments(story, purchase);
    }
  },
  judge: invoicesAddUp,
};
