import type { Drill } from "../../drills/drill.ts";

export const bankTransfer: Drill = {
  name: "bank-transfer",
  title: "A bank transfer in two parts",
  lesson: "Money on an operator's word counts once for each bank reference.",
  async play(run) {
    const order = await run.order();
    const record = async (part: number, amountMinor: number): Promise<void> => {
      const transfer = { method: "bank_transfer" as const, amountMinor, reference: `${order.id}-${part}` };
      await run.payments.payments.record(order.id, transfer, { actor: "bookkeeper" });
      await run.sandbox.settle();
    };
    await record(1, 6000);
    await record(1, 6000);
    run.say(`${run.money(6000)} of ${run.money(order.amountMinor)} arrives, and the bookkeeper enters it twice.`);
    run.expect("It counts once", (await run.sandbox.get(order)).paidMinor, 6000);
    await run.expectShipments(order, 0);
    await record(2, 4000);
    run.say("The rest arrives.");
    run.expect("The order is paid in full", (await run.sandbox.get(order)).paidMinor, order.amountMinor);
    await run.expectShipments(order, 1);
  },
};
