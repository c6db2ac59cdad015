import assert from "node:assert/strict";
import { HOUR } from "../../platform/time.ts";
import type { Window } from "../../providers/contract/adapter.ts";
import { AMOUNT_MINOR, allPages, PART_MINOR, present, type Rig, type Rule, START } from "./rig.ts";

/** More than the 100 that most providers put on a page. */
const PAYMENT_COUNT = 105;

/** Pays many checkouts, leaves one unpaid, and sends money back from two. Gives a window around it all. */
async function trade(rig: Rig): Promise<Window> {
  for (let count = 0; count < PAYMENT_COUNT; count++) await rig.paid();
  await rig.open();
  const [first, second] = rig.simulator.books();
  if (rig.adapter.refunds) rig.simulator.refund(present(first, "payment").reference, PART_MINOR);
  rig.simulator.dispute(present(second, "payment").reference);
  rig.clock.advance(HOUR);
  return { from: START, to: rig.clock.now() };
}

export const listRules: Rule[] = [
  {
    name: "the activity list, over all its pages, equals the provider's books",
    applies: (adapter) => adapter.listActivity,
    async run(rig) {
      rig.simulator.payElsewhere({ amountMinor: PART_MINOR, currency: rig.simulator.currency });
      const window = await trade(rig);
      const activity = await allPages(rig.adapter.listActivity?.(window, rig.io));
      const books = rig.simulator.books();
      const booked = books.flatMap(({ reference, refunds, disputes }) => [
        `payment ${reference}`,
        ...refunds.map((refund) => `refund ${refund.reference}`),
        ...disputes.map((dispute) => `dispute ${dispute.reference}`),
      ]);
      assert.deepEqual(new Set(activity.map(({ claim }) => `${claim.kind} ${claim.reference}`)), new Set(booked));
      for (const { subject, claim, amountMinor } of activity) {
        assert.ok(Object.values(subject).some(Boolean), `${claim.reference} has no subject`);
        const payment = claim.kind === "payment" && books.find(({ reference }) => reference === claim.reference);
        if (!payment) continue;
        if (payment.attemptId) assert.equal(subject.attemptId, payment.attemptId);
        assert.equal(amountMinor ?? payment.amountMinor, payment.amountMinor);
      }
    },
  },
  {
    name: "listed snapshots, over all their pages, hold every ordinary payment",
    applies: (adapter) => adapter.listSnapshots,
    async run(rig) {
      const window = await trade(rig);
      const snapshots = await allPages(rig.adapter.listSnapshots?.(window, rig.io));
      const books = rig.simulator.books();
      const listed = new Set(
        snapshots.flatMap(({ attemptId, payments }) =>
          payments.map(({ reference, amountMinor }) => `${attemptId} ${reference} ${amountMinor}`),
        ),
      );
      for (const { attemptId, reference, refunds, disputes } of books) {
        const found = listed.delete(`${attemptId} ${reference} ${AMOUNT_MINOR}`);
        assert.ok(found || refunds.length + disputes.length > 0, `${reference} is not listed`);
      }
      assert.deepEqual([...listed], [], "these payments are listed but were never made");
    },
  },
  {
    name: "a list that breaks off fails, and never just ends",
    applies: (adapter) => adapter.listActivity,
    async run(rig) {
      const window = await trade(rig);
      // An adapter may have to sign in again, and the calls of that must not be counted.
      await rig.adapter.identify(rig.io);
      const before = rig.simulator.calls.length;
      await allPages(rig.adapter.listActivity?.(window, rig.io));
      let callsLeft = rig.simulator.calls.length - before;
      rig.simulator.faults.api = () => (--callsLeft > 0 ? undefined : "error");
      await rig.fails(allPages(rig.adapter.listActivity?.(window, rig.io)), "unavailable");
    },
  },
];
