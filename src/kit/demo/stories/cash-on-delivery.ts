import type { Drill } from "../../drills/drill.ts";

export const cashOnDelivery: Drill = {
  name: "cash-on-delivery",
  title: "Cash on delivery",
  lesson: "An order can ship on terms. Its sum stays owed, and paying it ships nothing more.",
  async play(run) {
    const { payments, sandbox } = run;
    const order = await run.order();
    await payments.orders.confirm(order.id, { terms: "cash_on_delivery" });
    await sandbox.settle();
    run.say("A buyer chooses to pay at the door.");
    await run.expectShipments(order, 1);
    const { amountMinor } = order;
    run.expect(`${run.money(amountMinor)} is still owed`, (await sandbox.get(order)).outstandingMinor, amountMinor);
    const cash = { method: "cash_on_delivery" as const, amountMinor, reference: `waybill-${order.id}` };
    await payments.payments.record(order.id, cash, { actor: "courier" });
    await sandbox.settle();
    run.say("The courier hands in the cash.");
    run.expect("Nothing is owed", (await sandbox.get(order)).outstandingMinor, 0);
    await run.expectShipments(order, 1);
  },
};
