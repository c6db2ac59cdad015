import { describe, expect, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { DAY } from "../../../platform/time.ts";
import { razorpay } from "./index.ts";
import { razorpaySimulator } from "./simulator/index.ts";

const rigWith = (quirks = {}) =>
  new Rig({ adapter: razorpay, simulator: (options) => razorpaySimulator({ ...options, quirks }) });
const refuse = (description) => ({
  status: 400,
  headers: {},
  body: JSON.stringify({ error: { code: "BAD_REQUEST_ERROR", description } }),
});

test.each([
  [{ discountMinor: 36_733 }, 36_733],
  [{ amountMinor: 1_463_267 }, undefined],
])("a smaller sum is a discount only where an offer explains it: %j", async (how, discountMinor) => {
  const rig = rigWith();
  const { attempt } = await rig.open({ amountMinor: 1_500_000 });
  rig.simulator.pay(attempt.id, how);
  const payment = await rig.payment(attempt);
  expect([payment.amountMinor, payment.discountMinor]).toEqual([1_463_267, discountMinor]);
});

describe.each([true, false])("an order over 180 days old (hidden from lists: %s)", (hidesOldOrders) => {
  test("still shows its payment's disputes, with the fee that was passed on kept apart", async () => {
    const rig = rigWith({ hidesOldOrders, passesFeesOn: true });
    const { attempt, payment } = await rig.paid();
    rig.clock.advance(190 * DAY);
    rig.simulator.settleDispute(rig.simulator.dispute(payment.reference), "lost");
    const { payments, checkoutId } = await rig.lookUp(attempt, { paymentReference: payment.reference, thorough: true });
    expect(checkoutId).toBe(attempt.checkoutId);
    expect(payments).toMatchObject([{ amountMinor: 50_000, surchargeMinor: 1180, disputes: [{ status: "lost" }] }]);
  });

  test("does not stop reconciliation", async () => {
    const rig = rigWith({ hidesOldOrders });
    const { attempt, payment } = await rig.paid();
    rig.clock.advance(190 * DAY);
    expect(await allPages(rig.adapter.listActivity({ from: START, to: START + DAY }, rig.io))).toMatchObject([
      { subject: { checkoutId: attempt.checkoutId, paymentReference: payment.reference } },
    ]);
  });
});

test("a first payment above the cap on mandates saves its card, and a charge above it needs the buyer", async () => {
  const rig = rigWith();
  const { send } = await prepareCharge(rig, await saveCard(rig, 2_000_000));
  rig.intercept = () => refuse("Payment amount exceeds the maximum amount allowed.");
  expect(await send()).toMatchObject({ state: "failed", declines: [{ retry: "with_buyer" }] });
});

test.each(["चाय".repeat(80), "Tea 🫖 for two", "🫖"])("a description and a refund's reason fit: %#", async (text) => {
  const rig = rigWith();
  const { payment } = await rig.paid({ description: text });
  const request = { operationId: "op-1", paymentReference: payment.reference, amountMinor: 100, currency: "INR" };
  expect(await rig.adapter.refunds.send({ ...request, reason: text }, rig.io)).toMatchObject({ amountMinor: 100 });
});

test("a debit that fails because of the account's set-up is no decline", async () => {
  const rig = rigWith();
  const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
  rig.simulator.cardOutcome = "declined";
  await send();
  const { request } = rig.io;
  rig.io.request = async (sent) => {
    const response = await request(sent);
    return { ...response, body: response.body.replaceAll('"error_source":"bank"', '"error_source":"business"') };
  };
  expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "closed", declines: [], refusal: expect.any(String) });
});

test("a rate limit that comes as a 400 puts a charge off, and does not refuse it", async () => {
  const rig = rigWith();
  const { send } = await prepareCharge(rig, await saveCard(rig));
  rig.intercept = () => refuse("Too many requests");
  await rig.fails(send(), "throttled");
});
