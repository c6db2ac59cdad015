import assert from "node:assert/strict";
import { sumOf } from "../../platform/money/amounts.ts";
import type { Adapter, KnownAttempt } from "../../providers/contract/adapter.ts";
import { moneyCallRules } from "./money-calls.ts";
import { AMOUNT_MINOR, assertHas, PART_MINOR, present, type Rig, type Rule } from "./rig.ts";

const reservationsOf = (adapter: Adapter): Adapter["reservations"] => adapter.reservations;

export interface Reserved {
  attempt: KnownAttempt;
  /** Each gives a call that can be sent many times under one operation id. */
  capture(amountMinor: number, capturedMinor?: number): () => Promise<void>;
  release(capturedMinor: number): () => Promise<void>;
}

export async function reserve(rig: Rig): Promise<Reserved> {
  const reservations = present(rig.adapter.reservations, "reservations");
  const { attempt } = await rig.open({ reserve: true });
  rig.simulator.pay(attempt.id);
  const snapshot = await rig.snapshotOf(attempt);
  assertHas(snapshot, { attemptId: attempt.id, payments: [], payable: false });
  const { currency } = attempt;
  assertHas(snapshot.reservation, {
    status: "held",
    amountMinor: AMOUNT_MINOR,
    remainingMinor: AMOUNT_MINOR,
    currency,
  });
  const held = { attempt, reservationReference: present(snapshot.reservation, "reservation").reference };
  return {
    attempt,
    capture(amountMinor, capturedMinor = 0) {
      const request = { ...held, operationId: rig.newId(), capturedMinor, amountMinor, currency };
      return () => reservations.capture(request, rig.io);
    },
    release(capturedMinor) {
      const request = { ...held, operationId: rig.newId(), capturedMinor };
      return () => reservations.release(request, rig.io);
    },
  };
}

export const reservationRules: Rule[] = [
  ...moneyCallRules("capture", reservationsOf, async (rig) => ({
    send: (await reserve(rig)).capture(PART_MINOR),
    timesDone: () => rig.simulator.books().length,
  })),
  ...moneyCallRules("release", reservationsOf, async (rig) => {
    const { attempt, release } = await reserve(rig);
    return {
      send: release(0),
      timesDone: async () => Number((await rig.snapshotOf(attempt)).reservation?.status === "ended"),
    };
  }),
  {
    name: "what is left after a short capture is a release, never a refund",
    applies: reservationsOf,
    async run(rig) {
      const { attempt, capture, release } = await reserve(rig);
      await capture(PART_MINOR)();
      await release(PART_MINOR)();
      const payment = await rig.payment(attempt);
      assert.equal(payment.amountMinor, PART_MINOR);
      assert.deepEqual(payment.refunds ?? [], []);
      assertHas((await rig.snapshotOf(attempt)).reservation, {
        status: "ended",
        amountMinor: AMOUNT_MINOR,
        remainingMinor: 0,
      });
    },
  },
  {
    name: "each of several captures is a payment",
    applies: (adapter) => adapter.reservations?.severalCaptures,
    async run(rig) {
      const { attempt, capture } = await reserve(rig);
      await capture(PART_MINOR)();
      await capture(PART_MINOR, PART_MINOR)();
      const { payments, reservation } = await rig.snapshotOf(attempt);
      assert.equal(new Set(payments.map(({ reference }) => reference)).size, 2);
      assert.equal(
        sumOf(payments, ({ amountMinor }) => amountMinor),
        2 * PART_MINOR,
      );
      assertHas(reservation, { status: "held", remainingMinor: AMOUNT_MINOR - 2 * PART_MINOR });
    },
  },
  {
    name: "a capture of too much, or after a release, is rejected",
    applies: reservationsOf,
    async run(rig) {
      const { capture, release } = await reserve(rig);
      await rig.fails(capture(2 * AMOUNT_MINOR)(), "rejected");
      await release(0)();
      await rig.fails(capture(PART_MINOR)(), "rejected");
      assert.deepEqual(rig.simulator.books(), []);
    },
  },
  {
    name: "a reservation lapses at its deadline, and can't be captured then",
    applies: reservationsOf,
    async run(rig) {
      const { attempt, capture } = await reserve(rig);
      const expiresAt = present((await rig.snapshotOf(attempt)).reservation?.expiresAt, "deadline");
      rig.clock.advance(expiresAt - rig.clock.now() + 1000);
      assertHas((await rig.snapshotOf(attempt)).reservation, { status: "lapsed", remainingMinor: 0 });
      await rig.fails(capture(PART_MINOR)(), "rejected");
    },
  },
];
