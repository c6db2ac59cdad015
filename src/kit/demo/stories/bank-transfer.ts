import type { Drill } from "../../drills/drill.ts";

export const bankTransfer: Drill = {
  name: "bank-transfer",
  title: "A bank transfer in two parts",
  lesson: "Money on an operator's word counts once for each bank reference.",
  async play(scene) {
    const order = await scene.order();
    const record = async (part: number, amountMinor: number): Promise<void> => {
      const transfer = { method: "bank_transfer" as const, amountMinor, reference: `${order.id}-${part}` };
      await scene.payments.payments.record(order.id, transfer, { actor: "bookkeeper" });
      await scene.stage.settle();
    };
    await record(1, 6000);
    await record(1, 6000);
    scene.say(`${scene.money(6000)} of ${scene.money(order.amountMinor)} arrives, and the bookkeeper enters it twice.`);
    scene.expect("It counts once", (await scene.stage.get(order)).paidMinor, 6000);
    await scene.expectShipments(order, 0);
    await record(2, 4000);
    scene.say("The rest arrives.");
    scene.expect("The order is paid in full", (await scene.stage.get(order)).paidMinor, order.amountMinor);
    await scene.expectShipments(order, 1);
  },
};
