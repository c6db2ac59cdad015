import { required } from "../../../platform/collections.ts";
import { HOUR } from "../../../platform/time.ts";
import type { Drill } from "../../drills/drill.ts";

export const savedCard: Drill = {
  name: "saved-card",
  title: "A saved card, charged overnight",
  lesson: "A charge with no browser goes once, even if its reply is lost and the job runs again.",
  whyNot: ({ cards, label }) => (cards ? null : `${label} saves no cards.`),
  async play(scene) {
    const { payments, stage } = scene;
    const customer = scene.newCustomer();
    const first = await scene.order({ customer });
    await scene.pay(first, {}, { saveCard: true });
    await scene.wait();
    scene.say(`A trade customer pays at ${scene.adapter.label}, and agrees to their card being kept.`);
    const { cards } = await payments.customers.get(customer.id);
    scene.expect("We hold a token for one card", cards.length, 1);

    await stage.pass(12 * HOUR);
    const order = await scene.order({ customer, amountMinor: 32_000 });
    const charge = { cardId: required(cards[0], "The card").id, key: "overnight" };
    scene.simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    await payments.attempts.create(order.id, charge);
    await payments.attempts.create(order.id, charge);
    await scene.wait();
    scene.say(`That night a job charges it ${scene.money(32_000)}. The reply is lost, so the job tries again.`);
    await scene.expectPaidOnce(order);
  },
};
