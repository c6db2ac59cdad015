import Stripe from "stripe";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { testClock } from "../../../../kit/testing/clock.ts";
import { DAY, HOUR, MINUTE } from "../../../../platform/time.ts";
import { stripeSimulator } from "./index.ts";

let clock;
let simulator;
let sdk;
let delivered;
let shopStatus;

beforeEach(async () => {
  clock = testClock({ frozen: true, start: Date.UTC(2027, 0, 1) });
  delivered = [];
  shopStatus = 200;
  const network = async ({ body, headers }) => {
    const { webhookSecret } = simulator.settings;
    const read = body.includes("v2.core.event") ? sdk.parseEventNotification : sdk.webhooks.constructEvent;
    const owner = read === sdk.parseEventNotification ? sdk : sdk.webhooks;
    delivered.push(read.call(owner, body, headers["stripe-signature"], webhookSecret, 300, undefined, clock.now()));
    return { status: shopStatus, headers: {}, body: "" };
  };
  simulator = stripeSimulator({ clock, network });
  simulator.webhookUrl = "http://127.0.0.1:0/webhooks";
  await simulator.listen({ manualWebhooks: true });
  const { hostname: host, port } = new URL(simulator.url);
  sdk = new Stripe(simulator.settings.secretKey, { host, port, protocol: "http", maxNetworkRetries: 0 });
});

afterEach(() => simulator.close());

const seconds = () => clock.now() / 1000;
const lines = (unit_amount, currency = "usd") => [
  { quantity: 1, price_data: { currency, unit_amount, product_data: { name: "Tea" } } },
];

function checkout(attempt_id, more = {}, options = undefined) {
  const metadata = { attempt_id };
  const success_url = "https://shop.example/back?session={CHECKOUT_SESSION_ID}";
  const params = {
    mode: "payment",
    managed_payments: { enabled: false },
    line_items: lines(5000),
    metadata,
    payment_intent_data: { metadata },
    success_url,
  };
  return sdk.checkout.sessions.create({ ...params, ...more }, options);
}

async function paid(attemptId = "a1") {
  await checkout(attemptId);
  return simulator.pay(attemptId).paymentReference;
}

async function events() {
  await simulator.webhooks.deliverDue();
  return delivered.splice(0);
}

const eventTypes = async () => (await events()).map(({ type }) => type);
const withFee = { expand: ["payment_intent.latest_charge.balance_transaction"] };

describe("checkout", () => {
  test("has no intent until the buyer tries, then is paid once and announced", async () => {
    const session = await checkout("a1");
    expect(session).toMatchObject({ status: "open", payment_status: "unpaid", payment_intent: null, livemode: false });
    expect(simulator.pay("a1", { outcome: "declined" })).toEqual({ paymentReference: null, browserReturn: null });
    const { paymentReference, browserReturn } = simulator.pay("a1");
    expect(browserReturn.url).toBe(`https://shop.example/back?session=${session.id}`);
    expect(simulator.pay("a1")).toBeNull();
    expect(await sdk.checkout.sessions.retrieve(session.id, withFee)).toMatchObject({
      status: "complete",
      payment_status: "paid",
      payment_intent: {
        id: paymentReference,
        amount_received: 5000,
        latest_charge: { balance_transaction: { fee: 175 } },
      },
    });
    const charges = await sdk.charges.list({ payment_intent: paymentReference });
    expect(charges.data.map(({ status }) => status)).toEqual(["succeeded", "failed"]);
    expect(await eventTypes()).toEqual([
      "payment_intent.payment_failed",
      "payment_intent.succeeded",
      "checkout.session.completed",
    ]);
    expect(simulator.webhooks.raised.at(-1).request().body.length).toBeGreaterThan(2500);
    expect(simulator.books()).toMatchObject([{ reference: paymentReference, attemptId: "a1", feeMinor: 175 }]);
  });

  test.each(["succeeded", "failed"])("completes unpaid with a slow payment that later has %s", async (outcome) => {
    await checkout("a1");
    expect(simulator.pay("a1", { outcome: "slow" }).paymentReference).toBeNull();
    expect((await events()).at(-1).data.object).toMatchObject({ status: "complete", payment_status: "unpaid" });
    simulator.clear("a1", outcome);
    expect((await eventTypes()).at(-1)).toBe(`checkout.session.async_payment_${outcome}`);
    expect(simulator.books()).toHaveLength(outcome === "succeeded" ? 1 : 0);
  });

  test("expires on request or by the clock, and only while open", async () => {
    const [first, second] = [await checkout("a1"), await checkout("a2", { expires_at: seconds() + 1800 })];
    await sdk.checkout.sessions.expire(first.id);
    await expect(sdk.checkout.sessions.expire(first.id)).rejects.toMatchObject({ statusCode: 400 });
    clock.advance(30 * MINUTE);
    expect([simulator.pay("a1"), simulator.pay("a2")]).toEqual([null, null]);
    expect((await events()).map(({ data }) => data.object.id)).toEqual([first.id, second.id]);
    expect(simulator.webhooks.nextDueAt()).toBeNull();
  });

  test("gives an embedded session a client secret and no page", async () => {
    const embedded = { ui_mode: "embedded_page", success_url: undefined, redirect_on_completion: "never" };
    expect(await checkout("a1", embedded)).toMatchObject({
      url: null,
      client_secret: expect.stringMatching(/_secret_/),
    });
    expect(simulator.pay("a1")).toEqual({ paymentReference: expect.stringMatching(/^pi_/), browserReturn: null });
  });

  test.each([
    [{ payment_method_types: ["card"] }, { code: "payment_method_types_no_longer_supported" }],
    [{ colour: "red" }, { code: "parameter_unknown", param: "colour" }],
    [{ line_items: lines(49) }, { code: "amount_too_small" }],
    [{ line_items: lines(550, "isk") }, { param: "line_items" }],
    [{ line_items: lines("1.5") }, { param: "line_items[0][price_data][unit_amount]" }],
    [{ expires_at: 1 }, { param: "expires_at" }],
    [{ ui_mode: "embedded" }, { param: "ui_mode" }],
    [{ success_url: "nowhere" }, { param: "success_url" }],
    [{ customer: "cus_0" }, { code: "resource_missing" }],
    [{ expand: ["payment_intent.colour"] }, { param: "expand" }],
  ])("refuses %j", async (params, error) => {
    await expect(checkout("a1", params)).rejects.toMatchObject({ statusCode: 400, ...error });
    expect((await sdk.checkout.sessions.list()).data).toEqual([]);
  });
});

describe("reads", () => {
  test("page through a window, newest first, with expansions", async () => {
    const references = [];
    for (let number = 0; number < 7; number++) {
      references.unshift(await paid(`a${number}`));
      clock.advance(MINUTE);
    }
    const created = { gte: seconds() - 360, lt: seconds() - 60 };
    const listed = await sdk.checkout.sessions
      .list({ created, limit: 2, expand: ["data.payment_intent"] })
      .autoPagingToArray({ limit: 100 });
    expect(listed.map((session) => session.payment_intent.id)).toEqual(references.slice(1, 6));
    const newer = await sdk.paymentIntents.list({ ending_before: references[3], limit: 2 });
    expect([newer.data.map(({ id }) => id), newer.has_more]).toEqual([references.slice(1, 3), true]);
  });

  test("lag on request, and search lags further by itself", async () => {
    const { id } = await checkout("a1");
    clock.advance(MINUTE);
    simulator.pay("a1");
    simulator.faults.lagMs = 1000;
    const search = async () => (await sdk.paymentIntents.search({ query: "metadata['attempt_id']:'a1'" })).data;
    expect(await sdk.checkout.sessions.retrieve(id)).toMatchObject({ status: "open", payment_intent: null });
    clock.advance(1000);
    expect([(await sdk.checkout.sessions.retrieve(id)).status, await search()]).toEqual(["complete", []]);
    clock.advance(MINUTE);
    expect(await search()).toMatchObject([{ status: "succeeded" }]);
  });

  test("show a late fee only after charge.updated", async () => {
    simulator.faults.feeDelayMs = HOUR;
    await paid();
    expect((await sdk.charges.list()).data[0].balance_transaction).toBeNull();
    clock.advance(HOUR);
    expect((await eventTypes()).at(-1)).toBe("charge.updated");
    const { data } = await sdk.balanceTransactions.list({ expand: ["data.source"] });
    expect(data).toMatchObject([
      { fee: 175, net: 4825, source: { object: "charge", balance_transaction: data[0].id } },
    ]);
  });

  test("name the account, and refuse an unknown id", async () => {
    expect((await sdk.accounts.retrieveCurrent()).id).toMatch(/^acct_/);
    await expect(sdk.paymentIntents.retrieve("pi_0")).rejects.toMatchObject({
      statusCode: 404,
      code: "resource_missing",
    });
  });
});

describe("idempotency keys", () => {
  const key = { idempotencyKey: "k1" };

  test("replay the old answer for 24 hours, and refuse other parameters", async () => {
    const first = await checkout("a1", {}, key);
    simulator.pay("a1");
    clock.advance(DAY - 1);
    const again = await checkout("a1", {}, key);
    expect([again.id, again.status, again.lastResponse.headers["idempotent-replayed"]]).toEqual([
      first.id,
      "open",
      "true",
    ]);
    await expect(checkout("a2", {}, key)).rejects.toMatchObject({ type: "StripeIdempotencyError" });
    clock.advance(1);
    expect((await checkout("a1", {}, key)).id).not.toBe(first.id);
  });

  test("replay a 500 although the refund was made", async () => {
    const params = { payment_intent: await paid(), amount: 100 };
    simulator.faults.api = () => "error_after";
    await expect(sdk.refunds.create(params, key)).rejects.toMatchObject({ statusCode: 500 });
    simulator.faults.api = () => undefined;
    await expect(sdk.refunds.create(params, key)).rejects.toMatchObject({ statusCode: 500 });
    expect(simulator.books()[0].refunds).toHaveLength(1);
  });

  test("answer 409 while the first call is still running", async () => {
    let release;
    simulator.faults.api = () => (release ? undefined : new Promise((resolve) => (release = resolve)));
    const first = checkout("a1", {}, key).then(({ id }) => id);
    await expect.poll(() => release).toBeDefined();
    await expect(checkout("a1", {}, key)).rejects.toMatchObject({ statusCode: 409, code: "idempotency_key_in_use" });
    release();
    expect(await first).toBe((await checkout("a1", {}, key)).id);
  });
});

describe("refunds and disputes", () => {
  test("a refund can fail after succeeding, and its sum can be refunded again", async () => {
    const payment_intent = await paid();
    const refund = await sdk.refunds.create({ payment_intent, amount: 3000, metadata: { operation_id: "op1" } });
    expect([refund.status, refund.livemode]).toEqual(["succeeded", undefined]);
    await expect(sdk.refunds.create({ payment_intent, amount: 2001 })).rejects.toMatchObject({ param: "amount" });
    expect(simulator.refund(payment_intent, 2001)).toBeNull();
    simulator.settleRefund(refund.id, "failed");
    expect((await eventTypes()).at(-1)).toBe("refund.failed");
    simulator.faults.slowRefunds = true;
    simulator.refund(payment_intent, 5000);
    await expect(sdk.refunds.create({ payment_intent })).rejects.toMatchObject({ code: "charge_already_refunded" });
    expect(simulator.books()[0].refunds).toMatchObject([
      { operationId: "op1", status: "failed" },
      { operationId: null, status: "pending" },
    ]);
    expect((await sdk.balanceTransactions.list()).data.map(({ amount }) => amount)).toEqual([-5000, 3000, -3000, 5000]);
    const charge = await sdk.charges.retrieve(refund.charge, { expand: ["refunds"] });
    expect(charge).toMatchObject({ refunded: true, refunds: { total_count: 2 } });
  });

  test("a dispute takes the money and a fee, blocks refunds, and can be won after a loss", async () => {
    const payment_intent = await paid();
    const id = simulator.dispute(payment_intent);
    await expect(sdk.refunds.create({ payment_intent })).rejects.toMatchObject({ code: "charge_disputed" });
    simulator.settleDispute(id, "lost");
    expect(simulator.books()[0].disputes).toMatchObject([{ status: "lost", withdrawnMinor: 5000 }]);
    simulator.settleDispute(id, "won");
    const [dispute] = (await sdk.disputes.list({ payment_intent })).data;
    expect(dispute.balance_transactions.map(({ net }) => net)).toEqual([-6500, 5000]);
    expect(simulator.books()).toMatchObject([{ feeMinor: 1675, disputes: [{ status: "won", withdrawnMinor: 0 }] }]);
  });
});

describe("saved cards and holds", () => {
  async function savedCard() {
    const { id: customer } = await sdk.customers.create({ email: "buyer@shop.example" });
    const setup = { mode: "setup", currency: "usd", customer, line_items: undefined, payment_intent_data: undefined };
    const { id } = await checkout("save", setup);
    simulator.pay("save");
    const session = await sdk.checkout.sessions.retrieve(id, { expand: ["setup_intent"] });
    return { amount: 900, currency: "usd", customer, payment_method: session.setup_intent.payment_method };
  }

  test("an intent succeeds once, and a detached card is refused", async () => {
    const terms = await savedCard();
    const { id } = await sdk.paymentIntents.create(terms);
    const confirm = () => sdk.paymentIntents.confirm(id, { off_session: true });
    expect((await confirm()).status).toBe("succeeded");
    await expect(confirm()).rejects.toMatchObject({ code: "payment_intent_unexpected_state" });
    await sdk.paymentMethods.detach(terms.payment_method);
    await expect(sdk.paymentIntents.create(terms)).rejects.toMatchObject({ param: "payment_method" });
    expect(simulator.books()).toHaveLength(1);
  });

  test.each([
    ["declined", "insufficient_funds"],
    ["declined_for_good", "stolen_card"],
    ["needs_buyer", "authentication_required"],
  ])("%s is a 402 that holds the intent", async (outcome, decline_code) => {
    simulator.cardOutcome = outcome;
    const charging = sdk.paymentIntents.create({ ...(await savedCard()), confirm: true, off_session: true });
    const payment_intent = { status: "requires_payment_method" };
    await expect(charging).rejects.toMatchObject({ statusCode: 402, decline_code, payment_intent });
  });

  test("a widget's setup intent is finished by the buyer, or cancelled before that", async () => {
    const create = (attempt_id) => sdk.setupIntents.create({ metadata: { attempt_id } });
    const [kept, dropped] = [await create("a1"), await create("a2")];
    await sdk.setupIntents.cancel(dropped.id);
    expect([simulator.pay("a1"), simulator.pay("a2")]).toEqual([{ paymentReference: null, browserReturn: null }, null]);
    await expect(sdk.setupIntents.cancel(kept.id)).rejects.toMatchObject({ code: "setup_intent_unexpected_state" });
  });

  test("a hold is captured in part, cancelled, or lapses after a week", async () => {
    const hold = {
      amount: 900,
      currency: "usd",
      capture_method: "manual",
      payment_method: "pm_card_visa",
      confirm: true,
    };
    const [taken, dropped, left] = await Promise.all([1, 2, 3].map(() => sdk.paymentIntents.create(hold)));
    expect([taken.status, simulator.books()]).toEqual(["requires_capture", []]);
    await expect(sdk.paymentIntents.capture(taken.id, { amount_to_capture: 901 })).rejects.toThrow("at most 900");
    await sdk.paymentIntents.capture(taken.id, { amount_to_capture: 600 });
    await sdk.paymentIntents.cancel(dropped.id);
    clock.advance(7 * DAY);
    const after = await Promise.all([taken, dropped, left].map(({ id }) => sdk.paymentIntents.retrieve(id)));
    expect(after.map((intent) => `${intent.status} ${intent.cancellation_reason}`)).toEqual([
      "succeeded null",
      "canceled null",
      "canceled automatic",
    ]);
    expect(simulator.books()).toMatchObject([{ amountMinor: 600, refunds: [] }]);
  });
});

describe("webhooks", () => {
  const payElsewhere = () => simulator.payElsewhere({ amountMinor: 700, currency: "EUR" });

  test("are retried three times in a sandbox, under one id and signed afresh", async () => {
    shopStatus = 500;
    payElsewhere();
    for (let due = clock.now(); due !== null; due = simulator.webhooks.nextDueAt()) {
      clock.advance(due - clock.now());
      await simulator.webhooks.deliverDue();
    }
    expect(delivered.map(({ id }) => id)).toEqual(Array(4).fill(delivered[0].id));
  });

  test.each([
    ["snapshot", "payment_intent.succeeded"],
    ["thin", "v1.payment_intent.succeeded"],
  ])("can have a %s twin under another id", async (twin, type) => {
    simulator.quirks.twinEvents = twin;
    const reference = payElsewhere();
    const [first, second] = await events();
    expect([second.type, (second.related_object ?? second.data.object).id]).toEqual([type, reference]);
    expect(second.id).not.toBe(first.id);
  });

  test("carry one signature for each secret while it is rolled", async () => {
    simulator.quirks.previousWebhookSecret = "whsec_old";
    payElsewhere();
    expect(simulator.webhooks.raised[0].request().headers["stripe-signature"]).toMatch(/^t=\d+(,v1=\w{64}){2}$/);
    expect(await events()).toHaveLength(1);
  });
});
