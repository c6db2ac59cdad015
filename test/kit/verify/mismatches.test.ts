// Each plant changes what passes between the adapter and its provider, as a provider that differs from our simulator would.
import { expect, test } from "vitest";
import { systemNetwork } from "../../../src/platform/network.ts";
import { createBench, ended } from "./support.ts";

const matches = (route, { method, url }) => route.test(`${method} ${new URL(url).pathname}`);
const asking = (route, change) => (request, ms) =>
  systemNetwork(matches(route, request) ? change(request) : request, ms);
const answering = (route, status, body) => async (request, ms) =>
  matches(route, request) ? { status, headers: {}, body: JSON.stringify(body) } : systemNetwork(request, ms);
const replying = (route, from, to) => async (request, ms) => {
  const response = await systemNetwork(request, ms);
  return matches(route, request) ? { ...response, body: response.body.replace(from, to) } : response;
};
const sending = (route, from, to) => asking(route, (request) => ({ ...request, body: request.body.replace(from, to) }));
const forgettingKeys = (route) =>
  asking(route, (request) => {
    const headers = Object.entries(request.headers).map(([name, value]) => [
      name,
      /idempoten/i.test(name) ? crypto.randomUUID() : value,
    ]);
    return { ...request, headers: Object.fromEntries(headers) };
  });
const refusal = { error: { type: "invalid_request_error", message: "Not so." } };
const emptyList = { object: "list", data: [], has_more: false };

const PLANTS = [
  ["credentials", "stripe", answering(/account/, 401, refusal)],
  ["permissions", "stripe", answering(/GET .*disputes/, 403, refusal)],
  ["checkout", "stripe", sending(/POST .*sessions$/, "mode=payment", "mode=payment&new_rule=1")],
  ["widget", "stripe", replying(/POST .*payment_intents$/, '"client_secret"', '"secret_for_client"')],
  ["closing", "stripe", answering(/expire/, 200, {})],
  ["payment", "stripe", sending(/POST .*payment_intents$/, "amount=50000", "amount=500")],
  ["look-up", "stripe", answering(/GET .*9999$/, 404, { message: "Not found" })],
  ["fee", "stripe", replying(/GET .*payment_intents\//, /"fee":\d+/g, "$&00")],
  ["checkout list", "paystack", replying(/GET \/transaction$/, /"status":"success"/g, '"status":"abandoned"')],
  ["activity list", "stripe", answering(/balance_transactions$/, 200, emptyList)],
  ["decline", "stripe", sending(/confirm/, /pm_card_visa_\w+/, "pm_card_visa")],
  ["refund", "stripe", sending(/POST .*refunds/, "amount=20000", "amount=200")],
  ["repeated refund", "stripe", forgettingKeys(/POST .*refunds/)],
  ["excess refund", "stripe", sending(/POST .*refunds/, "amount=100000", "amount=30000")],
  ["saved card", "stripe", sending(/POST .*payment_intents$/, "setup_future_usage=off_session", "")],
  ["card charge", "stripe", sending(/POST .*payment_intents$/, "amount=20000", "amount=200")],
  ["repeated charge", "stripe", payingEachRepeatAnew()],
  ["card removal", "stripe", answering(/detach/, 200, {})],
  ["card set-up", "stripe", answering(/setup_intents.*confirm/, 200, {})],
  ["reservation", "stripe", sending(/POST .*payment_intents$/, "capture_method=manual", "")],
  ["capture", "stripe", sending(/capture/, /amount_to_capture=\d+/, "")],
  ["repeated capture", "klarna", forgettingCaptures()],
  ["second capture", "klarna", releasingAfterCapture()],
  ["release", "klarna", answering(/release-remaining/, 204, {})],
  ["order", "stripe", sendingLessOnceTheEngineRuns()],
];

/** A provider that answers a charge's key, the second time, with another payment. */
function payingEachRepeatAnew() {
  const seen = new Set();
  return (request, ms) => {
    const key = request.headers["idempotency-key"];
    const isRepeat = key && seen.has(key);
    seen.add(key);
    return (isRepeat ? replying(/confirm/, /"pi_/g, '"pi_2') : systemNetwork)(request, ms);
  };
}

/** A provider that keeps neither a capture's key nor our id on it. */
function forgettingCaptures() {
  const withoutOurId = (request) => ({
    ...request,
    body: JSON.stringify({ ...JSON.parse(request.body), reference: undefined }),
  });
  return (request, ms) =>
    matches(/POST .*captures/, request) ? forgettingKeys(/./)(withoutOurId(request), ms) : systemNetwork(request, ms);
}

/** A provider whose first capture of a part is also the last. */
function releasingAfterCapture() {
  return async (request, ms) => {
    const response = await systemNetwork(request, ms);
    if (matches(/POST .*captures/, request) && request.body.includes('"captured_amount":20000')) {
      const url = request.url.replace("captures", "release-remaining-authorization");
      await forgettingKeys(/./)({ ...request, url, body: undefined }, ms);
    }
    return response;
  };
}

/** The engine's orders are the only ones with another description than the checks'. */
function sendingLessOnceTheEngineRuns() {
  return asking(/POST .*payment_intents$/, (request) =>
    /biscuits/.test(request.body)
      ? request
      : { ...request, body: request.body.replace("amount=50000", "amount=40000") },
  );
}

test.each(PLANTS)("a mismatch fails %s", async (check, provider, network) => {
  const recording = await (await createBench(provider)).run({ network });
  expect(ended(recording, "failed")).toHaveProperty([check]);
  expect(recording.checks.find(({ name }) => name === check).exchanges).not.toEqual([]);
});

test("every check has a plant", async () => {
  const names = await Promise.all(
    ["stripe", "klarna"].map(async (name) => (await (await createBench(name)).run()).checks),
  );
  expect(new Set(names.flat().map(({ name }) => name))).toEqual(new Set([...PLANTS.map(([name]) => name), "webhook"]));
});

test("the webhook check tells a wrong secret from silence", async () => {
  const wrong = await createBench("stripe", { settings: { webhookSecret: "whsec_another" } });
  expect(ended(await wrong.run(), "failed")).toEqual({ webhook: expect.stringMatching(/came, and was refused/) });
  const silent = await createBench("stripe");
  silent.simulator.faults.webhook = () => ({ copies: 0, delayMs: 0 });
  expect(ended(await silent.run(), "failed")).toEqual({ webhook: expect.stringMatching(/did not come/) });
});

test("a provider that says the account is live ends the run before any payment", async () => {
  const { run, simulator } = await createBench("stripe");
  const recording = await run({ network: replying(/GET/, /"livemode":false/g, '"livemode":true') });
  expect(ended(recording, "failed")).toEqual({ checkout: expect.stringMatching(/is live/) });
  expect(simulator.books()).toEqual([]);
});

test.each(["stripe", "paystack", "klarna"])("reads at %s that trail the writes fail nothing", async (name) => {
  const { run, simulator } = await createBench(name);
  simulator.faults.lagMs = 5000;
  expect(ended(await run(), "failed")).toEqual({});
});

test.each([
  ["change list", answering(/voidedpurchases/, 200, { voidedPurchases: "none" })],
  ["purchase", replying(/subscriptionsv2/, /SUBSCRIPTION_STATE_ACTIVE/, "SUBSCRIPTION_STATE_NEW")],
  ["access", answering(/acknowledge/, 200, {})],
])("a store's mismatch fails %s", async (check, planted) => {
  const { run, simulator } = await createBench("google-play");
  const purchase = { customerId: "buyer-1", proof: simulator.proof(simulator.buy({ customerId: "buyer-1" })) };
  // The check of the credentials reads one row of the same list.
  const network = (request, ms) => (/maxResults=1$/.test(request.url) ? systemNetwork : planted)(request, ms);
  expect(ended(await run({ network, purchase }), "failed")).toHaveProperty([check]);
});
