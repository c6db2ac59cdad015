import assert from "node:assert/strict";
import { sumOf } from "../../platform/money/amounts.ts";
import { DAY, MINUTE } from "../../platform/time.ts";
import type { PayoutLineSnapshot, PayoutSnapshot } from "../../providers/contract/payouts.ts";
import type { PayOutOptions } from "../../providers/simulator-kit/simulator.ts";
import { allPages, assertHas, PART_MINOR, present, type Rig, type Rule, START } from "./rig.ts";

/** More than the 100 that most providers put on a page. */
const PAYMENT_COUNT = 105;

const applies: Rule["applies"] = (adapter) => adapter.payouts;

/** Pays out the balance, and waits until any provider would have it in its lists. */
function payOut(rig: Rig, options?: PayOutOptions): string {
  rig.clock.advance(MINUTE);
  const reference = present(rig.simulator.payOut(options), "payout");
  rig.clock.advance(3 * DAY);
  return reference;
}

function listAll(rig: Rig): Promise<PayoutSnapshot[]> {
  return allPages(rig.adapter.payouts?.list({ from: START, to: rig.clock.now() }, rig.io));
}

async function listed(rig: Rig, reference: string): Promise<PayoutSnapshot> {
  const found = (await listAll(rig)).filter((payout) => payout.reference === reference);
  assert.equal(found.length, 1, `payout ${reference} is listed ${found.length} times`);
  return present(found[0], "payout");
}

async function linesOf(rig: Rig, payout: PayoutSnapshot): Promise<PayoutLineSnapshot[]> {
  return payout.lines === "none" ? [] : allPages(rig.adapter.payouts?.lines?.(payout, rig.io));
}

function netOf(lines: PayoutLineSnapshot[]): number {
  return sumOf(lines, ({ amountMinor, feeMinor }) => amountMinor - (feeMinor ?? 0));
}

export const payoutRules: Rule[] = [
  {
    name: "a payout and its lines, over all their pages, equal the provider's books",
    applies,
    async run(rig) {
      const { simulator } = rig;
      for (let count = 0; count < PAYMENT_COUNT; count++) await rig.paid();
      if (rig.adapter.refunds) simulator.refund(present(simulator.books()[0], "payment").reference, PART_MINOR);
      const reference = payOut(rig);
      const booked = present(simulator.payouts()[0], "payout");
      const payout = await listed(rig, reference);
      assertHas(payout, { amountMinor: booked.amountMinor, currency: booked.currency, status: "sent" });
      assert.ok(Math.abs(payout.createdAt - booked.createdAt) <= 3 * DAY, "the payout's date is days out");
      assert.notEqual(payout.lines, "later");
      if (payout.lines === "none") return;

      const lines = await linesOf(rig, payout);
      const payments = lines.filter(({ kind }) => kind === "payment");
      assert.equal(payments.length, PAYMENT_COUNT);
      const unlisted = new Set(simulator.books().map((payment) => payment.reference));
      for (const { paymentReference, checkoutId } of payments)
        assert.ok(
          paymentReference ? unlisted.delete(paymentReference) : checkoutId,
          `${paymentReference} is no payment`,
        );
      if (payout.lines === "all") assert.equal(netOf(lines), payout.amountMinor + (payout.feeMinor ?? 0));
    },
  },
  {
    name: "a short payout is given as it was paid, and its lines don't hide the gap",
    applies,
    async run(rig) {
      await rig.paid();
      const payout = await listed(rig, payOut(rig, { shortMinor: 100 }));
      assert.equal(payout.amountMinor, present(rig.simulator.payouts()[0], "payout").amountMinor);
      if (payout.lines !== "all") return;
      assert.equal(netOf(await linesOf(rig, payout)) - payout.amountMinor - (payout.feeMinor ?? 0), 100);
    },
  },
  {
    name: "each payout has only its own lines",
    applies,
    async run(rig) {
      const references: string[] = [];
      for (let count = 0; count < 2; count++) {
        await rig.paid();
        references.push(payOut(rig));
      }
      for (const reference of references) {
        const payout = await listed(rig, reference);
        const payments = (await linesOf(rig, payout)).filter(({ kind }) => kind === "payment");
        assert.equal(payments.length, payout.lines === "none" ? 0 : 1);
      }
    },
  },
  {
    name: "the provider's balance is what it has not paid out",
    applies: (adapter) => adapter.payouts?.balance,
    async run(rig) {
      await rig.paid();
      payOut(rig);
      await rig.paid();
      rig.clock.advance(DAY);
      const sums = (await rig.adapter.payouts?.balance?.(rig.io)) ?? [];
      assert.deepEqual(
        sums.filter(({ amountMinor }) => amountMinor !== 0),
        rig.simulator.balance(),
      );
    },
  },
  {
    name: "payouts that can't be read fail, and are never just none",
    applies,
    async run(rig) {
      await rig.paid();
      const payout = await listed(rig, payOut(rig));
      rig.simulator.faults.api = () => "error";
      await rig.fails(listAll(rig), "unavailable");
      if (payout.lines !== "none") await rig.fails(linesOf(rig, payout), "unavailable");
    },
  },
];
