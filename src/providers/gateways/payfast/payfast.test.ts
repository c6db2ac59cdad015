import { existsSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { systemNetwork } from "../../../platform/network.ts";
import { HOUR } from "../../../platform/time.ts";
import { formPost } from "../../simulator-kit/index.ts";
import { payfast } from "./index.ts";
import { payfastSimulator } from "./simulator/index.ts";

const SAMPLES = new URL("../../../../../shared/providers/vectors/payfast/api-samples.json", import.meta.url);
const rigWith = (quirks = {}) =>
  new Rig({ adapter: payfast, simulator: (options) => payfastSimulator({ ...options, quirks }) });
const reply = (body, status = 200) => ({
  status,
  headers: {},
  body: typeof body === "string" ? body : JSON.stringify(body),
});
const references = (snapshot) => snapshot.payments.map(({ reference }) => reference);

/** A paid attempt that the history doesn't show yet, and the look-up that its notification asks for. */
async function notified() {
  const rig = rigWith();
  const { attempt } = await rig.open();
  rig.simulator.faults.lagMs = HOUR;
  const { paymentReference } = rig.simulator.pay(attempt.id);
  const { body } = rig.deliveries(attempt.id)[0];
  const lookUp = (bodies = [body]) => rig.lookUp(attempt, { paymentReference, deliveries: async () => bodies });
  return { rig, body, lookUp };
}

describe("confirming a notification", () => {
  test("takes one call, however many copies came", async () => {
    const { rig, body, lookUp } = await notified();
    expect((await lookUp([body, body])).payments).toMatchObject([{ amountMinor: 50_000, fee: { amountMinor: 2070 } }]);
    expect(rig.simulator.calls.map(({ path }) => path)).toEqual(["/eng/query/validate"]);
  });

  test("one that PayFast never sent is no money", async () => {
    const { body, lookUp } = await notified();
    expect(await lookUp([Buffer.from(String(body).replace("500.00", "900.00"))])).toBeNull();
  });

  test("only a whole first line of VALID counts, and other text means later", async () => {
    const { rig, lookUp } = await notified();
    const answer = (text) => {
      rig.intercept = ({ url }) => (url.endsWith("/validate") ? reply(text) : undefined);
      return lookUp();
    };
    expect((await answer("VALID\r\nmore")).state).toBe("succeeded");
    expect(await answer("INVALID")).toBeNull();
    for (const text of ["", "VALIDATION ERROR", "<p>VALID</p>"]) await rig.fails(answer(text), "unavailable");
  });

  test("another merchant's is no money, even if valid; an unknown status is open, with an oddity", async () => {
    const { rig, body, lookUp } = await notified();
    rig.intercept = ({ url }) => (url.endsWith("/validate") ? reply("VALID") : undefined);
    const changed = (from, to) => lookUp([Buffer.from(String(body).replace(from, to))]);
    expect(await changed(/merchant_id=\d+/, "merchant_id=10000100")).toBeNull();
    expect(await changed("COMPLETE", "REVIEW")).toMatchObject({
      state: "open",
      payments: [],
      oddities: [expect.stringContaining("REVIEW")],
    });
  });
});

test("one form paid twice is two payments: by notification, in a sweep and in both lists", async () => {
  const rig = rigWith();
  const { attempt } = await rig.open();
  const paid = [1, 2].map(() => rig.simulator.pay(attempt.id).paymentReference);
  const keys = new Set();
  for (const [index, delivery] of rig.deliveries(attempt.id).entries()) {
    const { subject, key } = await rig.message(delivery);
    keys.add(key);
    const snapshot = await rig.lookUp(attempt, { ...subject, deliveries: async () => [delivery.body] });
    expect(references(snapshot)).toEqual([paid[index]]);
  }
  expect(keys.size).toBe(2);
  expect(references(await rig.snapshotOf(attempt))).toEqual(paid);
  expect(references(await rig.lookUp(attempt, { deliveries: async () => [] }))).toEqual(paid);
  const window = { from: START, to: rig.clock.now() };
  expect((await allPages(rig.adapter.listSnapshots(window, rig.io))).map(references)).toEqual([paid]);
  expect((await allPages(rig.adapter.listActivity(window, rig.io))).map(({ claim }) => claim.reference)).toEqual(paid);
});

test("behind a new proxy, notifications are refused with the reason and the sweep still finds the payment", async () => {
  const rig = rigWith();
  const { attempt, payment } = await rig.paid();
  const strict = payfast({ ...rig.settings, sourceCheck: {} });
  expect(await rig.verify(rig.deliveries(attempt.id)[0], strict)).toMatchObject({ refused: "wrong_source" });
  const query = { attemptId: attempt.id, attempt, thorough: false, deliveries: async () => [] };
  expect((await strict.lookUp(query, rig.io)).payments).toEqual([payment]);
});

test.each([true, false])(
  "a form with its sum changed never shows as paid in full (signature required: %s)",
  async (on) => {
    const rig = rigWith({ requiresSignature: on });
    const { attempt, checkout } = await rig.open();
    const fields = Object.entries({ ...Object.fromEntries(checkout.action.fields.slice(0, -1)), amount: "5.00" });
    const visit = rig.simulator.visit({ url: checkout.action.url, fields });
    if (on) return expect(visit).rejects.toThrow("signature does not match");
    await visit;
    expect((await rig.pay(attempt)).payment.amountMinor).toBe(500);
  },
);

test("no other currency is ever sent as rand, and the pop-up needs an email", async () => {
  const rig = rigWith();
  await rig.fails(rig.open({ currency: "USD" }), "rejected");
  await rig.fails(rig.open({ amountMinor: 499 }), "rejected");
  await rig.fails(rig.open({ kind: "widget", customer: { email: null } }), "rejected");
});

test("each mode has its own site, and the sandbox has no refunds", async () => {
  const request = { kind: "hosted", attemptId: "a", amountMinor: 500, currency: "ZAR", description: "", customer: {} };
  const urls = { returnUrl: "", cancelUrl: "", webhookUrl: "" };
  for (const [mode, host] of Object.entries({ test: "sandbox.payfast.co.za", live: "www.payfast.co.za" })) {
    const adapter = payfast({ merchantId: "12345678", merchantKey: "key", passphrase: "secret", mode });
    // With no `io`, it can make no call.
    const { action } = await adapter.checkouts.create({ ...request, ...urls }, undefined);
    expect(action.url).toBe(`https://${host}/eng/process`);
    expect("refunds" in adapter).toBe(mode === "live");
  }
  const rig = rigWith();
  await rig.fails(payfast({ ...rig.settings, mode: "live" }).identify(rig.io), "credentials");
});

test("a refund that needs bank details is refused before anything is sent", async () => {
  const rig = rigWith({ fundingType: "EFT" });
  const { payment } = await rig.paid();
  expect(payment.method).toEqual({ type: "eft" });
  const request = { paymentReference: payment.reference, amountMinor: 100, reason: null };
  await expect(rig.adapter.refunds.send(request, rig.io)).rejects.toThrow("bank details");
  expect(rig.simulator.calls.filter(({ kind }) => kind === "money")).toEqual([]);
});

test.each([
  { code: 500, status: "failed", data: { response: false, message: "Application error" } },
  { code: 400, status: "failed", data: { response: false, message: "The bank timed out" } },
  { code: 200, status: "success", data: { response: "queued" } },
  { code: 200, status: "success", data: { response: "00" } },
  { code: 200, status: "success", data: {} },
  "OK",
])("a charge answered with %j is unknown, not declined", async (body) => {
  const rig = rigWith();
  const { send } = await prepareCharge(rig, await saveCard(rig));
  rig.intercept = () => reply(body);
  await rig.fails(send(), "unavailable");
});

test.each([
  ["declined", "51", "later"],
  ["needs_buyer", "05", "later"],
  ["declined_for_good", "54", "never"],
])("a charge that ends %s is a decline, though the answer says success", async (outcome, code, retry) => {
  const rig = rigWith({ declineStatus: 200 });
  const { send } = await prepareCharge(rig, await saveCard(rig));
  rig.simulator.cardOutcome = outcome;
  expect(await send()).toMatchObject({ state: "failed", declines: [{ code, retry }] });
});

test.runIf(existsSync(SAMPLES))("PayFast's sample answers", async () => {
  const samples = JSON.parse(readFileSync(SAMPLES, "utf8"));
  const rig = rigWith();
  const { attempt, payment } = await rig.paid();
  const { send } = await prepareCharge(rig, await saveCard(rig));
  rig.intercept = () => reply(samples.tokenChargeOk);
  expect(references(await send())).toEqual(["1324567"]);
  rig.intercept = () => reply(samples.tokenChargeRefused, 400);
  expect((await send()).declines).toMatchObject([{ code: "4", retry: "never" }]);
  rig.intercept = ({ url }) => (url.includes("/refunds/") ? reply(samples.refundLedger) : undefined);
  expect((await rig.payment(attempt)).refunds).toMatchObject([{ amountMinor: 1000 }, { amountMinor: 2000 }]);
  const refund = () => rig.adapter.refunds.send({ paymentReference: payment.reference, amountMinor: 500 }, rig.io);
  rig.intercept = () => reply(samples.refundQuery);
  await expect(refund()).rejects.toThrow("bank details");
  rig.intercept = ({ method }) => (method === "POST" ? reply(samples.refundCreateOk) : undefined);
  expect(await refund()).toBeNull();
});

test("over HTTP, a buyer pays on the hosted page and the saved card is removed", async () => {
  const rig = rigWith();
  await rig.simulator.listen({ manualWebhooks: true });
  onTestFinished(() => rig.simulator.close());
  const adapter = payfast(rig.simulator.settings);
  const io = { ...rig.io, request: (request) => systemNetwork(request, 5000) };
  Object.assign(rig, { adapter, io });
  const { attempt, checkout } = await rig.open({ saveCard: true });
  const { location } = (await io.request(formPost(checkout.action.url, checkout.action.fields))).headers;
  const back = await io.request(formPost(location, { outcome: "succeeded" }));
  expect(back.headers.location).toBe("https://shop.example/pay/token/return");
  const { card, payments } = await rig.snapshotOf(attempt, true);
  expect(payments).toMatchObject([{ amountMinor: 50_000, method: { type: "card" } }]);
  await adapter.cards.remove(card, io);
  expect(rig.simulator.webhooks.raised.map(({ type }) => type)).toEqual(["COMPLETE", "CANCELLED"]);
});
