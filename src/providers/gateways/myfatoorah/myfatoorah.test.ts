import { describe, expect, it } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { AMOUNT_MINOR, allPages, present, Rig, START } from "../../../kit/conformance/rig.ts";
import { systemNetwork } from "../../../platform/network.ts";
import { HOUR, MINUTE } from "../../../platform/time.ts";
import type { Subject } from "../../contract/messages.ts";
import { myfatoorah } from "./index.ts";
import { myfatoorahSimulator, type Quirks } from "./simulator/index.ts";

const rigWith = (quirks: Partial<Quirks> = {}) =>
  new Rig({ adapter: myfatoorah, simulator: (options) => myfatoorahSimulator({ ...options, quirks }) });
const lookBy = (rig: Rig, subject: Subject) =>
  rig.adapter.lookUp({ ...subject, attempt: null, thorough: false, deliveries: async () => [] }, rig.io);

/** One tab is still at the bank when another pays. The first then clears too. */
async function paidTwice() {
  const rig = rigWith();
  const { attempt } = await rig.open();
  rig.simulator.pay(attempt.id, { outcome: "slow" });
  const first = (await rig.pay(attempt)).payment.reference;
  rig.clock.advance(MINUTE);
  rig.simulator.clear(attempt.id, "succeeded");
  const second = present(
    rig.simulator.books().find(({ reference }) => reference !== first),
    "second payment",
  ).reference;
  return { rig, attempt, first, second };
}

describe("an invoice that is paid twice", () => {
  it("shows both payments from any one id, in its webhooks and in reconciliation", async () => {
    const { rig, attempt, first, second } = await paidTwice();
    const both = [first, second].map((reference) => ({ reference, amountMinor: AMOUNT_MINOR }));
    for (const subject of [
      { attemptId: attempt.id },
      { checkoutId: String(attempt.checkoutId) },
      { paymentReference: first },
      { paymentReference: second },
    ]) {
      expect(await lookBy(rig, subject)).toMatchObject({ attemptId: attempt.id, payments: both, oddities: [] });
    }
    const messages = await Promise.all(rig.deliveries(attempt.id).map((each) => rig.message(each)));
    expect(messages.map(({ claim }) => claim?.reference)).toEqual([first, second]);
    expect(messages[0]?.key).not.toBe(messages[1]?.key);
    const activity = await allPages(rig.adapter.listActivity?.({ from: START, to: START + HOUR }, rig.io));
    expect(activity.map(({ claim }) => claim.reference)).toEqual([second, first]);
  });

  it("gives each payment its own sum and fee", async () => {
    const rig = rigWith({ paysTwice: true });
    const { attempt } = await rig.paid();
    rig.simulator.pay(attempt.id, { amountMinor: 1005 });
    const booked = rig.simulator
      .books()
      .map(({ amountMinor, feeMinor }) => ({ amountMinor, fee: { amountMinor: feeMinor } }));
    expect(booked).toHaveLength(2);
    expect((await rig.snapshotOf(attempt)).payments).toMatchObject(booked);
  });

  it("keeps our refund, and a dispute, on the right payment", async () => {
    const { rig, attempt, first, second } = await paidTwice();
    const refund = { operationId: rig.newId(), amountMinor: AMOUNT_MINOR };
    await rig.adapter.refunds?.send(
      { ...refund, currency: "KWD", paymentReference: second, paymentDetails: {}, reason: null },
      rig.io,
    );
    const reference = rig.simulator.dispute(first);
    expect(await lookBy(rig, { attemptId: attempt.id })).toMatchObject({
      oddities: [],
      payments: [
        { reference: first, refunds: [], disputes: [{ reference }] },
        { reference: second, refunds: [refund], disputes: [] },
      ],
    });
  });

  it("books a refund from the portal once, and asks a person whose it is", async () => {
    const { rig, attempt, second } = await paidTwice();
    const reference = String(rig.simulator.refund(second, 1005));
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      payments: [{ refunds: [{ reference, amountMinor: 1005 }] }, { refunds: [] }],
      oddities: [expect.stringContaining(reference)],
    });
    attempt.details.firstPaymentId = second;
    expect((await rig.snapshotOf(attempt)).payments).toMatchObject([{ refunds: [] }, { refunds: [{ reference }] }]);
  });
});

it("finds a success that KNET first reported as a failure", async () => {
  const rig = rigWith({ correctsResults: true });
  const { attempt } = await rig.open();
  rig.simulator.pay(attempt.id, { outcome: "declined" });
  const declined = (await rig.snapshotOf(attempt)).declines?.[0];
  expect((await rig.pay(attempt)).payment).toMatchObject({ reference: declined?.reference, method: { type: "knet" } });
});

it("finds the success when the browser returns from a failed try", async () => {
  const rig = rigWith();
  const { attempt } = await rig.open();
  const back = rig.simulator.pay(attempt.id, { outcome: "declined" })?.browserReturn;
  await rig.pay(attempt);
  const paymentReference = String(new URL(String(back?.url)).searchParams.get("paymentId"));
  expect(await lookBy(rig, { paymentReference })).toMatchObject({
    state: "succeeded",
    payments: { length: 1 },
    declines: [{ reference: paymentReference }],
  });
});

it("finds both invoices that carry one identifier, the ordinary one in one call", async () => {
  const rig = rigWith();
  const { attempt, payment } = await rig.paid();
  const paymentReference = rig.simulator.payElsewhere({ amountMinor: 1, currency: "KWD", attemptId: attempt.id });
  const calls = rig.simulator.calls.length;
  expect((await rig.payment(attempt, false)).reference).toBe(payment.reference);
  expect(rig.simulator.calls).toHaveLength(calls + 1);
  expect((await rig.lookUp(attempt, { paymentReference }))?.payments).toMatchObject([{ reference: paymentReference }]);
});

it("stops waiting for a shut tab, lets the invoice expire, and still sees late money", async () => {
  const rig = rigWith();
  const { attempt } = await rig.open();
  rig.simulator.pay(attempt.id, { outcome: "slow" });
  for (const state of ["processing", "open", "closed"]) {
    expect((await rig.snapshotOf(attempt)).state).toBe(state);
    rig.clock.advance(31 * MINUTE);
  }
  expect(rig.simulator.pay(attempt.id)).toBeNull();
  rig.simulator.clear(attempt.id, "succeeded");
  expect((await rig.snapshotOf(attempt)).state).toBe("succeeded");
});

describe("saved cards", () => {
  it("names the customer only when a card is to be saved", async () => {
    const rig = rigWith();
    const bodies: string[] = [];
    rig.intercept = ({ body }) => void bodies.push(String(body));
    const customer = { id: "buyer", email: null, providerId: "customer-key" };
    for (const saveCard of [false, true]) await rig.open({ kind: "widget", customer, saveCard });
    expect(bodies.map((body) => JSON.parse(body).Customer.Reference)).toEqual([undefined, "customer-key"]);
  });

  it("still takes the payment where only the embedded form saves cards", async () => {
    const rig = rigWith({ hostedPageSavesCards: false });
    const saving = { saveCard: true, customer: { id: "buyer", email: null, providerId: "customer-key" } };
    expect((await rig.snapshotOf((await rig.paid(saving)).attempt)).card).toBeUndefined();
    expect((await rig.snapshotOf((await rig.paid({ ...saving, kind: "widget" })).attempt)).card?.token).toMatch(
      /^TKN-/,
    );
  });

  it.each([
    ["succeeded", "succeeded"],
    ["needs_buyer", "failed"],
  ] as const)("settles a charge that ends %s by looking, after its reply is lost", async (outcome, state) => {
    const rig = rigWith({ keys: "none" });
    const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
    rig.simulator.cardOutcome = outcome;
    rig.simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    await rig.fails(send(), "unavailable");
    rig.clock.advance(HOUR);
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state, payable: false });
  });
});

describe("the simulator", () => {
  const create = async (rig: Rig, amount: string) => {
    const headers = { authorization: `Bearer ${rig.settings.apiKey}`, "idempotency-key": "one" };
    const request = { method: "POST", url: "/v3/payments", headers, body: `{"Order":{"Amount":${amount}}}` } as const;
    return JSON.parse((await rig.simulator.handle(request)).body).Data?.InvoiceId;
  };

  it("answers a key with its first answer for 250 minutes, whatever the body", async () => {
    const rig = rigWith();
    expect(await create(rig, "0.0001")).toBeUndefined();
    const first = await create(rig, "800");
    expect(await create(rig, "1000")).toBe(first);
    rig.clock.advance(250 * MINUTE);
    expect(Number(await create(rig, "1000"))).toBeGreaterThan(Number(first));
  });

  it("can forget a key whose request failed, which is why no charge is sent again", async () => {
    const rig = rigWith({ keys: "successes_only" });
    const { send, timesDone } = await prepareCharge(rig, await saveCard(rig));
    rig.simulator.faults.api = () => "error_after";
    for (const _ of [1, 2]) await rig.fails(send(), "unavailable");
    expect(timesDone()).toBe(2);
    expect(rig.adapter.cards?.keyLifetimeMs).toBe(0);
  });

  it("can turn away a request whose key is in use", async () => {
    const rig = rigWith({ locksKeys: true });
    const { send, timesDone } = await prepareCharge(rig, await saveCard(rig));
    let resume = () => {};
    rig.simulator.faults.api = () =>
      new Promise((resolve) => {
        resume = () => resolve(undefined);
      });
    const held = send();
    rig.simulator.faults.api = () => undefined;
    await rig.fails(send(), "unavailable");
    resume();
    await held;
    expect(timesDone()).toBe(1);
  });

  it("takes a payment of 1.005 dinars on its page, over HTTP", async () => {
    const rig = rigWith();
    await rig.simulator.listen({ manualWebhooks: true });
    try {
      const adapter = myfatoorah(rig.simulator.settings as never);
      Object.assign(rig, { adapter }).io.request = (request) => systemNetwork(request, 5000);
      const { attempt, checkout } = await rig.open({ amountMinor: 1005 });
      const url = checkout.action.kind === "redirect" ? checkout.action.url : "";
      expect((await systemNetwork({ method: "GET", url }, 5000)).body).toContain("1.005 KWD");
      const { headers } = await systemNetwork({ method: "POST", url, body: "outcome=succeeded" }, 5000);
      const payment = await rig.payment(attempt);
      expect(payment.amountMinor).toBe(1005);
      expect(headers.location).toContain(`/return?paymentId=${payment.reference}`);
    } finally {
      await rig.simulator.close();
    }
  });
});
