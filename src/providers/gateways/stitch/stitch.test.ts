import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { AMOUNT_MINOR, allPages, type Paid, present, Rig, START } from "../../../kit/conformance/rig.ts";
import { DAY, HOUR } from "../../../platform/time.ts";
import { type StitchSettings, stitch } from "./index.ts";
import { money, moneyInput } from "./objects.ts";
import { type Quirks, stitchSimulator } from "./simulator/index.ts";

function rigWith(quirks: Partial<Quirks> = {}, changes: Partial<StitchSettings> = {}) {
  return new Rig({
    adapter: (settings: StitchSettings) => stitch({ ...settings, ...changes }),
    simulator: (options) => stitchSimulator({ ...options, quirks }),
  });
}

function answerWith(rig: Rig, body: unknown, status = 200) {
  rig.intercept = () => ({ status, headers: {}, body: JSON.stringify(body) });
}

/** Edits the text of the simulator's answers, for what it never says itself. */
function rewrite(rig: Rig, from: string, to: string) {
  const { request } = rig.io;
  rig.io.request = async (sent) => {
    const response = await request(sent);
    return { ...response, body: response.body.replaceAll(from, to) };
  };
}

function refund(rig: Rig, { payment }: Paid, operationId = rig.newId()) {
  const { reference: paymentReference, details: paymentDetails = {} } = payment;
  const request = { operationId, paymentReference, paymentDetails, amountMinor: 100, currency: "ZAR", reason: null };
  return present(rig.adapter.refunds, "refunds").send(request, rig.io);
}

function afterRestore(rig: Rig, subject: object) {
  return rig.adapter.lookUp({ ...subject, attempt: null, thorough: true, deliveries: async () => [] }, rig.io);
}

describe("a completed bank payment", () => {
  test("is processing until it arrives, and fails after a week without a case", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { outcome: "slow" });
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", payable: false, payments: [] });
    rig.clock.advance(7 * DAY);
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      state: "failed",
      payable: false,
      payments: [],
      oddities: [],
    });
    for (const delivery of rig.deliveries(attempt.id)) expect((await rig.message(delivery)).claim).toBeUndefined();

    rig.simulator.clear(attempt.id, "succeeded");
    expect((await rig.payment(attempt)).paidAt).toBe(rig.clock.now());
  });

  test("needs a person if it proves unsettled after it was counted", async () => {
    const rig = rigWith({ payer: "bank" });
    const { attempt } = await rig.paid();
    rewrite(rig, "PaymentReceived", "PaymentUnsettled");
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      payments: [],
      oddities: [expect.stringMatching(/never arrived/)],
    });
  });

  test("that Stitch can't confirm is not money by default", async () => {
    const rig = rigWith({ payer: "bank", intermediaryAccount: false }, { trustUnconfirmedBankPayments: undefined });
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id);
    const oddities = [expect.stringMatching(/trustUnconfirmedBankPayments/)];
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", payments: [], oddities });
  });

  test("is listed on the day that it arrives", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { outcome: "slow" });
    rig.clock.advance(6 * DAY);
    rig.simulator.clear(attempt.id, "succeeded");
    const list = (day: number) =>
      allPages(rig.adapter.listActivity?.({ from: START + day * DAY, to: START + (day + 1) * DAY }, rig.io));
    expect(await list(0)).toEqual([]);
    expect(await list(6)).toMatchObject([{ claim: { kind: "payment", reference: attempt.checkoutId } }]);
  });
});

describe("look-ups", () => {
  test.each([
    ["RequestCompleted", "RequestManuallyCompleted", "closed", /No payment exists/],
    ["RequestCompleted", "RequestCompletedLater", "open", /unknown status/],
    ["PaymentReceived", "PaymentHeld", "processing", /unknown status/],
  ])("%s as %s is %s, with an oddity and no money", async (from, to, state, oddity) => {
    const rig = rigWith({ payer: "bank" });
    const { attempt } = await rig.paid();
    rewrite(rig, from, to);
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      state,
      payments: [],
      oddities: [expect.stringMatching(oddity)],
    });
  });

  test("an abandoned page expires at Stitch", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.clock.advance(HOUR);
    expect(rig.simulator.pay(attempt.id)).toBeNull();
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "closed", payable: false });
  });

  test("null beside errors is not 'not found'", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    answerWith(rig, { data: { node: null }, errors: [{ message: "Later", extensions: { code: "RESULT_PENDING" } }] });
    await rig.fails(rig.lookUp(attempt), "unavailable");
  });

  test("the ordinary one is one call, and gives the card", async () => {
    const rig = rigWith();
    const { attempt } = await rig.paid();
    const before = rig.simulator.calls.length;
    expect((await rig.payment(attempt, false)).method).toEqual({ type: "card", brand: "visa", last4: "8592" });
    expect(rig.simulator.calls.length - before).toBe(1);
  });

  test.each([false, true])("every event and id leads to the one payment, saveCard %s", async (saveCard) => {
    const rig = rigWith();
    const paid = await rig.paid({ saveCard });
    const { attempt, payment } = paid;
    await refund(rig, paid);
    const messages = await Promise.all(rig.deliveries(attempt.id).map((delivery) => rig.message(delivery)));
    expect(messages.map(({ claim }) => claim?.kind)).toEqual([saveCard ? undefined : "payment", "payment", "refund"]);
    const ids = [
      { attemptId: attempt.id },
      { checkoutId: attempt.checkoutId },
      { paymentReference: payment.reference },
    ];
    for (const subject of [...ids, ...messages.map((message) => message.subject ?? {})]) {
      expect(await afterRestore(rig, subject)).toMatchObject({
        attemptId: attempt.id,
        checkoutId: attempt.checkoutId,
        payments: [{ reference: payment.reference, refunds: [{ amountMinor: 100 }] }],
      });
    }
  });

  test("a saved card's charge is found by its attempt id alone", async () => {
    const rig = rigWith();
    const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
    const charged = await send();
    expect(await afterRestore(rig, { attemptId: attempt.id })).toMatchObject({ payments: charged?.payments });
  });

  test("all the money under one reference counts", async () => {
    const rig = rigWith();
    const { attempt } = await rig.paid();
    rig.simulator.payElsewhere({ amountMinor: 700, currency: "ZAR", attemptId: attempt.id });
    await rig.open({ attemptId: attempt.id });
    const snapshot = await afterRestore(rig, { attemptId: attempt.id });
    expect(snapshot?.state).toBe("succeeded");
    expect(snapshot?.payments.map(({ amountMinor }) => amountMinor)).toEqual([700, AMOUNT_MINOR]);
  });

  test("the transaction that tests a card is no payment, whatever its sum", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open({ saveCard: true, amountMinor: 0 });
    rig.simulator.pay(attempt.id);
    rewrite(rig, '"quantity":"0"', '"quantity":"1"');
    expect(await rig.snapshotOf(attempt)).toMatchObject({
      state: "succeeded",
      payments: [],
      card: { expiryYear: 2035 },
    });
  });
});

describe("refunds", () => {
  test("where a page's transaction can't be searched for, ours are found and others need their webhook", async () => {
    const rig = rigWith({ showsHostedTransactions: false });
    const paid = await rig.paid();
    await refund(rig, paid, "refund-1");
    const byHand = rig.simulator.refund(paid.payment.reference, 300);
    expect((await rig.payment(paid.attempt)).refunds).toMatchObject([{ operationId: "refund-1" }]);
    const { subject } = await rig.message(present(rig.deliveries(paid.attempt.id).at(-1), "webhook"));
    const refunds = (await afterRestore(rig, subject ?? {}))?.payments[0]?.refunds;
    expect(refunds).toMatchObject([{ operationId: "refund-1" }, { reference: byHand, operationId: null }]);
  });

  test.each(["card", "bank"] as const)("a used nonce is not taken for a refusal: %s", async (payer) => {
    const rig = rigWith({ payer });
    const paid = await rig.paid();
    await refund(rig, paid, "refund-1");
    await rig.fails(refund(rig, paid, "refund-1"), "unavailable");
    expect(rig.simulator.books()[0]?.refunds).toHaveLength(1);
  });

  test.each(["BAD_USER_INPUT", "FORBIDDEN"])("%s on a field of the result is not a refusal", async (code) => {
    const rig = rigWith();
    const paid = await rig.paid();
    answerWith(rig, { data: null, errors: [{ message: "No", path: ["result", "state"], extensions: { code } }] });
    await rig.fails(refund(rig, paid), "unavailable");
  });

  test("a wallet payment counts, and its refund is refused unsent", async () => {
    const rig = rigWith();
    rewrite(rig, "CardPayer", "WalletPayer");
    const paid = await rig.paid();
    await rig.fails(refund(rig, paid), "rejected");
    expect(rig.simulator.calls.map(({ kind }) => kind)).not.toContain("money");
  });

  test("a paused one is pending, and asks for the float to be topped up", async () => {
    const rig = rigWith({ payer: "bank" });
    const paid = await rig.paid();
    await refund(rig, paid);
    rewrite(rig, "RefundCompleted", "RefundPaused");
    const payments = [{ refunds: [{ status: "pending" }] }];
    expect(await rig.snapshotOf(paid.attempt)).toMatchObject({ payments, oddities: [expect.stringMatching(/float/)] });
  });
});

describe("tokens", () => {
  const signIns = (rig: Rig) => rig.simulator.calls.filter(({ path }) => path === "/connect/token").length;

  test("one is shared, and renewed when it expires or is refused", async () => {
    const rig = rigWith();
    await Promise.all([1, 2, 3].map(() => rig.adapter.identify(rig.io)));
    expect(signIns(rig)).toBe(1);
    rig.clock.advance(HOUR - 1000);
    await rig.adapter.identify(rig.io);
    expect(signIns(rig)).toBe(2);
    const faults = ["unauthorized" as const];
    rig.simulator.faults.api = () => faults.pop();
    await rig.adapter.identify(rig.io);
    expect(signIns(rig)).toBe(3);
  });

  test("a sign-in that fails before a refund says that nothing was sent", async () => {
    const rig = rigWith();
    const paid = await rig.paid();
    rig.clock.advance(HOUR);
    rig.simulator.faults.api = () => "error";
    await rig.fails(refund(rig, paid), "throttled");
  });

  test("errors repeat neither the token nor the secret", async () => {
    const rig = rigWith();
    await rig.adapter.identify(rig.io);
    rig.intercept = ({ headers }) => {
      const errors = [{ message: `${headers?.authorization} ${rig.adapter.secrets[0]}` }];
      return { status: 200, headers: {}, body: JSON.stringify({ errors }) };
    };
    await expect(rig.adapter.identify(rig.io)).rejects.toThrow(/Bearer \[token\] \[client secret\]$/);
  });
});

describe("sums", () => {
  test("are in rand", () => {
    expect(moneyInput({ amountMinor: 20_345, currency: "ZAR" })).toEqual({ quantity: "203.45", currency: "ZAR" });
    expect(money.parse({ quantity: "1", currency: "ZAR" }).amountMinor).toBe(100);
    for (const quantity of ["1.005", "-1", "", "1e3", 1e21, null]) {
      expect(money.safeParse({ quantity, currency: "ZAR" }).success).toBe(false);
    }
  });

  test("come back exactly, as text or as a number", async () => {
    const property = fc.property(fc.integer({ min: 0, max: 999_999_999_999 }), (amountMinor) => {
      const { quantity, currency } = moneyInput({ amountMinor, currency: "ZAR" });
      for (const each of [quantity, Number(quantity), String(Number(quantity))]) {
        expect(money.parse({ quantity: each, currency })).toEqual({ amountMinor, currency });
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("settings", () => {
  const least = { clientId: "test-1", clientSecret: "hush-hush", webhookSecret: `whsec_${"A".repeat(32)}` };

  test("three are enough, for cards with none saved", async () => {
    expect(stitch(least)).toMatchObject({ mode: "test" });
    expect(stitch(least).cards).toBeUndefined();
    expect(stitch({ ...least, clientId: "live-1" }).mode).toBe("live");
    const rig = rigWith({ payer: "bank" }, { beneficiary: undefined, savedCards: undefined });
    expect((await rig.paid({ reference: "Ordre nº 2027/000000000000001" })).payment.method?.type).toBe("card");
  });

  test.each([
    ["webhookSecret", { webhookSecret: "whsec_not base64, not at all" }],
    ["mode", { mode: "live" }],
    ["methods", { methods: ["bank"] }],
    ["currencies", { currencies: ["USD"] }],
    ["merchantId", { merchantId: "m", beneficiary: { name: "Shop", bankId: "fnb", accountNumber: "1" } }],
  ])("a wrong %s is named", (field, change) => {
    expect(() => stitch({ ...least, ...change } as StitchSettings)).toThrow(field);
  });
});
