import type { Drill } from "../../drills/drill.ts";

export const cashOnDelivery: Drill = {
  name: "cash-on-delivery",
  title: "Cash on delivery",
  lesson: "An order can ship on terms. Its sum stays owed, and paying it ships nothing more.",
  async play(scene) {
    const { payments, stage } = scene;
    const order = await scene.order();
    await payments.orders.confirm(order.id, { terms: "cash_on_delivery" });
    await stage.settle();
    scene.say("A buyer chooses to pay at the door.");
    await scene.expectShipments(order, 1);
    const { amountMinor } = order;
    scene.expect(`${scene.money(amountMinor)} is still owed`, (await stage.get(order)).outstandingMinor, amountMinor);
    const cash = { method: "cash_on_delivery" as const, amountMinor, reference: `waybill-${order.id}` };
    await payments.payments.record(order.id, cash, { actor: "courier" });
    await stage.settle();
    scene.say("The courier hands in the cash.");
    scene.expect("Nothing is owed", (await stage.get(order)).outstandingMinor, 0);
    await scene.expectShipments(order, 1);
  },
};
