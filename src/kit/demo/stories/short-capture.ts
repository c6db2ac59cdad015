import type { Drill } from "../../drills/drill.ts";

export const shortCapture: Drill = {
  name: "short-capture",
  title: "Pay later, and ship short",
  lesson: "The shop bills what it sent. The rest is released, and is never a refund or a debt.",
  whyNot: ({ reservations, label }) => (reservations?.when === "always" ? null : `${label} guarantees no reservation.`),
  async play(run) {
    const { sandbox } = run;
    const { order, attempt, result } = await run.pay(await run.order());
    await sandbox.comeBack({ result });
    await sandbox.settle();
    run.say(`A buyer reserves ${run.money(order.amountMinor)} with ${run.adapter.label}.`);
    const { status, reservedMinor, paidMinor } = await sandbox.get(order);
    const wanted = ["confirmed", order.amountMinor, 0];
    run.expect("The order is confirmed, with nothing paid yet", [status, reservedMinor, paidMinor], wanted);
    await run.payments.orders.capture(order.id, { key: "invoice", amountMinor: 7500 });
    await run.wait();
    run.say(`One item is out of stock, so the invoice is for ${run.money(7500)}.`);
    const { dueMinor, refunds } = await run.expectPaidOnce(order);
    const { releasedMinor } = run.simulator.reservation(attempt.id) ?? {};
    run.expect(`${run.money(2500)} is released, with no refund`, [dueMinor, releasedMinor, refunds], [7500, 2500, []]);
  },
};
