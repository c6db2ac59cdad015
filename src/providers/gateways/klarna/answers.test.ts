import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { allPages } from "../../../kit/conformance/rig.ts";
import type { NetworkRequest } from "../../../platform/network.ts";
import type { Query } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { type KlarnaSettings, klarna } from "./index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/klarna/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));

const settings: KlarnaSettings = { apiKey: "klarna_test_api_key", region: "eu", purchaseCountry: "de" };
const adapter = klarna({ ...settings, apiUrl: "http://127.0.0.1:0" });

const capture = (capture_id: string, second: number) => {
  return { capture_id, captured_amount: 100, captured_at: `2027-01-01T00:00:0${second}Z` };
};
const ORDER = {
  order_id: "o",
  status: "PART_CAPTURED",
  fraud_status: "ACCEPTED",
  order_amount: 300,
  original_order_amount: 300,
  captured_amount: 200,
  refunded_amount: 0,
  remaining_authorized_amount: 100,
  purchase_currency: "eur",
  captures: [capture("new", 2), capture("old", 1)],
};

/** Answers each request from the first entry that its address contains, and sends nothing anywhere. */
function answering(answers: Record<string, unknown>, statuses: Record<string, number> = {}) {
  const sent: NetworkRequest[] = [];
  const request = async (call: NetworkRequest) => {
    sent.push(call);
    const part = Object.keys(answers).find((each) => call.url.includes(each));
    if (part === undefined) return { status: 503, headers: {}, body: "" };
    return { status: statuses[part] ?? 200, headers: {}, body: JSON.stringify(answers[part]) ?? "" };
  };
  return { now: () => 0, request, sent };
}

const look = (subject: Partial<Query>, io: ReturnType<typeof answering>) =>
  adapter.lookUp({ attempt: null, thorough: true, deliveries: async () => [], ...subject }, io);
const lookAtOrder = (order: unknown, more = {}) =>
  look({ paymentReference: "o:old" }, answering({ "/orders/": order, ...more }));
const refund = (io: ReturnType<typeof answering>) => {
  const payment = { paymentReference: "o:old", paymentDetails: {}, amountMinor: 1, currency: "EUR" };
  return adapter.refunds?.send({ ...payment, operationId: "refund-1", reason: "Private" }, io);
};

describe("settings", () => {
  it.each([
    [{ apiKey: "secret" }, /apiKey/],
    [{ region: "asia" }, /region/],
    [{ purchaseCountry: "Germany" }, /two-letter/],
    [{ purchaseCountry: "KW" }, /purchaseCountry/],
  ])("refuse %j", (changes, message) => {
    expect(() => klarna({ ...settings, ...changes } as never)).toThrow(message);
  });

  it("take the mode from the key, and the currency from the country", () => {
    expect([adapter.mode, klarna({ ...settings, apiKey: "klarna_live_api_key" }).mode]).toEqual(["test", "live"]);
    expect(adapter.refuses({ amountMinor: 100, currency: "EUR" })).toBeNull();
    expect(adapter.refuses({ amountMinor: 100, currency: "SEK" })).toMatch(/EUR in DE/);
    expect(adapter.refuses({ amountMinor: 100_000_001, currency: "EUR" })).toMatch(/up to/);
  });
});

describe.runIf(existsSync(VECTORS))("Klarna's published samples", () => {
  it("a completed session leads to a captured order", async () => {
    const { session } = vector("callback-completed-order").body;
    const io = answering({ "/hpp/": session, [session.order_id]: vector("order-captured").response });
    expect(await look({ checkoutId: session.session_id }, io)).toMatchObject({
      state: "succeeded",
      oddities: [],
      reservation: { status: "ended", amountMinor: 200, expiresAt: Date.UTC(2022, 7, 5) },
      payments: [{ amountMinor: 200, currency: "PLN", operationId: null, paidAt: 1657273697738, fee: null }],
    });
  });

  it("a session in progress is open", async () => {
    const io = answering({ "/hpp/": vector("callback-in-progress").body.session });
    expect(await look({ checkoutId: "s" }, io)).toMatchObject({ state: "open", payable: true });
  });

  it("a 403 is a refusal, and not a bad key", async () => {
    const [{ status, body }] = vector("errors").samples;
    const sending = refund(answering({ "/refunds": body, "/orders/": ORDER }, { "/refunds": status }));
    await expect(sending).rejects.toMatchObject({ kind: "rejected", message: expect.stringMatching(/Over refund/) });
  });
});

it.each([
  ["BACK", "open", true, 0],
  ["MANUAL_ID_CHECK", "open", true, 0],
  ["FAILED", "failed", true, 0],
  ["ERROR", "failed", true, 0],
  ["CANCELLED", "closed", false, 0],
  ["TIMEOUT", "closed", false, 0],
  ["COMPLETED", "processing", false, 1],
  ["NOVEL", "open", true, 1],
])("a session that is %s with no order is %s", async (status, state, payable, oddities) => {
  const io = answering({ "/hpp/": { session_id: "s", status, authorization_token: "t" } });
  const snapshot = await look({ checkoutId: "s" }, io);
  expect(snapshot).toMatchObject({ state, payable, payments: [] });
  expect([snapshot?.reservation, snapshot?.oddities?.length ?? 0]).toEqual([undefined, oddities]);
});

it("a proxy's 404 for a session is an error", async () => {
  const io = { ...answering({}), request: async () => ({ status: 404, headers: {}, body: "<h1>Not found</h1>" }) };
  await expect(look({ checkoutId: "s" }, io)).rejects.toMatchObject({ kind: "unavailable" });
});

it.each([
  [{ status: "CLOSED" }, "ended", /CLOSED/],
  [{ status: "NOVEL" }, undefined, /unknown status/],
  [{ order_amount: 250 }, "held", /changed to 2.50 EUR/],
  [{ captured_amount: 250 }, "held", /captures don't add up/],
  [{ refunded_amount: 50 }, "held", /refunds don't add up/],
])("an order with %j keeps its money and needs a person", async (changes, status, oddity) => {
  const snapshot = await lookAtOrder({ ...ORDER, ...changes });
  expect([snapshot?.payments.length, snapshot?.reservation?.status]).toEqual([2, status]);
  expect(snapshot?.oddities).toEqual([expect.stringMatching(oddity)]);
});

it("a refund from the portal fills the oldest capture first, in whatever order Klarna lists them", async () => {
  const refunds = [{ refund_id: "r", refunded_amount: 150, reference: "rma:7" }];
  expect((await lookAtOrder({ ...ORDER, refunded_amount: 150, refunds }))?.payments).toMatchObject([
    { reference: "o:old", refunds: [{ reference: "r", amountMinor: 100, operationId: null }] },
    { reference: "o:new", refunds: [{ reference: "r:2", amountMinor: 50, operationId: null }] },
  ]);
});

it("a refund goes under a steady UUID without its reason, and an empty 201 is a success", async () => {
  const io = answering({ "/refunds": undefined, "/orders/": ORDER }, { "/refunds": 201 });
  expect([await refund(io), await refund(io)]).toEqual([null, null]);
  expect(io.sent[1]).toEqual(io.sent[3]);
  expect(io.sent[1]?.headers?.["klarna-idempotency-key"]).toMatch(/^[\da-f]{8}-[\da-f]{4}-5[\da-f-]{21}$/);
  expect(io.sent[1]?.body).not.toContain("Private");
});

it("settlements give each capture its fee, and a reversal goes to a person", async () => {
  const row = { currency_code: "EUR", order_id: "o", capture_id: "old" };
  const transactions = [
    { ...row, type: "FEE", amount: -30 },
    { ...row, type: "FEE_REFUND", amount: 10 },
    { ...row, type: "REVERSAL", amount: 100, reversal_reference: "d" },
  ];
  const lists = {
    "/transactions": { transactions, pagination: { total: 3 } },
    "/payouts": { payouts: [{ payment_reference: "p" }], pagination: {} },
  };
  expect(await lookAtOrder(ORDER, lists)).toMatchObject({
    payments: [{ fee: { amountMinor: 20, currency: "EUR" } }, { fee: null }],
    oddities: [expect.stringContaining("took back 1.00 EUR")],
  });
  const listed = await allPages(adapter.listActivity?.({ from: 0, to: 1 }, answering(lists)));
  expect(listed).toMatchObject([{ claim: { kind: "dispute", reference: "d" } }]);
});

it("an order with any one field spoilt is read with whole sums, or is an error of the provider's", async () => {
  const field = fc.constantFrom(...Object.keys(ORDER), "refunds", "expires_at", "initial_payment_method");
  const property = fc.asyncProperty(field, fc.oneof(fc.jsonValue(), fc.string()), async (name, value) => {
    const snapshot = await lookAtOrder({ ...ORDER, refunded_amount: 1, [name]: value }).catch((error) => error);
    if (snapshot instanceof Error) expect(snapshot).toBeInstanceOf(ProviderError);
    else expect(Number.isSafeInteger(snapshot.reservation?.remainingMinor ?? 0)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
