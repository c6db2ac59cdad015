import type { Drill } from "../../drills/drill.ts";
import { importStatement } from "../bank.ts";

export const transferOnStatement: Drill = {
  name: "transfer-on-statement",
  title: "A transfer that the bank statement shows",
  lesson: "The statement pays the order, however the buyer typed its reference and however often it is imported.",
  async play(run) {
    const order = await run.order();
    const text = order.transferReference.toLowerCase().replace(/.{4}/g, "$& ");
    run.say(`The buyer sends ${run.money(order.amountMinor)} from their bank, and quotes "${text.trim()}".`);
    const transfer = { text, amountMinor: order.amountMinor };
    await importStatement(run.sandbox, order.currency, [transfer]);
    await importStatement(run.sandbox, order.currency, [transfer, { text: "Bank charge", amountMinor: -50 }]);
    await run.sandbox.settle();
    run.say("The accountant imports a statement, and then another that overlaps it.");
    run.expect("The transfer counts once", (await run.sandbox.get(order)).paidMinor, order.amountMinor);
    await run.expectShipments(order, 1);
  },
};
