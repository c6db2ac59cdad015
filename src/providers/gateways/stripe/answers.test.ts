import { existsSync, readFileSync } from "node:fs";
import { inspect } from "node:util";
import * as fc from "fast-check";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import type { ProviderIo, Query } from "../../contract/adapter.ts";
import { exactAmount, exactMoney } from "./amounts.ts";
import { API_VERSION } from "./api.ts";
import { stripe } from "./index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/stripe/", import.meta.url);
const SETTINGS = { secretKey: "sk_test_unit", webhookSecret: "whsec_unit", apiUrl: "http://127.0.0.1:0" };
const adapter = stripe(SETTINGS);

function answering(answer: (path: string) => [status: number, body: unknown]): ProviderIo {
  return {
    now: () => 0,
    async request({ url }) {
      const [status, body] = answer(new URL(url).pathname.slice("/v1/".length));
      return { status, headers: {}, body: JSON.stringify(body) };
    },
  };
}

/** Looks up `cs_1` at a mock that ignores `expand` and knows only these paths. */
function lookUp(paths: Record<string, unknown>, query: Partial<Query> = {}) {
  const io = answering((path) => (path in paths ? [200, paths[path]] : [404, "Not found"]));
  return adapter.lookUp(
    { checkoutId: "cs_1", attempt: null, thorough: false, deliveries: async () => [], ...query },
    io,
  );
}

const INTENT = { id: "pi_1", status: "succeeded", amount: 4999, currency: "usd" };

function paidSession(intent: object | string | null = INTENT) {
  const session = { id: "cs_1", status: "complete", metadata: { attempt_id: "a1" }, payment_intent: intent };
  return { "checkout/sessions/cs_1": session };
}

describe("settings", () => {
  test.each([
    [{ secretKey: "pk_test_hunter2" }, /^secretKey: .*sk_test_/],
    [{ secretKey: "sk_test_hunter2\n" }, /^secretKey: .*no spaces/],
    [{ secretKey: undefined }, /^secretKey: .*API keys/],
    [{ webhookSecret: "we_hunter2" }, /^webhookSecret.*whsec_/],
    [{ webhookSecret: [] }, /^webhookSecret/],
    [{ apiUrl: "hunter2" }, /^apiUrl: .*http/],
  ])("%j is refused by name, without its value", (wrong, message) => {
    const make = () => stripe({ ...SETTINGS, ...wrong } as never);
    expect(make).toThrow(expect.objectContaining({ code: "invalid_config", message: expect.stringMatching(message) }));
    expect(make).not.toThrow(/hunter2/);
  });

  test("the key decides the mode", () => {
    const keys = ["sk_test_live", "sk_live_1", "rk_live_1"];
    expect(keys.map((secretKey) => stripe({ ...SETTINGS, secretKey }).mode)).toEqual(["test", "live", "live"]);
  });

  test("the API version is that of the SDK that the tests use", () => expect(API_VERSION).toBe(Stripe.API_VERSION));
});

describe("amounts", () => {
  test.each([
    ["USD", 820, 820],
    ["JPY", 500, 500],
    ["KWD", 12340, 12340],
    ["ISK", 5, 500],
    ["MGA", 500, 5],
    ["HUF", 17500, 17500],
  ])("%s %i is %i at Stripe, both ways", (currency, amountMinor, amount) => {
    expect(exactAmount({ amountMinor, currency })).toBe(amount);
    expect(exactMoney(amount, currency.toLowerCase())).toEqual({ amountMinor, currency });
  });

  test.each([
    ["KWD", 12345, /steps of 0.010 KWD/],
    ["MGA", 550, /steps of 1.00 MGA/],
    ["UGX", 5000, /no certain scale/],
    ["IQD", 5000, /no certain scale/],
    ["GBP", 29, /at least 0.30 GBP/],
  ])("%s %i is refused", (currency, amountMinor, why) =>
    expect(adapter.refuses({ amountMinor, currency })).toMatch(why),
  );

  test("a sum is refused, or comes back the same", async () => {
    const currency = fc.constantFrom("USD", "JPY", "KWD", "ISK", "MGA", "UGX");
    await fc.assert(
      fc.property(fc.record({ amountMinor: fc.nat(), currency }), (money) => {
        const amount = exactAmount(money);
        if (amount === null) expect(adapter.refuses(money)).toMatch(/Stripe/);
        else expect(exactMoney(amount, money.currency)).toEqual(money);
      }),
      { seed: 28, numRuns: 500 },
    );
  });
});

describe.runIf(existsSync(VECTORS))("Stripe's sample objects", () => {
  const sample = (name: string) => JSON.parse(readFileSync(new URL(`object-${name}.json`, VECTORS), "utf8")).body;

  test("a session and its intent", async () => {
    const [session, intent] = [sample("checkout-session"), sample("payment-intent")];
    const snapshot = await lookUp({ "checkout/sessions/cs_1": session, [`payment_intents/${intent.id}`]: intent });
    expect(snapshot).toMatchObject({
      attemptId: null,
      checkoutId: session.id,
      mode: "test",
      state: "failed",
      payments: [],
    });
  });

  test("a charge and its balance transaction", async () => {
    const [charge, entry] = [sample("charge"), sample("balance-transaction")];
    const intent = { ...sample("payment-intent"), status: "succeeded", amount_received: 100, latest_charge: charge };
    const snapshot = await lookUp({ ...paidSession(intent), [`balance_transactions/${entry.id}`]: entry });
    const method = { type: "wallet", brand: "link", last4: "4242" };
    expect(snapshot?.payments).toMatchObject([{ amountMinor: 100, fee: { amountMinor: 0, currency: "USD" }, method }]);
  });

  test("a payment method", async () => {
    const method = sample("payment-method");
    const setup = { id: "seti_1", status: "succeeded", customer: "cus_1", payment_method: method.id };
    const paths = { "setup_intents/seti_1": setup, [`payment_methods/${method.id}`]: method };
    const snapshot = await lookUp(paths, { checkoutId: "seti_1" });
    expect(snapshot?.card).toMatchObject({ token: method.id, brand: "visa", expiryMonth: 8, expiryYear: 2030 });
  });
});

describe("answers", () => {
  const line = (amount: number, currency = "gbp") => ({ amount, currency });

  test.each([
    ["lost", {}, [line(-4999, "usd"), line(37, "usd")], 4962],
    ["lost", {}, [line(-4000), line(37)], 4999],
    ["lost", {}, [line(-4000), line(2000)], 2500],
    ["won", {}, [line(-4000)], 4999],
    ["won", {}, [line(-4000), line(-37), line(3500)], 0],
    ["needs_response", {}, [line(-4000), line(3900), line(-3950)], 4999],
    ["lost", { currency: "jpy", amount: 7000 }, [line(-4000)], 4999],
  ])("a dispute that is %s, with %j and the lines %j, has taken %i", async (status, more, lines, withdrawnMinor) => {
    const dispute = { id: "du_1", amount: 4999, currency: "usd", status, balance_transactions: lines, ...more };
    const snapshot = await lookUp({ ...paidSession(), disputes: { data: [dispute] } }, { thorough: true });
    expect(snapshot.payments[0].disputes).toMatchObject([{ amountMinor: 4999, withdrawnMinor }]);
  });

  test.each([
    ["display_bank_transfer_instructions", "processing"],
    ["verify_with_microdeposits", "processing"],
    ["konbini_display_details", "processing"],
    ["use_stripe_sdk", "open"],
    ["pix_display_qr_code", "open"],
  ])("an intent whose next action is %s is %s", async (type, state) => {
    const intent = { ...INTENT, status: "requires_action", next_action: { type } };
    expect(await lookUp({ "payment_intents/pi_1": intent }, { checkoutId: "pi_1" })).toMatchObject({ state });
  });

  test("a payment by Link, which has no card, is booked and saves none", async () => {
    const latest_charge = { id: "py_1", payment_method_details: { type: "link", link: {} } };
    const saving = { setup_future_usage: "off_session", customer: "cus_1", payment_method: "pm_1" };
    expect(await lookUp(paidSession({ ...INTENT, ...saving, latest_charge }))).toMatchObject({
      payments: [{ method: { type: "wallet", brand: "link" } }],
      card: undefined,
    });
  });

  test("a refund that was cancelled has failed", async () => {
    const refunds = { data: [{ id: "re_1", amount: 100, status: "canceled" }] };
    const snapshot = await lookUp({ ...paidSession(), refunds }, { thorough: true });
    expect(snapshot.payments[0].refunds).toMatchObject([{ status: "failed" }]);
  });

  test.each([
    [402, { type: "card_error", code: "card_declined", decline_code: "transaction_not_allowed" }],
    [400, { type: "invalid_request_error", code: "payment_intent_mandate_invalid" }],
  ])("a charge that no mandate covers (%i) is a decline that needs the buyer", async (status, error) => {
    const payment_intent = { ...INTENT, status: "requires_payment_method", last_payment_error: error };
    const io = answering(() => [status, { error: { ...error, payment_intent } }]);
    const snapshot = await adapter.cards.charge({ checkoutId: "pi_1", operationId: "o1" } as never, io);
    expect(snapshot).toMatchObject({ state: "failed", declines: [{ retry: "with_buyer" }] });
  });

  test("a small mock is enough, even for a thorough look-up", async () => {
    const snapshot = await lookUp(paidSession({ ...INTENT, latest_charge: "ch_1" }), { thorough: true });
    expect(snapshot).toMatchObject({ attemptId: "a1", state: "succeeded", mode: null });
    expect(snapshot?.payments).toEqual([
      { reference: "pi_1", amountMinor: 4999, currency: "USD", fee: null, method: null, paidAt: null },
    ]);
  });

  test("bare ids are fetched, and the fee is in the currency of settlement", async () => {
    const snapshot = await lookUp({
      ...paidSession("pi_1"),
      "payment_intents/pi_1": { ...INTENT, latest_charge: "ch_1" },
      "charges/ch_1": { id: "ch_1", balance_transaction: "txn_1" },
      "balance_transactions/txn_1": { fee: 230, currency: "jpy" },
    });
    expect(snapshot?.payments[0]?.fee).toEqual({ amountMinor: 230, currency: "JPY" });
  });

  test("a session whose intent can't be had is an error", async () => {
    await expect(lookUp(paidSession("pi_1"))).rejects.toMatchObject({ kind: "unavailable" });
  });

  test("client_reference_id binds nothing", async () => {
    const session = { id: "cs_1", status: "complete", client_reference_id: "a1", payment_intent: INTENT };
    expect(await lookUp({ "checkout/sessions/cs_1": session })).toMatchObject({ attemptId: null });
  });

  test.each([
    [{ ...INTENT, status: "requires_review" }, "open", /unknown status "requires_review"/],
    [null, "processing", /names no payment/],
  ])("a complete session with the intent %j is no money, and needs a person", async (intent, state, oddity) => {
    expect(await lookUp(paidSession(intent))).toMatchObject({
      state,
      payments: [],
      oddities: [expect.stringMatching(oddity)],
    });
  });

  test("the released part of a hold is not a refund, and an equal real refund is", async () => {
    const refund = { amount: 999, status: "succeeded" };
    const data = [
      { ...refund, id: "re_2", balance_transaction: "txn_2" },
      { ...refund, id: "re_1", balance_transaction: null },
    ];
    const intent = { ...INTENT, capture_method: "manual", amount_received: 4000 };
    const snapshot = await lookUp({ ...paidSession(intent), refunds: { data } }, { thorough: true });
    expect(snapshot?.payments).toMatchObject([{ amountMinor: 4000, refunds: [{ reference: "re_2" }] }]);
  });

  const out = { amount: -4600, fee: 2000, currency: "eur" };
  test.each([
    ["warning_needs_response", [], "open", 0, 0],
    ["appeal_under_review", [out], "open", 4999, 0],
    ["won", [out, { ...out, amount: 4500, fee: 0 }], "won", 0, 0],
    ["prevented", [], "won", 0, 0],
    ["prevented", [out], "lost", 4999, 0],
    ["in_arbitration", [out], "open", 4999, 1],
  ])("a dispute that is %s with the movements %j", async (word, balance_transactions, status, withdrawnMinor, odd) => {
    const data = [{ id: "du_1", amount: 4999, status: word, balance_transactions }];
    const snapshot = await lookUp({ ...paidSession(), disputes: { data } }, { thorough: true });
    expect(snapshot?.payments[0]?.disputes).toMatchObject([{ status, withdrawnMinor, amountMinor: 4999 }]);
    expect(snapshot?.payments[0]?.disputes?.filter(({ unclear }) => unclear)).toHaveLength(odd);
  });

  test.each([
    [400, { code: "charge_already_refunded" }, "rejected"],
    [400, { type: "idempotency_error" }, "unavailable"],
    [400, { code: "rate_limit" }, "throttled"],
    [400, undefined, "unavailable"],
    [403, {}, "credentials"],
    [409, { code: "idempotency_key_in_use" }, "unavailable"],
    [500, undefined, "unavailable"],
    [400, { message: "Bad pi_1_secret_hunter2", payment_intent: { client_secret: "hunter2" } }, "rejected"],
  ])("a refund answered %i %j fails as %s, with no secret", async (status, error, kind) => {
    const request = { operationId: "o1", paymentReference: "pi_1", paymentDetails: {}, reason: null };
    const io = answering(() => [status, { error }]);
    const failure = await adapter.refunds
      ?.send({ ...request, amountMinor: 100, currency: "USD" }, io)
      .catch((thrown) => thrown);
    expect(failure).toMatchObject({ kind });
    expect(inspect(failure, { depth: 9 })).not.toContain("hunter2");
  });

  test("a restricted key that may not read the account still passes", async () => {
    expect(await adapter.identify(answering(() => [403, { error: { message: "No permission" } }]))).toBeNull();
  });
});
