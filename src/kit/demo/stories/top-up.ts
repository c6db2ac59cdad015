import type { Drill } from "../../drills/drill.ts";

export const topUp: Drill = {
  name: "top-up",
  title: "Top up, then spend",
  lesson: "A top-up is credited once, and two orders can't spend the same balance.",
  async play(run) {
    const { payments, simulator } = run;
    const customer = run.newCustomer();
    const balances = async (): Promise<number[]> =>
      (await payments.customers.get(customer.id)).balances.map(({ amountMinor }) => amountMinor);
    simulator.faults.webhook = () => ({ copies: 3, delayMs: 0 });
    await run.checkout({ kind: "top_up", customer });
    await run.wait();
    run.say("It is a top-up, and each webhook comes three times.");
    run.expect(`The balance is ${run.money(10_000)}`, await balances(), [10_000]);

    const orders = [await run.order({ customer, amountMinor: 7000 }), await run.order({ customer, amountMinor: 7000 })];
    const spend = { method: "balance" as const, amountMinor: 7000, reference: "checkout" };
    const ends = await Promise.all(
      orders.map(({ id }) =>
        payments.payments.record(id, spend).then(
          () => "paid",
          ({ code }) => code,
        ),
      ),
    );
    await run.sandbox.settle();
    run.say(`In two tabs at once, they spend ${run.money(7000)} of it.`);
    run.expect("One is paid, and the other refused", ends.sort(), ["insufficient_balance", "paid"]);
    run.expect(`${run.money(3000)} is left`, await balances(), [3000]);
  },
};
