import { required } from "../../../platform/collections.ts";
import { HOUR } from "../../../platform/time.ts";
import type { Drill } from "../../drills/drill.ts";

export const savedCard: Drill = {
  name: "saved-card",
  title: "A saved card, charged overnight",
  lesson: "A charge with no browser goes once, even if its reply is lost and the job runs again.",
  whyNot: ({ cards, label }) => (cards ? null : `${label} saves no cards.`),
  async play(run) {
    const { payments, sandbox } = run;
    const customer = run.newCustomer();
    const first = await run.order({ customer });
    await run.pay(first, {}, { saveCard: true });
    await run.wait();
    run.say(`A trade customer pays at ${run.adapter.label}, and agrees to their card being kept.`);
    const { cards } = await payments.customers.get(customer.id);
    run.expect("We hold a token for one card", cards.length, 1);

    await sandbox.pass(12 * HOUR);
    const order = await run.order({ customer, amountMinor: 32_000 });
    const charge = { cardId: required(cards[0], "The card").id, key: "overnight" };
    run.simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    await payments.attempts.create(order.id, charge);
    await payments.attempts.create(order.id, charge);
    await run.wait();
    run.say(`That night a job charges it ${run.money(32_000)}. The reply is lost, so the job tries again.`);
    await run.expectPaidOnce(order);
  },
};
