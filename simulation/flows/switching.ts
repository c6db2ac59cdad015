import { HOUR, SECOND } from "../../src/platform/time.ts";
import { index, total } from "../judge/evidence.ts";
import { CALM } from "../stage/weather.ts";
import { capturesAtOnce, type Flow } from "./flow.ts";
import type { Story } from "./story.ts";

/** Staff import until the payment shows, or until an import has run to its end with no fault about. Gives its id. */
async function importUntilFound(story: Story, reference: string, paidAt: number): Promise<string | undefined> {
  const { world, account, name: key } = story;
  const reachMs = story.dice.chance(0.2) ? HOUR : 2 * SECOND;
  const window = { account: account.name, from: new Date(paidAt - reachMs), to: new Date(paidAt + reachMs) };
  for (;;) {
    const wasCalm = world.weather === CALM && account.simulator.faults.lagMs === 0;
    const run = await story.call({ key }, "import", ({ importPayments }) => importPayments(window));
    const found = await story.call({ key }, "search", ({ search }) => search({ q: reference }));
    const payment = found?.orders.flatMap(({ payments }) => payments).find((each) => each.account === account.name);
    if (payment?.orderId) world.journal.link(payment.orderId, key);
    if (payment || (wasCalm && run?.status === "succeeded")) return payment?.id;
    await story.wait(1, 3);
  }
}

/** Another system takes a payment. Staff import a window that holds others too, some of them ours, and it lives on. */
export const switching: Flow = {
  name: "switching",
  weight: 1,
  fits: capturesAtOnce,
  async play(story) {
    const { world, dice, account, name: key } = story;
    const { simulator } = account;
    // Some come when ticks are hours apart, so that the report has summed their slot before they are imported.
    await story.wait(0, 10);
    const amountMinor = dice.between(200, 5000) * 10;
    const attemptId = dice.chance(0.5) ? `old-${key}` : undefined;
    const reference = simulator.payElsewhere({ amountMinor, currency: simulator.currency, attemptId });
    const paidAt = world.scheduler.now;
    const record = { key, askedMinor: 0 };
    world.journal.toImport.set(`${account.name} ${reference}`, record);
    world.history.note(key, `${account.name} takes ${reference} for another system`);

    world.spawn(async () => {
      await story.wait(0, 10);
      const refund = dice.chance(0.4) && simulator.refund(reference, story.partOf(amountMinor));
      if (refund)
        world.journal.dashboardRefunds.set(`${account.name} ${refund}`, {
          purpose: "goodwill",
          at: world.scheduler.now,
        });
      const dispute = dice.chance(0.2) && simulator.dispute(reference);
      world.history.note(key, `at the provider: refund ${refund}, dispute ${dispute}`);
      await story.wait(0, 8);
      if (dispute) simulator.settleDispute(dispute, dice.pick(["won", "lost"] as const));
    });
    await story.wait(2, 8);
    world.redoAfterRestore.push(() => importUntilFound(story, reference, paidAt));
    const paymentId = await importUntilFound(story, reference, paidAt);
    if (!paymentId || !account.can.refunds || dice.chance(0.5)) return;
    record.askedMinor = story.partOf(amountMinor);
    const refund = { key, paymentId, amountMinor: record.askedMinor, reason: key };
    await story.call({ key }, `refund ${record.askedMinor}`, ({ refunds }) => refunds.create(refund));
  },

  *judge({ journal, taken, payments, refunds, ledger, notices, sealedSums }) {
    const recordedAs = index(payments, ({ account, reference }) => `${account} ${reference}`);
    const linesOf = index(ledger, (line) => line.payment_id);
    for (const theirs of taken) {
      const name = `${theirs.account} ${theirs.reference}`;
      const record = journal.toImport.get(name);
      if (!record) continue;
      const { key, askedMinor } = record;
      const [ours] = recordedAs(name);
      if (!ours) {
        yield { rule: "payment lost", key, text: `${name} was not imported.` };
        continue;
      }
      // Some providers give whole seconds.
      if (Math.abs((linesOf(ours.id)[0]?.posted_at ?? 0) - theirs.paidAt) > SECOND)
        yield { rule: "misdated", key, text: `${name} is not in the ledger at the time that it was paid.` };
      if (notices.some(({ stream, type }) => stream === ours.order_id && /^order\.(paid|confirmed)$/.test(type)))
        yield { rule: "false notice", key, text: `The shop was told to act on ${name}, which another system sold.` };
      // A remedy gives no reason, and works out its own sum.
      const byRemedy = refunds.filter((row) => row.payment_id === ours.id && row.origin === "requested" && !row.reason);
      const sent = theirs.refunds.filter((row) => !journal.dashboardRefunds.has(`${theirs.account} ${row.reference}`));
      if (total(sent, (row) => row.amountMinor) > askedMinor + total(byRemedy, (row) => row.amount_minor))
        yield { rule: "refunded twice", key, text: `More of ${name} went back than staff asked for.` };
    }
    for (const { currency, sealed_to, net_minor } of sealedSums) {
      const held = (account: string): number => Number(["provider", "bank", "cash"].includes(account));
      // The report is of payments, so it leaves out what payouts post.
      const lines = ledger.filter(
        (line) => line.payment_id && line.currency === currency && line.posted_at < sealed_to,
      );
      const postedMinor = total(
        lines,
        ({ debit, credit, amount_minor }) => amount_minor * (held(debit) - held(credit)),
      );
      if (postedMinor !== net_minor)
        yield { rule: "report differs", key: null, text: `Its slots hold ${net_minor} ${currency} of ${postedMinor}.` };
    }
  },
};
