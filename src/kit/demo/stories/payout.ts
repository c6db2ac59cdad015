import { required } from "../../../platform/collections.ts";
import { DAY } from "../../../platform/time.ts";
import { type Drill, needsRefunds } from "../../drills/drill.ts";
import { importStatement } from "../bank.ts";

const SHORT_MINOR = 321;

export const shortPayout: Drill = {
  name: "short-payout",
  title: "A payout that reaches the bank short",
  lesson: "Each deposit is traced to its orders, and what they don't explain stays in sight.",
  whyNot: (adapter) => (adapter.payouts ? needsRefunds(adapter) : `${adapter.label} lists no payouts.`),
  async play(run) {
    const { payments, sandbox, simulator } = run;
    const { order, payment } = await run.shippedOrder();
    await payments.refunds.create({ key: payment.id, paymentId: payment.id, amountMinor: 1500 });
    await run.wait();
    const reference = simulator.payOut({ shortMinor: SHORT_MINOR });
    const sent = required(
      simulator.payouts().find(({ id }) => id === reference),
      "The payout",
    );
    await run.wait(2 * DAY);
    await payments.reconcile({ account: run.provider });
    run.say(
      `Part is refunded. ${run.adapter.label} pays out its balance, less ${run.money(SHORT_MINOR)} that it doesn't mention.`,
    );
    const [found] = (await payments.payouts.list({ orderId: order.id })).data;
    run.expect("The order leads to its payout, which is in transit", found?.status, "in_transit");

    const statement = [
      { text: run.adapter.label, amountMinor: sent.amountMinor },
      { text: "Rent", amountMinor: -90_000 },
    ];
    await importStatement(sandbox, sent.currency, statement);
    const again = await importStatement(sandbox, sent.currency, statement);
    run.say("The accountant imports the bank's statement, twice.");
    run.expect("The second import adds nothing", again.added, 0);
    const { id, status, unexplainedMinor } = await payments.payouts.get(required(found, "The payout").id);
    run.expect("The payout has arrived", status, "arrived");
    run.expect(`${run.money(SHORT_MINOR)} is unexplained`, unexplainedMinor, -SHORT_MINOR);
    const kinds = (await sandbox.openCases()).flatMap(({ kind, evidence }) => (evidence.payoutId === id ? kind : []));
    run.expect("One case tells of it", kinds, ["payout_unexplained"]);
  },
};
