import assert from "node:assert/strict";
import type { Adapter, KnownAttempt, StoredCard } from "../../providers/contract/adapter.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import { moneyCallRules } from "./money-calls.ts";
import { AMOUNT_MINOR, assertHas, BUYER, PART_MINOR, present, type Rig, type Rule } from "./rig.ts";

const cardsOf = (adapter: Adapter): Adapter["cards"] => adapter.cards;

export async function saveCard(rig: Rig, amountMinor = AMOUNT_MINOR): Promise<StoredCard> {
  const providerId = (await rig.adapter.cards?.createCustomer?.({ ...BUYER, key: rig.newId() }, rig.io)) ?? null;
  const { attempt } = await rig.open({ saveCard: true, amountMinor, customer: { ...BUYER, providerId } });
  rig.simulator.pay(attempt.id);
  const snapshot = await rig.snapshotOf(attempt);
  assertHas(snapshot, { state: "succeeded", attemptId: attempt.id });
  assert.equal(snapshot.payments.length, amountMinor === 0 ? 0 : 1);
  const { token, details = {} } = present(snapshot.card, "saved card");
  return { token, details, providerCustomerId: providerId };
}

export interface ReadyCharge {
  attempt: KnownAttempt;
  send(): Promise<Snapshot | null>;
  timesDone(): number;
}

export async function prepareCharge(rig: Rig, card: StoredCard): Promise<ReadyCharge> {
  const { attempt, send } = await rig.prepareCharge(card);
  const timesDone = (): number => rig.simulator.books().filter(({ attemptId }) => attemptId === attempt.id).length;
  assert.equal(timesDone(), 0, "preparing a charge moved money");
  return { attempt, send, timesDone };
}

async function assertCharges(rig: Rig, card: StoredCard): Promise<void> {
  const { attempt, send } = await prepareCharge(rig, card);
  const snapshot = (await send()) ?? (await rig.snapshotOf(attempt));
  assertHas(snapshot, { state: "succeeded", attemptId: attempt.id });
  const { reference } = await rig.payment(attempt);
  assertHas(snapshot.payments[0], { reference, amountMinor: PART_MINOR, currency: attempt.currency });
}

export const cardRules: Rule[] = [
  ...moneyCallRules("charge", cardsOf, async (rig) => prepareCharge(rig, await saveCard(rig))),
  {
    name: "a card saved while paying can be charged",
    applies: cardsOf,
    run: async (rig) => assertCharges(rig, await saveCard(rig)),
  },
  {
    name: "a card saved without paying can be charged",
    applies: (adapter) => adapter.cards?.savesWithoutPayment,
    run: async (rig) => assertCharges(rig, await saveCard(rig, 0)),
  },
  {
    name: "one key makes one customer",
    applies: (adapter) => adapter.cards?.createCustomer,
    async run(rig) {
      const customer = { ...BUYER, key: rig.newId() };
      const create = (): Promise<string> | undefined => rig.adapter.cards?.createCustomer?.(customer, rig.io);
      assert.equal(await create(), await create());
    },
  },
  ...(["declined", "declined_for_good", "needs_buyer"] as const).map(
    (outcome): Rule => ({
      name: `a charge that ends "${outcome}" is a failed snapshot, not an error`,
      applies: cardsOf,
      async run(rig) {
        const { attempt, send, timesDone } = await prepareCharge(rig, await saveCard(rig));
        rig.simulator.cardOutcome = outcome;
        const snapshot = (await send()) ?? (await rig.snapshotOf(attempt));
        assertHas(snapshot, { state: "failed", payments: [] });
        const decline = present(snapshot.declines?.at(-1), "decline");
        assert.ok(decline.message);
        if (outcome === "declined") assert.notEqual(decline.retry, "never");
        assert.equal(timesDone(), 0);
      },
    }),
  ),
  {
    name: "a charge that the provider finds malformed is rejected, and is no decline",
    applies: cardsOf,
    async run(rig) {
      const { send, timesDone } = await prepareCharge(rig, await saveCard(rig));
      rig.simulator.faults.api = ({ kind }) => (kind === "money" ? "malformed" : undefined);
      await rig.fails(send(), "rejected");
      assert.equal(timesDone(), 0);
    },
  },
  {
    name: "a removed card is declined or unusable, and removing twice is quiet",
    applies: (adapter) => adapter.cards?.remove,
    async run(rig) {
      const card = await saveCard(rig);
      await rig.adapter.cards?.remove?.(card, rig.io);
      await rig.adapter.cards?.remove?.(card, rig.io);
      await prepareCharge(rig, card)
        .then(async ({ attempt, send }) =>
          assertHas((await send()) ?? (await rig.snapshotOf(attempt)), { state: "failed" }),
        )
        .catch((error: unknown) => rig.fails(Promise.reject(error), "unusable_card"));
      assert.equal(rig.simulator.books().length, 1);
    },
  },
];
