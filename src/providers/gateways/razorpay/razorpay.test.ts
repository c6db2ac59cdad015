import { describe, expect, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { DAY, HOUR, MINUTE } from "../../../platform/time.ts";
import { razorpay } from "./index.ts";
import { razorpaySimulator } from "./simulator/index.ts";

const rigWith = (quirks = {}) =>
  new Rig({ adapter: razorpay, simulator: (options) => razorpaySimulator({ ...options, quirks }) });
const messages = (rig, attempt) => Promise.all(rig.deliveries(attempt.id).map((each) => rig.message(each)));
const bare = (rig, subject) => rig.adapter.lookUp({ ...subject, attempt: null, thorough: false }, rig.io);
const activity = (rig, from = START) => allPages(rig.adapter.listActivity({ from, to: rig.clock.now() + 1 }, rig.io));
const refundOf = (payment) => ({
  operationId: "op-1",
  paymentReference: payment.reference,
  paymentDetails: {},
  amountMinor: 1000,
  currency: "INR",
  reason: "🫖".repeat(300),
});

async function declined(rig) {
  const { attempt } = await rig.open();
  rig.simulator.pay(attempt.id, { outcome: "declined" });
  return attempt;
}

describe("settings", () => {
  const settings = { keyId: "rzp_live_example", keySecret: "key-secret", webhookSecret: "hook-secret" };

  test("the key id sets the mode", () => {
    expect(razorpay(settings).mode).toBe("live");
    expect(razorpay({ ...settings, keyId: "rzp_test_example" }).mode).toBe("test");
  });

  test.each([
    ["keyId", "key-secret"],
    ["keySecret", "rzp_live_example"],
    ["keySecret", "key-secret\n"],
    ["webhookSecret", undefined],
    ["webhookSecret", ""],
    ["webhookSecret", []],
    ["webhookSecret", "key-secret"],
  ])("a wrong %s (%j) is refused by name, and not repeated", (name, value) => {
    const make = () => razorpay({ ...settings, [name]: value });
    expect(make).toThrow(name);
    expect(make).not.toThrow("key-secret");
  });

  test.each([
    [100, "INR", null],
    [99, "INR", "Razorpay takes no less than 1.00 INR."],
    [99_990, "KWD", null],
    [99_991, "KWD", "Razorpay takes KWD only in steps of 0.010 KWD."],
    [295, "JPY", null],
    [5000, "LYD", "Razorpay does not take LYD."],
  ])("%i %s: %s", (amountMinor, currency, refusal) => {
    expect(razorpay(settings).refuses({ amountMinor, currency })).toBe(refusal);
  });
});

describe("checkouts", () => {
  test("the hosted page is a form with no secret, and the buyer comes back by POST", async () => {
    const rig = rigWith();
    const { attempt, checkout } = await rig.open();
    expect(Object.fromEntries(checkout.action.fields)).toEqual({
      key_id: rig.settings.keyId,
      order_id: attempt.checkoutId,
      amount: "50000",
      currency: "INR",
      name: "shop.example",
      description: "Tea & biscuits, 100% café",
      "prefill[email]": "buyer@example.com",
      callback_url: "https://shop.example/pay/token/return",
      cancel_url: "https://shop.example/pay/token",
    });
    const page = await rig.simulator.handle({
      method: "GET",
      url: `${rig.simulator.url}/simulator/pay/${attempt.checkoutId}`,
    });
    expect(page.body).toContain("500.00 INR");
    expect(rig.simulator.pay(attempt.id).browserReturn).toMatchObject({
      method: "POST",
      url: "https://shop.example/pay/token/return",
    });
  });

  test("the widget gets the order id and the public key", async () => {
    const rig = rigWith();
    const { checkout } = await rig.open({ kind: "widget" });
    expect(checkout.action).toMatchObject({ token: checkout.checkoutId, options: { key: rig.settings.keyId } });
    rig.assertNoSecret(JSON.stringify(checkout));
  });

  test("a hold is refused, and never taken as a payment", async () => {
    const rig = rigWith();
    await rig.fails(rig.open({ reserve: true }), "rejected");
    expect(rig.simulator.calls).toEqual([]);
  });

  test.each([true, false])(
    "after a lost reply, the order that was paid is found (unique receipts: %s)",
    async (uniqueReceipts) => {
      const rig = rigWith({ uniqueReceipts });
      const attemptId = rig.newId();
      rig.simulator.faults.api = () => "lost_reply";
      await rig.fails(rig.open({ attemptId }), "unavailable");
      rig.simulator.faults.api = () => undefined;
      const { attempt } = await rig.paid({ attemptId });
      await rig.open({ attemptId, kind: "widget" });
      expect(await bare(rig, { attemptId })).toMatchObject({ checkoutId: attempt.checkoutId, state: "succeeded" });
    },
  );
});

describe("look-ups", () => {
  test("an ordinary one is one call, and any one id gives the same snapshot", async () => {
    const rig = rigWith();
    const { attempt, payment } = await rig.pay(await declined(rig));
    const before = rig.simulator.calls.length;
    const snapshot = await rig.snapshotOf(attempt);
    expect(rig.simulator.calls.length - before).toBe(1);
    for (const subject of [
      { attemptId: attempt.id },
      { checkoutId: attempt.checkoutId },
      { paymentReference: payment.reference },
    ]) {
      expect(await bare(rig, subject)).toMatchObject({ ...snapshot, declines: [{ code: "payment_failed" }] });
    }
  });

  test("a receipt that merely contains the attempt id is not ours", async () => {
    const rig = rigWith({ matchesPartOfReceipt: true });
    await rig.paid({ attemptId: "shop-12" });
    expect(await bare(rig, { attemptId: "shop-1" })).toBeNull();
  });

  test("an order that the list lacks is fetched by its id", async () => {
    const rig = rigWith();
    const { attempt, payment } = await rig.paid();
    rig.intercept = ({ url }) =>
      url.includes("receipt=") ? { status: 200, headers: {}, body: '{"items":[]}' } : undefined;
    expect(await rig.payment(attempt, false)).toEqual(payment);
  });

  test.each([
    ["card", { type: "card", brand: "visa", last4: "1111" }],
    ["upi", { type: "upi" }],
    ["netbanking", { type: "bank" }],
    ["wallet", { type: "wallet", brand: "mobikwik" }],
  ])("names the method %s", async (method, expected) => {
    expect((await rigWith({ method }).paid()).payment.method).toEqual(expected);
  });

  test("a fee that the buyer paid is a surcharge, and a greater excess is not", async () => {
    const { payment } = await rigWith({ passesFeesOn: true }).paid();
    expect(payment).toMatchObject({ amountMinor: 50_000, surchargeMinor: 1180, fee: { amountMinor: 1180 } });
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { amountMinor: 60_000 });
    expect((await rig.payment(attempt)).amountMinor).toBe(60_000);
  });

  test("the events of one capture claim one payment", async () => {
    const rig = rigWith();
    const { attempt, payment } = await rig.paid();
    const claim = { kind: "payment", reference: payment.reference };
    expect((await messages(rig, attempt)).map((each) => [each.type, each.claim])).toEqual([
      ["payment.authorized", undefined],
      ["payment.captured", claim],
      ["order.paid", claim],
    ]);
  });
});

describe("money that comes late", () => {
  test("a failed payment is captured days later under the same id, while it is watched and reconciled", async () => {
    const rig = rigWith();
    const attempt = await declined(rig);
    const { state, payable, declines } = await rig.snapshotOf(attempt);
    expect({ state, payable }).toEqual({ state: "failed", payable: true });
    rig.clock.advance(5 * DAY - MINUTE);
    rig.simulator.clear(attempt.id, "succeeded");
    const { reference } = declines[0];
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "succeeded", payments: [{ reference }] });
    expect(rig.adapter.checkouts.watchAfterCloseMs).toBeGreaterThan(rig.clock.now() - START);
    expect(await activity(rig, rig.clock.now() - HOUR)).toMatchObject([
      { subject: { attemptId: attempt.id }, claim: { reference } },
    ]);
  });

  test("a late authorisation on a paid order is neither a second payment nor a refund", async () => {
    const rig = rigWith();
    const { attempt, payment } = await rig.pay(await declined(rig));
    rig.simulator.clear(attempt.id, "succeeded");
    expect(await rig.payment(attempt)).toMatchObject({ reference: payment.reference, refunds: [] });
    const refundEvents = (await messages(rig, attempt)).filter(({ type }) => type.startsWith("refund."));
    expect(refundEvents.map(({ claim }) => claim)).toEqual([undefined, undefined]);
    expect((await activity(rig)).map(({ claim }) => claim.kind)).toEqual(["payment"]);
  });

  test("an authorisation is not money, and frees the order when it is sent back", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { outcome: "slow" });
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", payable: false, payments: [] });
    expect(rig.simulator.pay(attempt.id)).toBeNull();
    rig.clock.advance(5 * DAY);
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      state: "failed",
      payable: true,
      payments: [],
      declines: [{ code: "authorization_returned" }],
    });
  });

  test("a payment on a month-old order is reconciled to its attempt", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.clock.advance(30 * DAY);
    await rig.pay(attempt);
    expect(await activity(rig, rig.clock.now() - HOUR)).toMatchObject([{ subject: { attemptId: attempt.id } }]);
  });

  test("a saved card's debit is processing until its notice has run", async () => {
    const debitDelayMs = 36 * HOUR + 5 * MINUTE;
    const rig = rigWith({ debitDelayMs });
    const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
    await send();
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", payable: false });
    rig.clock.advance(debitDelayMs);
    expect((await rig.snapshotOf(attempt)).state).toBe("succeeded");
    expect(rig.adapter.checkouts.processingMs).toBeGreaterThan(debitDelayMs);
  });
});

test.each([
  ["declined", "later"],
  ["declined_for_good", "never"],
  ["needs_buyer", "with_buyer"],
])("a debit that ends %s may be retried: %s", async (outcome, retry) => {
  const rig = rigWith();
  const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
  rig.simulator.cardOutcome = outcome;
  await send();
  expect(await rig.snapshotOf(attempt)).toMatchObject({ payable: false, declines: [{ retry }] });
});

describe("refunds and disputes", () => {
  test.each([
    ["the list lags", (rig) => Object.assign(rig.simulator.faults, { lagMs: HOUR })],
    ["the key is forgotten", (rig) => rig.clock.advance(2 * DAY)],
  ])("a resend refunds once when %s", async (_when, trouble) => {
    const rig = rigWith();
    const request = refundOf((await rig.paid()).payment);
    const first = await rig.adapter.refunds.send(request, rig.io);
    trouble(rig);
    expect(await rig.adapter.refunds.send(request, rig.io)).toEqual(first);
    expect(rig.simulator.books()[0].refunds).toHaveLength(1);
  });

  test("a key that was used for another sum is not a refusal", async () => {
    const rig = rigWith();
    const request = refundOf((await rig.paid()).payment);
    rig.simulator.faults.lagMs = HOUR;
    await rig.adapter.refunds.send(request, rig.io);
    await rig.fails(rig.adapter.refunds.send({ ...request, amountMinor: 2000 }, rig.io), "unavailable");
  });

  test("a payment refunded in full is still a payment, and its refund can still fail", async () => {
    const rig = rigWith();
    const { attempt, payment } = await rig.paid();
    const reference = rig.simulator.refund(payment.reference, 50_000);
    expect((await rig.payment(attempt, false)).refunds).toMatchObject([{ reference, status: "succeeded" }]);
    rig.simulator.settleRefund(reference, "failed");
    expect((await rig.payment(attempt)).refunds).toMatchObject([{ reference, status: "failed" }]);
  });

  test("a dispute is found behind a page of others, and pages older than the payment are not read", async () => {
    const rig = rigWith();
    const disputeMany = async () => {
      for (let count = 0; count < 110; count++) rig.simulator.dispute((await rig.paid()).payment.reference);
    };
    const old = await rig.paid();
    const reference = rig.simulator.dispute(old.payment.reference);
    await disputeMany();
    expect((await rig.payment(old.attempt)).disputes).toMatchObject([{ reference }]);
    const recent = await rig.paid();
    const before = rig.simulator.calls.length;
    await rig.payment(recent.attempt);
    expect(rig.simulator.calls.slice(before).filter(({ path }) => path === "/v1/disputes")).toHaveLength(1);
  });
});
