import type { Membership } from "../../../core/shapes/memberships.ts";
import type { Order } from "../../../core/shapes/orders.ts";
import { required } from "../../../platform/collections.ts";
import { MINUTE } from "../../../platform/time.ts";
import type { Drill } from "../../drills/drill.ts";
import { savedCard } from "./saved-card.ts";

export const membership: Drill = {
  name: "membership",
  title: "A membership whose renewal is declined",
  lesson: "The pay link and the retry pay the same order, so the month is billed once and access never breaks.",
  whyNot: (adapter) => savedCard.whyNot?.(adapter) ?? null,
  async play(run) {
    const { payments, sandbox, simulator } = run;
    const { id: customerId, email } = run.newCustomer();
    const terms = { amountMinor: 9_900, currency: simulator.currency, interval: "month", entitlement: "club" } as const;
    const { id } = await payments.memberships.create({ key: customerId, customerId, email, ...terms });
    const read = (): Promise<Membership> => payments.memberships.get(id);
    const hasAccess = async (): Promise<boolean> =>
      (await payments.customers.get(customerId)).entitlements.some(({ active }) => active);
    const goTo = (time: string | null): Promise<void> =>
      sandbox.pass(Date.parse(required(time, "The date")) + MINUTE - sandbox.clock.now());
    const periodOrder = async (): Promise<Order> => {
      const orderId = required((await read()).period?.orderId, "The period's order");
      run.orderIds.push(orderId);
      return payments.orders.get(orderId);
    };

    await run.pay(await periodOrder(), {}, { saveCard: true });
    await run.wait();
    run.say(`A member joins for ${run.money(9_900)} a month, and saves a card at ${run.adapter.label}.`);
    run.expect("They have access", await hasAccess());

    simulator.cardOutcome = "declined";
    await goTo((await read()).renewsAt);
    simulator.cardOutcome = "succeeded";
    const { status, nextTryAt } = await read();
    run.say("A month later the card is declined, and the shop is given a pay link to send.");
    run.expect("The membership is past due", status, "past_due");
    run.expect("They keep access during the grace", await hasAccess());

    const order = await periodOrder();
    await run.pay(order);
    await run.wait();
    await goTo(nextTryAt);
    run.say("The member pays by the link, and the day of the retry passes.");
    await run.expectPaidOnce(order);

    const { period } = await payments.memberships.cancel(id);
    await goTo(period?.endsAt ?? null);
    run.say("They cancel, and the month that they paid for runs out.");
    run.expect("Access has ended", await hasAccess(), false);
    run.expect("Two months were billed", (await payments.orders.list({ reference: id })).data.length, 2);
  },
};
