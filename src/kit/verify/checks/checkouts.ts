import assert from "node:assert/strict";
import { describeAmount } from "../../../platform/money/amounts.ts";
import { MINUTE } from "../../../platform/time.ts";
import type { KnownAttempt, Window } from "../../../providers/contract/adapter.ts";
import { allPages, assertHas } from "../../conformance/rig.ts";
import { AMOUNT_MINOR, assertUnpaid, type Opened, PART_MINOR, present } from "../../conformance/stand-in.ts";
import { type Check, LAG_MS, NotTried, needs, type Trial } from "../trial.ts";

const LINES = [
  { name: "Tea", quantity: 2, unitAmountMinor: PART_MINOR },
  { name: "Post & packing", quantity: 1, unitAmountMinor: AMOUNT_MINOR - 2 * PART_MINOR },
];

async function openUnpaid(trial: Trial, kind: "hosted" | "widget"): Promise<Opened> {
  const opened = await trial.create({ kind, lines: LINES });
  assert.equal(opened.checkout.action.kind === "widget", kind === "widget", `it gave no ${kind} checkout`);
  const snapshot = await trial.lookUp(opened.attempt);
  assertUnpaid(snapshot);
  if (snapshot) assertHas(snapshot, { state: "open", payable: true });
  assert.deepEqual(snapshot?.oddities ?? [], [], "the adapter could not interpret the answer");
  return opened;
}

/** Wide enough for a provider whose clock is a little off ours. */
function windowFrom(trial: Trial, { createdAt }: KnownAttempt): Window {
  return { from: createdAt - 5 * MINUTE, to: trial.io.now() + MINUTE };
}

export const checkoutChecks: Check[] = [
  {
    name: "checkout",
    async run(trial) {
      trial.left.unpaid = await openUnpaid(trial, "hosted");
      const { action, checkoutId } = trial.left.unpaid.checkout;
      return action.kind === "form" && checkoutId === null
        ? "A form is made, and reads as unpaid. The provider first sees one at the payment."
        : "A hosted checkout with lines opens, and reads as unpaid.";
    },
  },
  {
    name: "widget",
    applies: (adapter) => adapter.checkouts.widget,
    async run(trial) {
      await openUnpaid(trial, "widget");
      return "An embedded checkout opens, and reads as unpaid.";
    },
  },
  {
    name: "closing",
    applies: (adapter) => adapter.checkouts.close,
    async run(trial) {
      const { attempt } = needs(trial.left.unpaid, "checkout");
      await trial.adapter.checkouts.close?.(attempt, trial.io);
      await trial.adapter.checkouts.close?.(attempt, trial.io);
      await trial.seen(attempt, "the checkout as closed", ({ state, payable }) => state === "closed" && !payable);
      return "A closed checkout reads as closed, and closing twice is quiet.";
    },
  },
  {
    name: "payment",
    async run(trial) {
      const { attempt, snapshot } = await trial.buy("a payment");
      const money = { amountMinor: AMOUNT_MINOR, currency: trial.currency };
      if (trial.adapter.reservations?.when === "always") {
        const reservationReference = present(snapshot.reservation, "reservation").reference;
        const request = { ...money, operationId: trial.newId(), attempt, reservationReference, capturedMinor: 0 };
        await trial.adapter.reservations.capture(request, trial.io);
        await trial.seen(attempt, "the capture", ({ payments }) => payments.length > 0);
      }
      const payment = await trial.payment(attempt);
      assertHas(payment, money);
      trial.left.paid = { attempt, payment };
      const how = trial.terms.byToken ? "by a test token, not on the hosted page" : "on the hosted page";
      return `${describeAmount(AMOUNT_MINOR, trial.currency)} was paid ${how}, and carries our id.`;
    },
  },
  {
    name: "look-up",
    async run(trial) {
      const { attempt, payment } = needs(trial.left.paid, "payment");
      const { reference, amountMinor } = payment;
      assertHas(await trial.payment(attempt, false), { reference, amountMinor });
      const id = trial.newId();
      const checkoutId = attempt.checkoutId?.replace(attempt.id, id).replace(/.{4}$/, "9999") ?? null;
      // In a test account that merchants share, the made-up id may be someone else's.
      const other = await trial.lookUp({ ...attempt, id, checkoutId, details: {} });
      assert.notEqual(other?.attemptId, id, "a checkout that was never made is reported");
      return "The payment keeps its reference, and a checkout that was never made is no error.";
    },
  },
  {
    name: "fee",
    applies: (adapter) => adapter.reportsFees,
    async run(trial) {
      const { fee } = await trial.payment(needs(trial.left.paid, "payment").attempt);
      if (!fee) throw new NotTried("The provider has given no fee yet.");
      const sum = describeAmount(fee.amountMinor, fee.currency);
      const isLikely = fee.amountMinor >= 0 && (fee.currency !== trial.currency || fee.amountMinor < AMOUNT_MINOR / 2);
      assert.ok(isLikely, `the fee reads as ${sum}`);
      return `The fee reads as ${sum}. Compare it with the dashboard.`;
    },
  },
  {
    name: "checkout list",
    applies: (adapter) => adapter.listSnapshots,
    async run(trial) {
      // The list need hold only hosted checkouts, and a test token pays none.
      const { byToken } = trial.terms;
      const { attempt } = byToken ? needs(trial.left.unpaid, "checkout") : needs(trial.left.paid, "payment");
      const expected = byToken ? [] : [AMOUNT_MINOR];
      const listed = await trial.until(LAG_MS, async () =>
        (await allPages(trial.adapter.listSnapshots?.(windowFrom(trial, attempt), trial.io))).find(
          ({ attemptId, payments }) => attemptId === attempt.id && payments.length >= expected.length,
        ),
      );
      const what = byToken ? "the unpaid checkout" : "the payment";
      assert.ok(listed, `${what} is not listed`);
      assert.deepEqual(
        listed.payments.map(({ amountMinor }) => amountMinor),
        expected,
        "the list gives another sum",
      );
      return `The list for catching up holds ${what}.`;
    },
  },
  {
    name: "activity list",
    applies: (adapter) => adapter.listActivity,
    async run(trial) {
      const { attempt, payment } = needs(trial.left.paid, "payment");
      const late = trial.adapter.testMode?.listsLate;
      const listed = await trial.until(late ? 0 : LAG_MS, async () =>
        (await allPages(trial.adapter.listActivity?.(windowFrom(trial, attempt), trial.io))).find(
          ({ claim }) => claim.kind === "payment" && claim.reference === payment.reference,
        ),
      );
      if (!listed && late) throw new NotTried(`The list can be read, but lacks the payment. ${late}`);
      assert.ok(listed, "the payment is not listed");
      assert.equal(listed.amountMinor ?? AMOUNT_MINOR, AMOUNT_MINOR, "the list gives another sum");
      return "The list for reconciliation holds the payment.";
    },
  },
  {
    name: "decline",
    async run(trial) {
      if (!trial.adapter.testMode?.instructions.declined) {
        throw new NotTried("The adapter knows no way to have a decline reported in test mode.");
      }
      const opened = await trial.create({ kind: trial.kind });
      const waitMs = await trial.play(opened, "declined", "a payment that is declined");
      const snapshot = await trial.seen(
        opened.attempt,
        "the decline",
        ({ state }) => state === "failed" || state === "succeeded",
        waitMs,
      );
      assertUnpaid(snapshot);
      const { message } = present(snapshot.declines?.at(-1), "reason for the decline");
      return `A decline is no payment. Its reason reads: ${message}`;
    },
  },
];
