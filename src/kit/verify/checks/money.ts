import assert from "node:assert/strict";
import { sumOf } from "../../../platform/money/amounts.ts";
import { SECOND } from "../../../platform/time.ts";
import type { Resendable, StoredCard } from "../../../providers/contract/adapter.ts";
import type { Snapshot } from "../../../providers/contract/snapshot.ts";
import { assertHas } from "../../conformance/rig.ts";
import { AMOUNT_MINOR, BUYER, PART_MINOR, present } from "../../conformance/stand-in.ts";
import { type Check, LAG_MS, NotTried, needs, type Trial } from "../trial.ts";

/** Lets a second refund, charge or capture show, should a repeated key have made one. */
const SHOW_MS = 2 * SECOND;

/** The engine sends a call again only where the adapter says that the key protects it. */
const resends = (calls: Resendable | undefined): boolean => (calls?.keyLifetimeMs ?? 0) > 0;
const takenMinor = ({ payments }: Snapshot): number => sumOf(payments, ({ amountMinor }) => amountMinor);

const refundChecks: Check[] = [
  {
    name: "refund",
    applies: (adapter) => adapter.refunds,
    async run(trial) {
      const paid = needs(trial.left.paid, "payment");
      const refunds = present(trial.adapter.refunds, "refunds");
      const request = trial.refundRequest(paid, PART_MINOR);
      const answer = await refunds.send(request, trial.io);
      const { payments } = await trial.seen(paid.attempt, "the refund", (seen) => seen.payments[0]?.refunds?.length);
      assertHas(payments[0], { amountMinor: AMOUNT_MINOR });
      const [refund, ...more] = payments[0]?.refunds ?? [];
      assert.equal(more.length, 0, "one refund reads as several");
      assertHas(refund, {
        amountMinor: PART_MINOR,
        ...(answer && { reference: answer.reference }),
        ...(refunds.carriesOurId && { operationId: request.operationId }),
      });
      assert.notEqual(refund?.status, "failed", `the refund failed: ${refund?.failureReason}`);
      trial.left.refund = request;
      return `A partial refund reads back with its sum, as ${refund?.status}.`;
    },
  },
  {
    name: "repeated refund",
    applies: (adapter) => resends(adapter.refunds),
    async run(trial) {
      await trial.adapter.refunds?.send(needs(trial.left.refund, "refund"), trial.io);
      await trial.around.pause(SHOW_MS);
      const { refunds } = await trial.payment(needs(trial.left.paid, "payment").attempt);
      assert.equal(refunds?.length, 1, "the same key made a second refund");
      return "The same key again refunds nothing more.";
    },
  },
  {
    name: "excess refund",
    applies: (adapter) => adapter.refunds,
    async run(trial) {
      const request = trial.refundRequest(needs(trial.left.paid, "payment"), 2 * AMOUNT_MINOR);
      await trial.fails(present(trial.adapter.refunds, "refunds").send(request, trial.io), "rejected");
      return "A refund of more than was paid is a plain refusal.";
    },
  },
];

async function saveCard(trial: Trial, purpose: string, amountMinor: number): Promise<StoredCard> {
  const { adapter, io, terms } = trial;
  if (adapter.testMode?.cardsNeedWebhooks && !terms.isPublic) {
    throw new NotTried("This provider hands over a saved card only by webhook, so it needs --public-url.");
  }
  const providerId = (await adapter.cards?.createCustomer?.({ ...BUYER, key: trial.newId() }, io)) ?? null;
  const { attempt } = await trial.buy(purpose, { saveCard: true, amountMinor, customer: { ...BUYER, providerId } });
  const snapshot = await trial.seen(attempt, "the saved card", ({ card }) => card);
  assert.equal(takenMinor(snapshot), amountMinor, "saving the card took another sum");
  const { token, details = {} } = present(snapshot.card, "saved card");
  return { token, details, providerCustomerId: providerId };
}

const cardChecks: Check[] = [
  {
    name: "saved card",
    applies: (adapter) => adapter.cards,
    async run(trial) {
      trial.left.card = await saveCard(trial, "a payment that saves the card", AMOUNT_MINOR);
      return "A payment saves its card.";
    },
  },
  {
    name: "card charge",
    applies: (adapter) => adapter.cards,
    async run(trial) {
      const charge = await trial.prepareCharge(needs(trial.left.card, "saved card"));
      const answer = await charge.send();
      Object.assign(charge.attempt.details, answer?.details);
      const hasEnded = (seen: Snapshot | null): boolean => seen?.state === "succeeded" || seen?.state === "failed";
      const look = (): Promise<Snapshot | null> => trial.lookUp(charge.attempt, { thorough: true });
      if (answer?.state !== "failed") await trial.until(LAG_MS, async () => hasEnded(await look()) || undefined);
      const snapshot = answer?.state === "failed" ? answer : present(await look(), "charge at the provider");
      if (snapshot.state === "processing") throw new NotTried("The charge was accepted, and has not cleared yet.");
      assertHas(snapshot, { state: "succeeded", attemptId: charge.attempt.id });
      assertHas(snapshot.payments[0], { amountMinor: PART_MINOR, currency: trial.currency });
      trial.left.charge = charge;
      return "The saved card is charged with no buyer present.";
    },
  },
  {
    name: "repeated charge",
    applies: (adapter) => resends(adapter.cards),
    async run(trial) {
      const { attempt, send } = needs(trial.left.charge, "card charge");
      const { reference } = await trial.payment(attempt);
      const answer = await send();
      assert.notEqual(answer?.state, "failed", "the repeat of a charge that succeeded reads as a decline");
      await trial.around.pause(SHOW_MS);
      const seen = [...(answer?.payments ?? []), ...(await trial.see(attempt, true)).payments];
      assert.deepEqual([...new Set(seen.map((each) => each.reference))], [reference], "the same key charged again");
      return "The same key again charges nothing more.";
    },
  },
  {
    name: "card removal",
    applies: (adapter) => adapter.cards?.remove,
    async run(trial) {
      const card = needs(trial.left.card, "saved card");
      await trial.adapter.cards?.remove?.(card, trial.io);
      await trial.adapter.cards?.remove?.(card, trial.io);
      const charge = async (): Promise<Snapshot | null> => {
        const { attempt, send } = await trial.prepareCharge(card);
        return (await send()) ?? trial.lookUp(attempt);
      };
      const snapshot = await charge().catch((error) => trial.fails(Promise.reject(error), "rejected", "unusable_card"));
      assert.ok(!snapshot || !["succeeded", "processing"].includes(snapshot.state), "a removed card was charged");
      return "A removed card can't be charged, and removing twice is quiet.";
    },
  },
  {
    name: "card set-up",
    applies: (adapter) => adapter.cards?.savesWithoutPayment,
    async run(trial) {
      await saveCard(trial, "saving a card without paying", 0);
      return "A card is saved with nothing paid.";
    },
  },
];

async function capture(trial: Trial): Promise<() => Promise<void>> {
  const held = needs(trial.left.held, "reservation");
  const request = { ...held, operationId: trial.newId(), amountMinor: PART_MINOR, currency: trial.currency };
  const send = (): Promise<void> => present(trial.adapter.reservations, "reservations").capture(request, trial.io);
  await send();
  const snapshot = await trial.seen(held.attempt, "the capture", (seen) => takenMinor(seen) > held.capturedMinor);
  const expectedMinor = held.capturedMinor + PART_MINOR;
  held.capturedMinor = takenMinor(snapshot);
  assert.equal(held.capturedMinor, expectedMinor, "another sum was captured");
  return send;
}

const reservationChecks: Check[] = [
  {
    name: "reservation",
    applies: (adapter) => adapter.reservations,
    async run(trial) {
      const { attempt, snapshot } = await trial.buy("a reservation", { reserve: true });
      assert.equal(takenMinor(snapshot), 0, "the money was taken, and not reserved");
      const { reference, ...reservation } = present(snapshot.reservation, "reservation");
      assertHas(reservation, { status: "held", remainingMinor: AMOUNT_MINOR, currency: trial.currency });
      trial.left.held = { attempt, reservationReference: reference, capturedMinor: 0 };
      return "The sum is held, and nothing is taken.";
    },
  },
  {
    name: "capture",
    applies: (adapter) => adapter.reservations,
    async run(trial) {
      trial.left.capture = await capture(trial);
      return "A part of it is captured.";
    },
  },
  {
    name: "repeated capture",
    applies: (adapter) => resends(adapter.reservations),
    async run(trial) {
      await needs(trial.left.capture, "capture")();
      await trial.around.pause(SHOW_MS);
      const held = needs(trial.left.held, "reservation");
      held.capturedMinor = takenMinor(await trial.see(held.attempt, true));
      assert.equal(held.capturedMinor, PART_MINOR, "the same key captured again");
      return "The same key again captures nothing more.";
    },
  },
  {
    name: "second capture",
    applies: (adapter) => adapter.reservations?.severalCaptures,
    async run(trial) {
      needs(trial.left.capture, "capture");
      await capture(trial);
      return "A second part is captured.";
    },
  },
  {
    name: "release",
    applies: (adapter) => adapter.reservations,
    async run(trial) {
      const held = needs(trial.left.held, "reservation");
      await trial.adapter.reservations?.release({ ...held, operationId: trial.newId() }, trial.io);
      const snapshot = await trial.seen(held.attempt, "the release", (seen) => seen.reservation?.status === "ended");
      assertHas(snapshot.reservation, { remainingMinor: 0 });
      assert.equal(takenMinor(snapshot), held.capturedMinor, "the release changed what was captured");
      const refunds = snapshot.payments.flatMap((payment) => payment.refunds ?? []);
      assert.deepEqual(refunds, [], "the release reads as a refund");
      return "The rest is released, and does not read as a refund.";
    },
  },
];

export const moneyChecks = [...refundChecks, ...cardChecks, ...reservationChecks];
