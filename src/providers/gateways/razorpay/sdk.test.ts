import Razorpay from "razorpay";
import { validatePaymentVerification } from "razorpay/dist/utils/razorpay-utils.js";
import { afterEach, beforeEach, expect, test } from "vitest";
import { saveCard } from "../../../kit/conformance/cards.ts";
import { Rig, START } from "../../../kit/conformance/rig.ts";
import { razorpay } from "./index.ts";
import { razorpaySimulator } from "./simulator/index.ts";

let rig: Rig;
let sdk: Razorpay;

beforeEach(async () => {
  rig = new Rig({ adapter: razorpay, simulator: razorpaySimulator });
  await rig.simulator.listen({ manualWebhooks: true });
  Object.assign(rig, { adapter: razorpay(rig.simulator.settings) });
  sdk = new Razorpay({ key_id: rig.settings.keyId, key_secret: rig.settings.keySecret });
  // The SDK has no option for its host. The check comes before any call, in case a new version moves the field.
  Object.assign(sdk.api.rq.defaults, { baseURL: rig.simulator.url, proxy: false, maxRedirects: 0 });
  expect(sdk.api.rq.getUri({ url: "/v1" })).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
});

afterEach(() => rig.simulator.close());

test("the SDK accepts the signatures of the browser's return and of each webhook", async () => {
  const { attempt } = await rig.open();
  const fields = new URLSearchParams(rig.simulator.pay(attempt.id).browserReturn.body);
  const ids = { order_id: attempt.checkoutId, payment_id: fields.get("razorpay_payment_id") };
  expect(validatePaymentVerification(ids, fields.get("razorpay_signature"), rig.settings.keySecret)).toBe(true);
  const verdicts = (secret) =>
    rig
      .deliveries(attempt.id)
      .map(({ body, header }) =>
        Razorpay.validateWebhookSignature(body.toString(), header("x-razorpay-signature"), secret),
      );
  expect(verdicts(rig.settings.webhookSecret)).toEqual([true, true, true]);
  expect(verdicts(rig.settings.keySecret)).toEqual([false, false, false]);
});

test("the SDK reads what the adapter made", async () => {
  const { attempt, payment } = await rig.paid();
  const id = payment.reference;
  await rig.adapter.refunds.send(
    { operationId: "op-1", paymentReference: id, amountMinor: 700, currency: "INR" },
    rig.io,
  );
  const disputeId = rig.simulator.dispute(id, 900);
  const listed = await sdk.orders.all({ receipt: attempt.id, "expand[]": "payments.card" });
  expect(listed.items).toMatchObject([
    { id: attempt.checkoutId, status: "paid", payments: { items: [{ id, card: { network: "Visa" } }] } },
  ]);
  expect((await sdk.orders.fetchPayments(attempt.checkoutId)).items).toMatchObject([{ id, fee: 1180, tax: 180 }]);
  expect(await sdk.payments.fetch(id)).toMatchObject({ status: "captured", refund_status: "partial", notes: [] });
  expect((await sdk.payments.all({ from: START / 1000 })).count).toBe(1);
  expect((await sdk.payments.fetchMultipleRefund(id)).items).toMatchObject([{ amount: 700, receipt: "op-1" }]);
  expect((await sdk.disputes.all()).items).toMatchObject([{ id: disputeId, amount: 900 }]);
  await expect(sdk.orders.fetch("order_none")).rejects.toMatchObject({
    statusCode: 400,
    error: { code: "BAD_REQUEST_ERROR" },
  });
});

test("the adapter reads what the SDK made", async () => {
  const { token, details } = await saveCard(rig);
  const { customerId, email, contact } = details;
  expect((await sdk.customers.create({ email, fail_existing: "0" })).id).toBe(customerId);
  expect((await sdk.customers.fetchToken(customerId, token)).recurring_details.status).toBe("confirmed");
  const money = { amount: 2500, currency: "INR" };
  const order = await sdk.orders.create({ ...money, receipt: "shop-1" });
  const debit = { ...money, email, contact, order_id: order.id, customer_id: customerId, token, recurring: true };
  const { razorpay_payment_id: reference } = await sdk.payments.createRecurringPayment(debit);
  const refund = await sdk.payments.refund(reference, { amount: 500 });
  expect(await rig.adapter.lookUp({ attemptId: "shop-1", attempt: null, thorough: false }, rig.io)).toMatchObject({
    checkoutId: order.id,
    payments: [
      { reference, amountMinor: 2500, refunds: [{ reference: refund.id, amountMinor: 500, operationId: null }] },
    ],
  });
  expect(await sdk.customers.deleteToken(customerId, token)).toEqual({ deleted: true });
});
