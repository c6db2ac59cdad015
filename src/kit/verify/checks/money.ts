import assert from "node:assert/strict";
import { sumOf } from "../../../platform/money/amounts.ts";
import { SECOND } from "../../../platform/time.ts";
import type { Resendable, StoredCard } from "../../../providers/contract/adapter.ts";
import type { Snapshot } from "../../../providers/contract/snapshot.ts";
import { assertHas } from "../../conformance/rig.ts";
import { AMOUNT_MINOR, BUYER, PART_MINOR, present } from "../../conformance/stand-in.ts";
import { type Check, LAG_MS, NotTried, needs, type VerifySession } from "../session.ts";

/** Lets a second refund, charge or capture show, should a repeated key have made one. */
const SHOW_MS = 2 * SECOND;

/** The engine sends a call again only where the adapter says that the key protects it. */
const resends = (calls: Resendable | undefined): boolean => (calls?.keyLifetimeMs ?? 0) > 0;
const takenMinor = ({ payments }: Snapshot): number => sumOf(payments, ({ amountMinor }) => amountMinor);

const refundChecks: Check[] = [
  {
    name: "refund",
    applies: (adapter) => adapter.refunds,
    async run(session) {
      const paid = needs(session.left.paid, "payment");
      const refunds = present(session.adapter.refunds, "refunds");
      const request = session.refundRequest(paid, PART_MINOR);
      const answer = await refunds.send(request, session.io);
      const { payments } = await session.lookUpUntil(
        paid.attempt,
        "the refund",
        (snapshot) => snapshot.payments[0]?.refunds?.length,
      );
      assertHas(payments[0], { amountMinor: AMOUNT_MINOR });
      const [refund, ...more] = payments[0]?.refunds ?? [];
      assert.equal(more.length, 0, "one refund reads as several");
      assertHas(refund, {
        amountMinor: PART_MINOR,
        ...(answer && { reference: answer.reference }),
        ...(refunds.carriesOurId && { operationId: request.operationId }),
      });
      assert.notEqual(refund?.status, "failed", `the refund failed: ${refund?.failureReason}`);
      session.left.refund = request;
      return `A partial refund reads back with its sum, as ${refund?.status}.`;
    },
  },
  {
    name: "repeated refund",
    applies: (adapter) => resends(adapter.refunds),
    async run(session) {
      await session.adapter.refunds?.send(needs(session.left.refund, "refund"), session.io);
      await session.around.pause(SHOW_MS);
      const { refunds } = await session.payment(needs(session.left.paid, "payment").attempt);
      assert.equal(refunds?.length, 1, "the same key made a second refund");
      return "The same key again refunds nothing more.";
    },
  },
  {
    name: "excess refund",
    applies: (adapter) => adapter.refunds,
    async run(session) {
      const request = session.refundRequest(needs(session.left.paid, "payment"), 2 * AMOUNT_MINOR);
      await session.fails(present(session.adapter.refunds, "refunds").send(request, session.io), "rejected");
      return "A refund of more than was paid is a plain refusal.";
    },
  },
];

async function saveCard(session: VerifySession, purpose: string, amountMinor: number): Promise<StoredCard> {
  const { adapter, io, terms } = session;
  if (adapter.testMode?.cardsNeedWebhooks && !terms.isPublic) {
    throw new NotTried("This provider hands over a saved card only by webhook, so it needs --public-url.");
  }
  const providerId = (await adapter.cards?.createCustomer?.({ ...BUYER, key: session.newId() }, io)) ?? null;
  const { attempt } = await session.buy(purpose, { saveCard: true, amountMinor, customer: { ...BUYER, providerId } });
  const snapshot = await session.lookUpUntil(attempt, "the saved card", ({ card }) => card);
  assert.equal(takenMinor(snapshot), amountMinor, "saving the card took another sum");
  const { token, details = {} } = present(snapshot.card, "saved card");
  return { token, details, providerCustomerId: providerId };
}

const cardChecks: Check[] = [
  {
    name: "saved card",
    applies: (adapter) => adapter.cards,
    async run(session) {
      session.left.card = await saveCard(session, "a payment that saves the card", AMOUNT_MINOR);
      return "A payment saves its card.";
    },
  },
  {
    name: "card charge",
    applies: (adapter) => adapter.cards,
    async run(session) {
      const charge = await session.prepareCharge(needs(session.left.card, "saved card"));
      const answer = await charge.send();
      Object.assign(charge.attempt.details, answer?.details);
      const hasEnded = (seen: Snapshot | null): boolean => seen?.state === "succeeded" || seen?.state === "failed";
      const look = (): Promise<Snapshot | null> => session.lookUp(charge.attempt, { thorough: true });
      if (answer?.state !== "failed") await session.until(LAG_MS, async () => hasEnded(await look()) || undefined);
      const snapshot = answer?.state === "failed" ? answer : present(await look(), "charge at the provider");
      if (snapshot.state === "processing") throw new NotTried("The charge was accepted, and has not cleared yet.");
      assertHas(snapshot, { state: "succeeded", attemptId: charge.attempt.id });
      assertHas(snapshot.payments[0], { amountMinor: PART_MINOR, currency: session.currency });
      session.left.charge = charge;
      return "The saved card is charged with no buyer present.";
    },
  },
  {
    name: "repeated charge",
    applies: (adapter) => resends(adapter.cards),
    async run(session) {
      const { attempt, send } = needs(session.left.charge, "card charge");
      const { reference } = await session.payment(attempt);
      const answer = await send();
      assert.notEqual(answer?.state, "failed", "the repeat of a charge that succeeded reads as a decline");
      await session.around.pause(SHOW_MS);
      const seen = [...(answer?.payments ?? []), ...(await session.snapshotOf(attempt, true)).payments];
      assert.deepEqual([...new Set(seen.map((each) => each.reference))], [reference], "the same key charged again");
      return "The same key again charges nothing more.";
    },
  },
  {
    name: "card removal",
    applies: (adapter) => adapter.cards?.remove,
    async run(session) {
      const card = needs(session.left.card, "saved card");
      await session.adapter.cards?.remove?.(card, session.io);
      await session.adapter.cards?.remove?.(card, session.io);
      const charge = async (): Promise<Snapshot | null> => {
        const { attempt, send } = await session.prepareCharge(card);
        return (await send()) ?? session.lookUp(attempt);
      };
      const snapshot = await charge().catch((error) =>
        session.fails(Promise.reject(error), "rejected", "unusable_card"),
      );
      assert.ok(!snapshot || !["succeeded", "processing"].includes(snapshot.state), "a removed card was charged");
      return "A removed card can't be charged, and removing twice is quiet.";
    },
  },
  {
    name: "card set-up",
    applies: (adapter) => adapter.cards?.savesWithoutPayment,
    async run(session) {
      await saveCard(session, "saving a card without paying", 0);
      return "A card is saved with nothing paid.";
    },
  },
];

async function capture(session: VerifySession): Promise<() => Promise<void>> {
  const held = needs(session.left.held, "reservation");
  const request = { ...held, operationId: session.newId(), amountMinor: PART_MINOR, currency: session.currency };
  const send = (): Promise<void> => present(session.adapter.reservations, "reservations").capture(request, session.io);
  await send();
  const snapshot = await session.lookUpUntil(
    held.attempt,
    "the capture",
    (snapshot) => takenMinor(snapshot) > held.capturedMinor,
  );
  const expectedMinor = held.capturedMinor + PART_MINOR;
  held.capturedMinor = takenMinor(snapshot);
  assert.equal(held.capturedMinor, expectedMinor, "another sum was captured");
  return send;
}

const reservationChecks: Check[] = [
  {
    name: "reservation",
    applies: (adapter) => adapter.reservations,
    async run(session) {
      const { attempt, snapshot } = await session.buy("a reservation", { reserve: true });
      assert.equal(takenMinor(snapshot), 0, "the money was taken, and not reserved");
      const { reference, ...reservation } = present(snapshot.reservation, "reservation");
      assertHas(reservation, { status: "held", remainingMinor: AMOUNT_MINOR, currency: session.currency });
      session.left.held = { attempt, reservationReference: reference, capturedMinor: 0 };
      return "The sum is held, and nothing is taken.";
    },
  },
  {
    name: "capture",
    applies: (adapter) => adapter.reservations,
    async run(session) {
      session.left.capture = await capture(session);
      return "A part of it is captured.";
    },
  },
  {
    name: "repeated capture",
    applies: (adapter) => resends(adapter.reservations),
    async run(session) {
      await needs(session.left.capture, "capture")();
      await session.around.pause(SHOW_MS);
      const held = needs(session.left.held, "reservation");
      held.capturedMinor = takenMinor(await session.snapshotOf(held.attempt, true));
      assert.equal(held.capturedMinor, PART_MINOR, "the same key captured again");
      return "The same key again captures nothing more.";
    },
  },
  {
    name: "second capture",
    applies: (adapter) => adapter.reservations?.severalCaptures,
    async run(session) {
      needs(session.left.capture, "capture");
      await capture(session);
      return "A second part is captured.";
    },
  },
  {
    name: "release",
    applies: (adapter) => adapter.reservations,
    async run(session) {
      const held = needs(session.left.held, "reservation");
      await session.adapter.reservations?.release({ ...held, operationId: session.newId() }, session.io);
      const snapshot = await session.lookUpUntil(
        held.attempt,
        "the release",
        (snapshot) => snapshot.reservation?.status === "ended",
      );
      assertHas(snapshot.reservation, { remainingMinor: 0 });
      assert.equal(takenMinor(snapshot), held.capturedMinor, "the release changed what was captured");
      const refunds = snapshot.payments.flatMap((payment) => payment.refunds ?? []);
      assert.deepEqual(refunds, [], "the release reads as a refund");
      return "The rest is released, and does not read as a refund.";
    },
  },
];

export const moneyChecks = [...refundChecks, ...cardChecks, ...reservationChecks];
