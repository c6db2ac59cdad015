import { createHmac } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ProviderError } from "../../contract/provider-error.ts";
import { razorpay } from "./index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/razorpay/", import.meta.url);
const vector = (name) => JSON.parse(readFileSync(new URL(name, VECTORS), "utf8"));
const SEEDED = { seed: 20270104, numRuns: 200 };

const settings = {
  keyId: "rzp_test_example",
  keySecret: "api-secret",
  webhookSecret: ["new-secret", "old-secret"],
  apiUrl: "http://127.0.0.1:0",
};
const adapter = razorpay(settings);
const sign = (body, secret = "new-secret") => createHmac("sha256", secret).update(body).digest("hex");
const verify = (body, headers = { "x-razorpay-signature": sign(body) }, by = adapter) =>
  by.verify({ body: Buffer.from(body), header: (name) => headers[name], url: "", now: 0 });

const PAYMENT = {
  id: "pay_1",
  order_id: "order_1",
  status: "captured",
  captured: true,
  amount: 500,
  currency: "INR",
  created_at: 1,
};
const ORDER = { id: "order_1", receipt: "shop-1", status: "attempted", amount: 500, currency: "INR", notes: [] };
const DISPUTE = { id: "disp_1", payment_id: "pay_1", amount: 200, amount_deducted: 0, currency: "INR", created_at: 2 };
const answering = (answer) => ({
  now: () => 0,
  async request({ url }) {
    const [status, body] = answer(new URL(url).pathname.slice("/v1".length));
    return { status, headers: {}, body: JSON.stringify(body) };
  },
});

/** Looks up an order whose objects are given as they are, with no simulator between. */
function see({ order = {}, payments = [PAYMENT], refunds = [], disputes = [] }) {
  const io = answering((path) => {
    const items = { payments, refunds, disputes }[path.split("/").at(-1)];
    if (path.startsWith("/invoices/")) return [200, { subscription_id: "sub_1" }];
    if (path.startsWith("/payments/") && !items) return [200, payments.find(({ id }) => path.endsWith(id))];
    return [200, items ? { items } : { ...ORDER, ...order }];
  });
  return adapter.lookUp({ checkoutId: "order_1", attempt: null, thorough: true }, io);
}

describe("signatures", () => {
  const bytes = fc.uint8Array({ minLength: 1, maxLength: 200 });

  test("any bytes verify under either webhook secret, and never under the API secret", async () => {
    const property = fc.property(bytes, (body) => {
      const under = (secret) => verify(body, { "x-razorpay-signature": sign(body, secret) }).refused;
      expect(["new-secret", "old-secret", "api-secret"].map(under)).toEqual([undefined, undefined, "bad_signature"]);
    });
    await fc.assert(property, SEEDED);
  });

  test("any changed bit or other signature is refused", async () => {
    const property = fc.property(bytes, fc.nat(), fc.string({ unit: "binary", minLength: 1 }), (body, bit, other) => {
      const changed = Buffer.from(body);
      changed[(bit >> 3) % body.length] ^= 1 << (bit % 8);
      expect(verify(changed, { "x-razorpay-signature": sign(body) }).refused).toBe("bad_signature");
      expect(verify(body, { "x-razorpay-signature": other }).refused).toBe("bad_signature");
    });
    await fc.assert(property, SEEDED);
  });

  test("the event id labels a message but is not trusted, and a hash stands in for a missing one", () => {
    const body = '{"event":"settlement.processed"}';
    const withId = (id) => verify(body, { "x-razorpay-signature": sign(body), "x-razorpay-event-id": id });
    expect(withId("Ev3nt")).toEqual({ type: "settlement.processed", key: "Ev3nt", keyIsSigned: false, subject: null });
    for (const id of [undefined, "", "x".repeat(5000)]) expect(withId(id).key).toMatch(/^[0-9a-f]{64}$/);
    expect(verify(body, {}).refused).toBe("missing_signature");
  });

  test("a followed event with any payload has a subject or a problem", async () => {
    const entity = fc.oneof(
      fc.jsonValue(),
      fc.record({ id: fc.jsonValue(), order_id: fc.jsonValue() }),
      fc.constant(PAYMENT),
    );
    const payload = fc.dictionary(fc.constantFrom("payment", "order", "refund", "dispute"), fc.record({ entity }));
    const property = fc.property(fc.constantFrom(...adapter.webhookEvents), payload, (event, payload) => {
      const { subject, problem } = verify(JSON.stringify({ event, payload }));
      expect(typeof (subject?.paymentReference ?? problem)).toBe("string");
    });
    await fc.assert(property, SEEDED);
  });
});

describe("answers", () => {
  test.each([
    [{ status: "created", captured: false }, "open", 0],
    [{ status: "authorized", captured: false }, "processing", 0],
    [{ status: "failed", captured: false }, "failed", 0],
    [{ status: "refunded", captured: false }, "failed", 0],
    [{ status: "refunded", captured: undefined }, "processing", 1],
    [{ status: "on_hold" }, "processing", 1],
  ])("%j is %s, and no money", async (change, state, oddities) => {
    const snapshot = await see({ payments: [{ ...PAYMENT, ...change }] });
    expect(snapshot).toMatchObject({ state, payments: [] });
    expect(snapshot.oddities).toHaveLength(oddities);
  });

  test("a paid order whose payment doesn't show yet can't be paid again", async () => {
    expect(await see({ order: { status: "paid" }, payments: [] })).toMatchObject({
      state: "processing",
      payable: false,
    });
  });

  test("notes of any shape are read, and a payment's own never name the attempt", async () => {
    const property = fc.asyncProperty(fc.jsonValue(), async (notes) => {
      const payments = [{ ...PAYMENT, notes: { paidonce_attempt: "shop-2" } }];
      expect(await see({ order: { notes }, payments })).toMatchObject({ attemptId: "shop-1", state: "succeeded" });
    });
    await fc.assert(property, SEEDED);
  });

  test("any value in any field gives whole sums or an unreadable answer", async () => {
    const field = fc.constantFrom(...Object.keys(PAYMENT), "fee", "card", "method", "amount_refunded", "base_currency");
    const property = fc.asyncProperty(field, fc.oneof(fc.jsonValue(), fc.double()), async (name, value) => {
      const result = await see({ payments: [{ ...PAYMENT, [name]: value }] }).catch((error) => error);
      if (result instanceof Error) return result instanceof ProviderError && result.kind === "unavailable";
      return result.payments.every(({ amountMinor, fee }) =>
        [amountMinor, fee?.amountMinor ?? 0].every(Number.isSafeInteger),
      );
    });
    await fc.assert(property, SEEDED);
  });

  test("the fee already holds its tax, and is in rupees", async () => {
    const { payments } = await see({ payments: [{ ...PAYMENT, currency: "USD", fee: 1180, tax: 180 }] });
    expect(payments).toMatchObject([
      { amountMinor: 500, currency: "USD", fee: { amountMinor: 1180, currency: "INR" } },
    ]);
  });

  test.each([
    [{ status: "open", phase: "retrieval" }, { status: "open", inquiry: true }, 0],
    [{ status: "open", phase: "fraud" }, { status: "open", inquiry: true }, 0],
    [{ status: "open", phase: "chargeback" }, { status: "open", inquiry: false }, 0],
    [{ status: "under_review" }, { status: "open" }, 0],
    [{ status: "closed" }, { status: "won", withdrawnMinor: 0 }, 0],
    [{ status: "closed", amount_deducted: 200 }, { status: "lost", withdrawnMinor: 200 }, 0],
    [{ status: "appealed" }, { status: "open", unclear: expect.stringContaining("appealed") }, 0],
    [{ status: "open", currency: "USD" }, { amountMinor: 500 }, 1],
  ])("the dispute %j is %j", async (change, seen, oddities) => {
    const snapshot = await see({ disputes: [{ ...DISPUTE, ...change }] });
    expect(snapshot.payments[0].disputes).toMatchObject([seen]);
    expect(snapshot.oddities).toHaveLength(oddities);
  });

  test("a refund of unknown status is pending and unclear, and an unexplained one is odd", async () => {
    const snapshot = await see({ refunds: [{ id: "rfnd_1", payment_id: "pay_1", amount: 100, status: "reversed" }] });
    expect(snapshot).toMatchObject({
      payments: [{ refunds: [{ status: "pending", unclear: expect.stringContaining("reversed") }] }],
    });
    expect((await see({ payments: [{ ...PAYMENT, amount_refunded: 100 }] })).oddities).toHaveLength(1);
  });

  test.each([
    ["The id provided does not exist", null],
    ["The requested URL was not found on the server.", "rejected"],
    ["The api secret provided is invalid", "credentials"],
    ["Authentication failed", "credentials"],
    ["Something about api-secret", "rejected"],
  ])("a 400 that says %j is %s", async (description, kind) => {
    const io = answering(() => [400, { error: { code: "BAD_REQUEST_ERROR", description, metadata: [] } }]);
    const result = await adapter.lookUp({ checkoutId: "order_1", attempt: null }, io).catch((error) => error);
    expect(result === null ? null : result.kind).toBe(kind);
    expect(String(result)).not.toContain("api-secret");
  });

  test("a charge's error that names a payment is left to a look-up", async () => {
    const error = { code: "BAD_REQUEST_ERROR", description: "Payment failed", metadata: { payment_id: "pay_1" } };
    const request = { card: { token: "token_1", details: {}, providerCustomerId: "cust_1" }, customer: {} };
    expect(
      await adapter.cards.charge(
        request,
        answering(() => [400, { error }]),
      ),
    ).toBeNull();
  });

  test("a list that ignores its offset fails, and doesn't go on for ever", async () => {
    const items = Array.from({ length: 100 }, (_, index) => ({ ...DISPUTE, id: `disp_${index}`, status: "open" }));
    await expect(see({ disputes: items })).rejects.toThrow("repeats a page");
  });
});

describe.runIf(existsSync(VECTORS))("Razorpay's own samples", () => {
  test("its signature verifies on the raw bytes, and not on the same JSON written again", () => {
    const { secret, signature, rawBody } = vector("signature-webhook.json");
    const by = razorpay({ ...settings, webhookSecret: secret });
    const headers = { "x-razorpay-signature": signature };
    expect(verify(rawBody, headers, by).subject).toEqual({
      checkoutId: "order_100000000order",
      paymentReference: "pay_6koWN7bvxujzxM",
    });
    expect(verify(JSON.stringify(JSON.parse(rawBody)), headers, by).refused).toBe("bad_signature");
  });

  test("every event is understood, and every payment, refund and dispute in them is read", async () => {
    const claims = {};
    for (const name of readdirSync(VECTORS).filter((each) => each.startsWith("webhook-"))) {
      const { body } = vector(name);
      const { payment, refund, dispute } = body.payload;
      const { type, subject, claim, problem } = verify(JSON.stringify(body));
      expect(problem, name).toBeUndefined();
      if (subject) claims[type] = [claim?.kind, claim?.status].join(" ").trim();
      if (!payment) continue;
      const { entity } = payment;
      if (subject) expect(subject.paymentReference).toBe(entity.id);
      if (claim) expect(claim.reference).toBe((refund ?? dispute ?? payment).entity.id);
      const { payments } = await see({
        order: { amount: entity.amount },
        payments: [entity],
        refunds: refund && [refund.entity],
        disputes: dispute && [dispute.entity],
      });
      expect(
        payments.map(({ amountMinor }) => amountMinor),
        name,
      ).toEqual(entity.status === "captured" ? [entity.amount] : []);
    }
    expect(claims).toEqual({
      "order.paid": "payment",
      "payment.authorized": "",
      "payment.captured": "payment",
      "payment.failed": "decline",
      "payment.dispute.created": "dispute",
      "payment.dispute.won": "dispute won",
      "refund.created": "refund",
      "refund.processed": "refund succeeded",
    });
  });

  test("an order's failed and captured tries", async () => {
    expect(await see({ payments: vector("api-order-payments.json").body.items })).toMatchObject({
      state: "succeeded",
      payments: [
        {
          reference: "pay_N8FVRD1DzYzBh1",
          amountMinor: 100,
          fee: { amountMinor: 2 },
          method: { type: "upi" },
          paidAt: 1701688721000,
        },
      ],
      declines: [{ reference: "pay_N8FUmetkCE2hZP", code: "payment_failed", retry: "later" }],
    });
  });

  test("a refund, a dispute and a subscription's payment", async () => {
    const { entity: dispute } = vector("webhook-payment-dispute-won.json").body.payload.dispute;
    const { entity: renewal } = vector("webhook-subscription-charged.json").body.payload.payment;
    const refunds = [vector("api-refund-created.json").body];
    const payments = [{ ...renewal, status: "refunded" }];
    expect(await see({ payments, refunds, disputes: [{ ...dispute, payment_id: renewal.id }] })).toMatchObject({
      renewal: true,
      payments: [
        {
          method: { type: "card", brand: "mastercard", last4: "5558" },
          refunds: [{ reference: "rfnd_FP8QHiV938haTz", operationId: null, amountMinor: 500100, status: "succeeded" }],
          disputes: [{ status: "won", amountMinor: 130000, withdrawnMinor: 0, respondBy: 1590431400000 }],
        },
      ],
    });
  });
});
