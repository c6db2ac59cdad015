import { type Evidence, type Finding, total } from "../judge/evidence.ts";
import { capturesAtOnce, type Flow } from "./flow.ts";

/** A customer tops up, and then several orders race to spend more than is there. */
export const balances: Flow = {
  name: "balances",
  weight: 1.5,
  fits: capturesAtOnce,
  async play(story) {
    const { dice, name: customerId, account } = story;
    const topUp = await story.buy({ customerId, kind: "top_up" });
    const paid = topUp && (await story.until(topUp.purchase, ({ paidMinor }) => paidMinor));
    if (!topUp || !paid) return;
    const spend = async (): Promise<void> => {
      const spentMinor = story.partOf(paid.amountMinor);
      const restMinor = dice.chance(0.2) ? 2000 : 0;
      const purchase = await story.order({ customerId, amountMinor: spentMinor + restMinor });
      if (!purchase || !(await story.attest(purchase, "balance", spentMinor)) || restMinor === 0) return;
      const tab = await story.openTab(purchase);
      if (tab) story.pay(tab);
    };
    await Promise.all(Array.from({ length: dice.between(2, 3) }, spend));
    const [payment] = paid.payments;
    if (payment && account.can.refunds && dice.chance(0.2))
      await story.refund(topUp.purchase, payment.id, payment.amountMinor);
  },
  *judge({ orders, orderRows, balances: stored, cases }: Evidence): Iterable<Finding> {
    for (const { customer_id: customerId, amount_minor: storedMinor } of stored) {
      const own = orders.filter(({ sale }) => sale.customerId === customerId);
      const key = own[0]?.key ?? null;
      const topUps = own.filter(({ sale, row }) => sale.kind === "top_up" && (row.paid_at !== null || sale.onTerms));
      const spends = own.flatMap(({ payments }) => payments.filter(({ source }) => source === "balance"));
      const returned = own.flatMap(({ refunds }) =>
        refunds.filter((refund) => spends.some(({ id }) => id === refund.payment_id)),
      );
      const spentMinor =
        total(spends, (spend) => spend.amount_minor) - total(returned, (refund) => refund.amount_minor);
      const creditedMinor = total(orderRows, (row) => (row.customer_id === customerId ? row.credited_minor : 0));
      const heldMinor = total(topUps, ({ heldMinor, sale }) => Math.min(Math.max(heldMinor, 0), sale.amountMinor));
      const expectedMinor = heldMinor + creditedMinor - spentMinor;
      if (storedMinor !== expectedMinor) {
        yield {
          rule: "balance wrong",
          key,
          text: `${customerId} has ${storedMinor}, and should have ${expectedMinor}.`,
        };
      }
      const everMinor = total(topUps, ({ sale }) => sale.amountMinor) + creditedMinor;
      const shown = cases.some(
        ({ kind, evidence }) => kind === "balance_overdrawn" && evidence.customerId === customerId,
      );
      if (spentMinor > everMinor || (storedMinor < 0 && !shown)) {
        yield {
          rule: "balance overdrawn",
          key,
          text: `${customerId} spent ${spentMinor} of ${everMinor}, and has ${storedMinor}.`,
        };
      }
    }
  },
};
