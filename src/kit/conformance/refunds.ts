import assert from "node:assert/strict";
import { sumOf } from "../../platform/money/amounts.ts";
import type { Adapter, RefundRequest } from "../../providers/contract/adapter.ts";
import type { RefundSnapshot } from "../../providers/contract/snapshot.ts";
import { moneyCallRules } from "./money-calls.ts";
import { AMOUNT_MINOR, assertHas, PART_MINOR, type Paid, present, type Rig, type Rule } from "./rig.ts";

const refundsOf = (adapter: Adapter): Adapter["refunds"] => adapter.refunds;

function send(rig: Rig, request: RefundRequest): Promise<RefundSnapshot | null> {
  return present(rig.adapter.refunds, "refunds").send(request, rig.io);
}

/** The look-up must tell the same story as the provider's own books. */
async function assertMatchesBooks(rig: Rig, { attempt }: Paid): Promise<void> {
  const { refunds = [], disputes = [], amountMinor } = await rig.payment(attempt);
  const booked = present(rig.simulator.books()[0], "booked payment");
  assert.equal(amountMinor, AMOUNT_MINOR, "money that went back must not change the payment");
  const told = (items: { amountMinor: number; status: string; withdrawnMinor?: number }[]): string[] =>
    items.map((item) => `${item.amountMinor} ${item.status} ${item.withdrawnMinor ?? ""}`).sort();
  assert.deepEqual(told(refunds), told(booked.refunds));
  assert.deepEqual(told(disputes), told(booked.disputes));
}

export const refundRules: Rule[] = [
  ...moneyCallRules("refund", refundsOf, async (rig) => {
    const request = rig.refundRequest(await rig.paid(), PART_MINOR);
    return {
      send: () => send(rig, request),
      timesDone: () => sumOf(rig.simulator.books(), (each) => each.refunds.length),
    };
  }),
  {
    name: "two equal partial refunds are two, each under a steady reference",
    applies: refundsOf,
    async run(rig) {
      const paid = await rig.paid();
      const requests = [rig.refundRequest(paid, PART_MINOR), rig.refundRequest(paid, PART_MINOR)];
      const answers: (RefundSnapshot | null)[] = [];
      for (const request of requests) answers.push(await send(rig, request));
      await assertMatchesBooks(rig, paid);
      const { refunds = [] } = await rig.payment(paid.attempt);
      const references = refunds.map(({ reference }) => reference);
      assert.equal(new Set(references).size, 2);
      for (const answer of answers) assert.ok(!answer || references.includes(answer.reference));
      assert.deepEqual((await rig.payment(paid.attempt)).refunds, refunds);
      if (!rig.adapter.refunds?.carriesOurId) return;
      assert.deepEqual(refunds.map((each) => each.operationId).sort(), requests.map((each) => each.operationId).sort());
    },
  },
  {
    name: "a refund of more than was paid is rejected",
    applies: refundsOf,
    async run(rig) {
      await rig.fails(send(rig, rig.refundRequest(await rig.paid(), 2 * AMOUNT_MINOR)), "rejected");
      assert.deepEqual(rig.simulator.books()[0]?.refunds, []);
    },
  },
  {
    name: "a refund is followed from pending to its end",
    applies: refundsOf,
    async run(rig) {
      const paid = await rig.paid();
      rig.simulator.faults.slowRefunds = true;
      for (const status of ["failed", "succeeded"] as const) {
        await send(rig, rig.refundRequest(paid, PART_MINOR));
        await assertMatchesBooks(rig, paid);
        // Where refunds are instant, none is ever pending.
        const pending = rig.simulator.books()[0]?.refunds.find((refund) => refund.status === "pending");
        if (pending) rig.simulator.settleRefund(pending.reference, status);
        await assertMatchesBooks(rig, paid);
      }
    },
  },
  {
    name: "a refund from the provider's dashboard is seen, with no id of ours",
    applies: refundsOf,
    async run(rig) {
      const paid = await rig.paid();
      assert.ok(rig.simulator.refund(paid.payment.reference, PART_MINOR), "the simulator refused the refund");
      await assertMatchesBooks(rig, paid);
      assertHas((await rig.payment(paid.attempt)).refunds?.[0], { operationId: null, amountMinor: PART_MINOR });
    },
  },
  ...(["won", "lost"] as const).map(
    (status): Rule => ({
      name: `a dispute, where the provider has any, is followed until it is ${status}`,
      async run(rig) {
        const paid = await rig.paid();
        const reference = rig.simulator.dispute(paid.payment.reference);
        if (reference) {
          await assertMatchesBooks(rig, paid);
          rig.simulator.settleDispute(reference, status);
          assertHas((await rig.payment(paid.attempt)).disputes?.[0], { reference, status });
        }
        await assertMatchesBooks(rig, paid);
      },
    }),
  ),
];
