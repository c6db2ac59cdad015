import { beforeEach, describe, expect, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { reserve } from "../../../kit/conformance/reservations.ts";
import { AMOUNT_MINOR, allPages, PART_MINOR, present, Rig } from "../../../kit/conformance/rig.ts";
import { DAY, HOUR, MINUTE } from "../../../platform/time.ts";
import type { Subject } from "../../contract/messages.ts";
import { stripe } from "./index.ts";
import { type StripeSimulator, stripeSimulator } from "./simulator/index.ts";

let rig: Rig;
let simulator: StripeSimulator;

beforeEach(() => {
  rig = new Rig({ adapter: stripe, simulator: stripeSimulator });
  simulator = rig.simulator as StripeSimulator;
});

async function callsMadeBy(action: () => Promise<unknown>) {
  const before = simulator.calls.length;
  await action();
  return simulator.calls.length - before;
}

function lookUpUnknown(subject: Subject, thorough = false) {
  return rig.adapter.lookUp({ ...subject, attempt: null, thorough, deliveries: async () => [] }, rig.io);
}

async function sentFor(changes: Parameters<Rig["open"]>[0]) {
  let body = "";
  rig.intercept = (request) => {
    body = request.body ?? "";
    return undefined;
  };
  const { attempt } = await rig.open(changes);
  return { attempt, sent: Object.fromEntries(new URLSearchParams(body)) };
}

describe("checkouts", () => {
  test("session and intent both carry the attempt id, and the currency is fixed", async () => {
    const { attempt, sent } = await sentFor({});
    expect(sent).toMatchObject({
      client_reference_id: attempt.id,
      "metadata[attempt_id]": attempt.id,
      "payment_intent_data[metadata][attempt_id]": attempt.id,
      "adaptive_pricing[enabled]": "false",
    });
    expect(Object.keys(sent).join()).not.toContain("payment_method_types");
  });

  test.each([MINUTE, 30 * DAY])("a window of %i ms is fitted to what Stripe allows", async (lifeMs) => {
    const { payment } = await rig.paid({ expiresAt: rig.clock.now() + lifeMs });
    expect(payment.amountMinor).toBe(AMOUNT_MINOR);
  });

  test.each([
    ["JPY", 500],
    ["KWD", 12340],
    ["ISK", 700],
    ["MGA", 500_000],
  ])("%s %i is what the buyer pays", async (currency, amountMinor) => {
    const { payment } = await rig.paid({ currency, amountMinor });
    expect([payment, ...simulator.books()]).toMatchObject(Array(2).fill({ currency, amountMinor }));
  });

  test("a sum that Stripe can't express is rejected before any call", async () => {
    await rig.fails(rig.open({ currency: "KWD", amountMinor: 12345 }), "rejected");
    expect(simulator.calls).toEqual([]);
  });

  test("lines that Stripe can't show, such as a discount, become one line", async () => {
    const lines = [
      { name: "Tea", quantity: 1, unitAmountMinor: AMOUNT_MINOR + 100 },
      { name: "Voucher", quantity: 1, unitAmountMinor: -100 },
    ];
    expect((await rig.paid({ lines })).payment.amountMinor).toBe(AMOUNT_MINOR);
  });

  test("a widget gets a client secret, which no snapshot repeats", async () => {
    const { attempt, checkout } = await rig.open({ kind: "widget" });
    expect(checkout.action).toMatchObject({ token: expect.stringContaining(`${attempt.checkoutId}_secret_`) });
    await rig.adapter.checkouts.close?.(attempt, rig.io);
    const snapshot = await rig.snapshotOf(attempt);
    expect(snapshot).toMatchObject({ state: "closed", payable: false });
    expect(JSON.stringify(snapshot)).not.toContain("_secret_");
  });

  test("a widget saves a card without a customer of ours", async () => {
    const { attempt } = await rig.open({ kind: "widget", saveCard: true });
    simulator.pay(attempt.id);
    const { token, details = {} } = present((await rig.snapshotOf(attempt)).card, "card");
    const { send } = await prepareCharge(rig, { token, details, providerCustomerId: null });
    expect(await send()).toMatchObject({ state: "succeeded" });
  });

  test("closing a widget never voids the hold that it just made", async () => {
    const { attempt } = await rig.open({ kind: "widget", reserve: true });
    simulator.pay(attempt.id);
    await rig.adapter.checkouts.close?.(attempt, rig.io);
    expect((await rig.snapshotOf(attempt)).reservation?.status).toBe("held");
  });
});

describe("look-ups", () => {
  test.each(["hosted", "widget"] as const)("a paid %s checkout takes one call", async (kind) => {
    const { attempt } = await rig.open({ kind });
    rig.clock.advance(10 * MINUTE);
    const { payment } = await rig.pay(attempt);
    expect(payment).toMatchObject({ fee: { currency: "USD" }, method: { type: "card" }, paidAt: rig.clock.now() });
    expect(await callsMadeBy(() => rig.lookUp(attempt))).toBe(1);
    expect(await callsMadeBy(() => rig.lookUp(attempt, { paymentReference: payment.reference }))).toBe(1);
    expect(await callsMadeBy(() => lookUpUnknown({ paymentReference: payment.reference }))).toBe(1);
  });

  test.each([
    ["a thorough query", 0, true],
    ["the time between the tries", MINUTE, false],
  ])("declines before a success are found through %s", async (_sign, pauseMs, thorough) => {
    const { attempt } = await rig.open();
    simulator.pay(attempt.id, { outcome: "declined" });
    simulator.pay(attempt.id, { outcome: "declined" });
    const { declines } = await rig.snapshotOf(attempt);
    expect(declines).toHaveLength(2);
    rig.clock.advance(pauseMs);
    simulator.pay(attempt.id);
    expect(await rig.snapshotOf(attempt, thorough)).toMatchObject({ state: "succeeded", declines });
  });

  test("a bank debit that fails leaves a checkout that can't be paid again", async () => {
    const { attempt } = await rig.open();
    simulator.pay(attempt.id, { outcome: "slow" });
    simulator.clear(attempt.id, "failed");
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      state: "failed",
      payable: false,
      declines: [{ method: { type: "bank" } }],
    });
  });

  test("a late fee is null until it comes", async () => {
    simulator.faults.feeDelayMs = HOUR;
    const { attempt, payment } = await rig.paid();
    expect(payment.fee).toBeNull();
    rig.clock.advance(HOUR);
    expect((await rig.payment(attempt, false)).fee?.amountMinor).toBe(simulator.books()[0]?.feeMinor);
  });

  test("an ordinary look-up follows a refund that fails after succeeding", async () => {
    const { attempt, payment } = await rig.paid();
    const reference = present(simulator.refund(payment.reference, PART_MINOR), "refund");
    expect((await rig.payment(attempt, false)).refunds).toMatchObject([{ reference, status: "succeeded" }]);
    simulator.settleRefund(reference, "failed");
    expect((await rig.payment(attempt, false)).refunds).toMatchObject([{ reference, status: "failed" }]);
  });

  test("a second intent with the same attempt id is a second payment", async () => {
    const { attempt, payment } = await rig.paid();
    const paymentReference = simulator.payElsewhere({
      amountMinor: PART_MINOR,
      currency: "USD",
      attemptId: attempt.id,
    });
    const snapshot = await rig.lookUp(attempt, { paymentReference });
    expect(snapshot?.payments.map(({ reference }) => reference)).toEqual([payment.reference, paymentReference]);
  });

  test("someone else's payment is never given our attempt id", async () => {
    const { attempt } = await rig.open();
    const paymentReference = simulator.payElsewhere({ amountMinor: AMOUNT_MINOR, currency: "USD" });
    expect(await rig.lookUp(attempt, { paymentReference })).toMatchObject({ attemptId: null, checkoutId: null });
  });

  test("an attempt id alone finds its payment once search has caught up", async () => {
    const { attempt, payment } = await rig.paid();
    expect(await lookUpUnknown({ attemptId: attempt.id })).toBeNull();
    rig.clock.advance(simulator.quirks.searchLagMs);
    expect((await lookUpUnknown({ attemptId: attempt.id }))?.payments).toEqual([payment]);
  });

  test("thin events lead to the same attempt as their twins", async () => {
    simulator.quirks.twinEvents = "thin";
    const { attempt, payment } = await rig.paid();
    simulator.refund(payment.reference, PART_MINOR);
    const messages = await Promise.all(rig.deliveries(attempt.id).map((delivery) => rig.message(delivery)));
    const thin = messages.filter(({ type }) => type.startsWith("v1."));
    expect(thin.map(({ claim }) => claim?.kind)).toEqual(expect.arrayContaining(["payment", "refund"]));
    for (const { subject } of thin) {
      expect(await lookUpUnknown(present(subject, "subject"))).toMatchObject({ attemptId: attempt.id });
    }
  });

  test("a window shows an old checkout that cleared in it, and an old refund that failed in it", async () => {
    const { attempt } = await rig.open();
    simulator.pay(attempt.id, { outcome: "slow" });
    const refund = present(simulator.refund((await rig.paid()).payment.reference, PART_MINOR), "refund");
    rig.clock.advance(5 * DAY);
    simulator.clear(attempt.id, "succeeded");
    simulator.settleRefund(refund, "failed");
    const window = { from: rig.clock.now() - HOUR, to: rig.clock.now() + HOUR };
    expect(await allPages(rig.adapter.listActivity?.(window, rig.io))).toMatchObject([
      { claim: { kind: "refund", reference: refund, status: "failed" }, amountMinor: PART_MINOR },
      { claim: { kind: "payment" }, subject: { attemptId: attempt.id }, amountMinor: AMOUNT_MINOR },
    ]);
  });
});

describe("calls that move money", () => {
  test("a charge sent again after its key expired is neither a second charge nor a refusal", async () => {
    const { attempt, send, timesDone } = await prepareCharge(rig, await saveCard(rig));
    await send();
    rig.clock.advance(2 * DAY);
    expect(await send()).toBeNull();
    expect(timesDone()).toBe(1);
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "succeeded", checkoutId: attempt.checkoutId });
  });

  test("a charge that meets its own first send is not a refusal", async () => {
    const { send, timesDone } = await prepareCharge(rig, await saveCard(rig));
    let finish = () => {};
    simulator.faults.api = () => {
      simulator.faults.api = () => undefined;
      return new Promise((resolve) => {
        finish = () => resolve(undefined);
      });
    };
    const first = send();
    await expect(send()).rejects.toMatchObject({ kind: "unavailable", status: 409 });
    finish();
    expect(await first).toMatchObject({ state: "succeeded" });
    expect(timesDone()).toBe(1);
  });

  test.each([
    ["declined", "later"],
    ["declined_for_good", "never"],
    ["needs_buyer", "with_buyer"],
  ] as const)("a charge that ends %s may be retried %s", async (outcome, retry) => {
    const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
    simulator.cardOutcome = outcome;
    const answered = await send();
    expect(answered).toMatchObject({ payable: false, declines: [{ retry }] });
    expect((await rig.snapshotOf(attempt)).declines).toMatchObject([
      { retry, reference: answered?.declines?.[0]?.reference },
    ]);
  });

  test("a capture or a release sent again after its key expired is done, not refused", async () => {
    const held = await reserve(rig);
    const sends = [held.capture(PART_MINOR), (await reserve(rig)).release(0)];
    for (const send of sends) await send();
    rig.clock.advance(2 * DAY);
    for (const send of sends) await send();
    expect(await rig.payment(held.attempt)).toMatchObject({ amountMinor: PART_MINOR, operationId: expect.any(String) });
  });
});
