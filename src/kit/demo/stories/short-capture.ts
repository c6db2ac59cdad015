import type { Drill } from "../../drills/drill.ts";

export const shortCapture: Drill = {
  name: "short-capture",
  title: "Pay later, and ship short",
  lesson: "The shop bills what it sent. The rest is released, and is never a refund or a debt.",
  whyNot: ({ reservations, label }) => (reservations?.when === "always" ? null : `${label} guarantees no reservation.`),
  async play(scene) {
    const { stage } = scene;
    const { order, attempt, result } = await scene.pay(await scene.order());
    await stage.comeBack({ result });
    await stage.settle();
    scene.say(`A buyer reserves ${scene.money(order.amountMinor)} with ${scene.adapter.label}.`);
    const { status, reservedMinor, paidMinor } = await stage.get(order);
    const wanted = ["confirmed", order.amountMinor, 0];
    scene.expect("The order is confirmed, with nothing paid yet", [status, reservedMinor, paidMinor], wanted);
    await scene.payments.orders.capture(order.id, { key: "invoice", amountMinor: 7500 });
    await scene.wait();
    scene.say(`One item is out of stock, so the invoice is for ${scene.money(7500)}.`);
    const { dueMinor, refunds } = await scene.expectPaidOnce(order);
    const { releasedMinor } = scene.simulator.reservation(attempt.id) ?? {};
    scene.expect(
      `${scene.money(2500)} is released, with no refund`,
      [dueMinor, releasedMinor, refunds],
      [7500, 2500, []],
    );
  },
};
