import { expect, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { Rig } from "../../../kit/conformance/rig.ts";
import { stitch } from "./index.ts";
import { stitchSimulator } from "./simulator/index.ts";

/** Keeps the inputs that are sent, and lets `edit` change the text of answers. */
function rigWith(quirks = {}, edit = (body) => body) {
  const rig = new Rig({ adapter: stitch, simulator: (options) => stitchSimulator({ ...options, quirks }) });
  const inputs = [];
  const { request } = rig.io;
  rig.io.request = async (sent) => {
    const input = sent.url.endsWith("/graphql") && JSON.parse(sent.body).variables.input;
    if (input) inputs.push(input);
    const response = await request(sent);
    return { ...response, body: edit(response.body) };
  };
  return Object.assign(rig, { inputs });
}

const charge = async (rig) => (await prepareCharge(rig, await saveCard(rig))).send();

test("a consent opens the series that its charges continue", async () => {
  const rig = rigWith();
  expect(await charge(rig)).toMatchObject({ state: "succeeded" });
  const agreement = { reference: rig.inputs[0].externalReference, variability: "Variable" };
  expect(rig.inputs.map(({ paymentMethods }) => paymentMethods.card.recurringPayment)).toEqual([
    { source: "payer", agreement },
    { source: "merchant", agreement },
  ]);
});

test("where Stitch won't show its schema, nothing is guessed and the card is still charged", async () => {
  const rig = rigWith();
  const errors = [{ message: "Introspection is off.", extensions: { code: "GRAPHQL_VALIDATION_FAILED" } }];
  const refusal = { status: 400, headers: {}, body: JSON.stringify({ errors }) };
  rig.intercept = ({ body }) => (body?.includes("__type(") ? refusal : undefined);
  expect(await charge(rig)).toMatchObject({ state: "succeeded" });
  expect(JSON.stringify(rig.inputs)).not.toContain("agreement");
});

test("where a token must come alone, the charge is put off and then goes through", async () => {
  const rig = rigWith({ takesTokenAlone: true });
  const { send, timesDone } = await prepareCharge(rig, await saveCard(rig));
  await rig.fails(send(), "throttled");
  expect(await send()).toMatchObject({ state: "succeeded" });
  expect(timesDone()).toBe(1);
});

test.each(["invalidCardError", "invalidConsentRequest", "authorizationFailed"])(
  "a card that fails for good with %s is not tried again",
  async (finalReason) => {
    const rig = rigWith({ finalReason });
    rig.simulator.cardOutcome = "declined_for_good";
    expect(await charge(rig)).toMatchObject({ declines: [{ code: finalReason, retry: "never" }] });
  },
);

test("a transaction that fails on our input is no decline", async () => {
  const rig = rigWith({}, (body) => body.replaceAll("insufficientFunds", "invalidInputError"));
  rig.simulator.cardOutcome = "declined";
  const { state, refusal, declines } = await charge(rig);
  expect([state, refusal, declines]).toEqual(["closed", expect.stringContaining("invalidInputError"), undefined]);
});

test("a paused consent keeps its first payment, and gives no card", async () => {
  const rig = rigWith({}, (body) => body.replaceAll("PaymentConsentGranted", "PaymentConsentPaused"));
  const { attempt } = await rig.paid({ saveCard: true });
  const { state, oddities, card } = await rig.snapshotOf(attempt);
  expect([state, oddities, card]).toEqual(["succeeded", [], undefined]);
});

test.each(["PaymentFailed", "BankError"])("a %s event is a failed try", async (declineEvent) => {
  const rig = rigWith({ declineEvent });
  const { attempt } = await rig.open();
  rig.simulator.pay(attempt.id, { outcome: "declined" });
  expect(await rig.snapshotOf(attempt)).toMatchObject({
    state: "failed",
    payable: true,
    declines: [{ code: declineEvent }],
  });
});
