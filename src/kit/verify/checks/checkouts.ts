import assert from "node:assert/strict";
import { describeAmount } from "../../../platform/money/amounts.ts";
import { MINUTE } from "../../../platform/time.ts";
import type { KnownAttempt, Window } from "../../../providers/contract/adapter.ts";
import { allPages, assertHas } from "../../conformance/rig.ts";
import { AMOUNT_MINOR, assertUnpaid, LINES, type Opened, present } from "../../conformance/stand-in.ts";
import { type Check, LAG_MS, NotTried, needs, type VerifySession } from "../session.ts";

async function openUnpaid(session: VerifySession, kind: "hosted" | "widget"): Promise<Opened> {
  const opened = await session.create({ kind, lines: LINES });
  assert.equal(opened.checkout.action.kind === "widget", kind === "widget", `it gave no ${kind} checkout`);
  const snapshot = await session.lookUp(opened.attempt);
  assertUnpaid(snapshot);
  if (snapshot) assertHas(snapshot, { state: "open", payable: true });
  assert.deepEqual(snapshot?.oddities ?? [], [], "the adapter could not interpret the answer");
  return opened;
}

/** Wide enough for a provider whose clock is a little off ours. */
function windowFrom(session: VerifySession, { createdAt }: KnownAttempt): Window {
  return { from: createdAt - 5 * MINUTE, to: session.io.now() + MINUTE };
}

export const checkoutChecks: Check[] = [
  {
    name: "checkout",
    async run(session) {
      session.left.unpaid = await openUnpaid(session, "hosted");
      const { action, checkoutId } = session.left.unpaid.checkout;
      return action.kind === "form" && checkoutId === null
        ? "A form is made, and reads as unpaid. The provider first sees one at the payment."
        : "A hosted checkout with lines opens, and reads as unpaid.";
    },
  },
  {
    name: "widget",
    applies: (adapter) => adapter.checkouts.widget,
    async run(session) {
      await openUnpaid(session, "widget");
      return "An embedded checkout opens, and reads as unpaid.";
    },
  },
  {
    name: "closing",
    applies: (adapter) => adapter.checkouts.close,
    async run(session) {
      const { attempt } = needs(session.left.unpaid, "checkout");
      await session.adapter.checkouts.close?.(attempt, session.io);
      await session.adapter.checkouts.close?.(attempt, session.io);
      await session.lookUpUntil(
        attempt,
        "the checkout as closed",
        ({ state, payable }) => state === "closed" && !payable,
      );
      return "A closed checkout reads as closed, and closing twice is quiet.";
    },
  },
  {
    name: "payment",
    async run(session) {
      const { attempt, snapshot } = await session.buy("a payment");
      const money = { amountMinor: AMOUNT_MINOR, currency: session.currency };
      if (session.adapter.reservations?.when === "always") {
        const reservationReference = present(snapshot.reservation, "reservation").reference;
        const request = { ...money, operationId: session.newId(), attempt, reservationReference, capturedMinor: 0 };
        await session.adapter.reservations.capture(request, session.io);
        await session.lookUpUntil(attempt, "the capture", ({ payments }) => payments.length > 0);
      }
      const payment = await session.payment(attempt);
      assertHas(payment, money);
      session.left.paid = { attempt, payment };
      const how = session.terms.byToken ? "by a test token, not on the hosted page" : "on the hosted page";
      return `${describeAmount(AMOUNT_MINOR, session.currency)} was paid ${how}, and carries our id.`;
    },
  },
  {
    name: "look-up",
    async run(session) {
      const { attempt, payment } = needs(session.left.paid, "payment");
      const { reference, amountMinor } = payment;
      assertHas(await session.payment(attempt, false), { reference, amountMinor });
      const id = session.newId();
      const checkoutId = attempt.checkoutId?.replace(attempt.id, id).replace(/.{4}$/, "9999") ?? null;
      // In a test account that merchants share, the made-up id may be someone else's.
      const other = await session.lookUp({ ...attempt, id, checkoutId, details: {} });
      assert.notEqual(other?.attemptId, id, "a checkout that was never made is reported");
      return "The payment keeps its reference, and a checkout that was never made is no error.";
    },
  },
  {
    name: "fee",
    applies: (adapter) => adapter.reportsFees,
    async run(session) {
      const { fee } = await session.payment(needs(session.left.paid, "payment").attempt);
      if (!fee) throw new NotTried("The provider has given no fee yet.");
      const sum = describeAmount(fee.amountMinor, fee.currency);
      const isLikely =
        fee.amountMinor >= 0 && (fee.currency !== session.currency || fee.amountMinor < AMOUNT_MINOR / 2);
      assert.ok(isLikely, `the fee reads as ${sum}`);
      return `The fee reads as ${sum}. Compare it with the dashboard.`;
    },
  },
  {
    name: "checkout list",
    applies: (adapter) => adapter.listSnapshots,
    async run(session) {
      // The list need hold only hosted checkouts, and a test token pays none.
      const { byToken } = session.terms;
      const { attempt } = byToken ? needs(session.left.unpaid, "checkout") : needs(session.left.paid, "payment");
      const expected = byToken ? [] : [AMOUNT_MINOR];
      const listed = await session.until(LAG_MS, async () =>
        (await allPages(session.adapter.listSnapshots?.(windowFrom(session, attempt), session.io))).find(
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
    async run(session) {
      const { attempt, payment } = needs(session.left.paid, "payment");
      const late = session.adapter.testMode?.listsLate;
      const listed = await session.until(late ? 0 : LAG_MS, async () =>
        (await allPages(session.adapter.listActivity?.(windowFrom(session, attempt), session.io))).find(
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
    async run(session) {
      if (!session.adapter.testMode?.instructions.declined) {
        throw new NotTried("The adapter knows no way to have a decline reported in test mode.");
      }
      const opened = await session.create({ kind: session.kind });
      const waitMs = await session.play(opened, "declined", "a payment that is declined");
      const snapshot = await session.lookUpUntil(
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
