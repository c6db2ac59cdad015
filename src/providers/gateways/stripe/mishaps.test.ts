import { readFileSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { reserve } from "../../../kit/conformance/reservations.ts";
import { AMOUNT_MINOR, allPages, PART_MINOR, Rig } from "../../../kit/conformance/rig.ts";
import { HOUR } from "../../../platform/time.ts";
import { UnknownCustomer } from "../../contract/provider-error.ts";
import { stripe } from "./index.ts";
import { type StripeSimulator, stripeSimulator } from "./simulator/index.ts";

let rig: Rig;
let simulator: StripeSimulator;

beforeEach(() => {
  rig = new Rig({ adapter: stripe, simulator: stripeSimulator });
  simulator = rig.simulator as StripeSimulator;
});

const today = () => ({ from: rig.clock.now() - HOUR, to: rig.clock.now() + HOUR });
const activity = (adapter = rig.adapter) => allPages(adapter.listActivity(today(), rig.io));

test.each([
  ["payment", {}],
  ["hold", { reserve: true }],
  ["card setup", { saveCard: true, amountMinor: 0 }],
])("a hosted %s opens where Managed Payments is on, and only because it opts out", async (_purpose, choices) => {
  await rig.open(choices);
  rig.intercept = (request) =>
    simulator.handle({ ...request, body: request.body.replace("managed_payments", "custom_text") });
  await expect(rig.open(choices)).rejects.toThrow(/Managed Payments/);
});

test("what an older API version lists as a refund after a partial capture is a release", async () => {
  simulator.quirks.releasesAsRefunds = true;
  const { attempt, capture } = await reserve(rig);
  await capture(PART_MINOR)();
  const payment = await rig.payment(attempt, false);
  const fee = { amountMinor: simulator.books()[0].feeMinor };
  expect(payment).toMatchObject({ amountMinor: PART_MINOR, refunds: [], fee });
  expect((await activity()).map(({ claim }) => claim.kind)).toEqual(["payment"]);
  const messages = await Promise.all(rig.deliveries(attempt.id).map((delivery) => rig.message(delivery)));
  expect(messages.filter(({ claim }) => claim?.kind === "refund")).toEqual([]);

  const reference = simulator.refund(payment.reference, PART_MINOR);
  expect((await rig.payment(attempt, false)).refunds).toMatchObject([{ reference, amountMinor: PART_MINOR }]);
});

test.each(["widget", "hosted"] as const)("a %s checkout's voucher outlives closing, and can be paid", async (kind) => {
  simulator.quirks.slowMethod = "voucher";
  const { attempt } = await rig.open({ kind });
  simulator.pay(attempt.id, { outcome: "slow" });
  await rig.adapter.checkouts.close(attempt, rig.io);
  expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", payable: false });
  simulator.clear(attempt.id, "succeeded");
  expect(await rig.payment(attempt)).toMatchObject({ amountMinor: AMOUNT_MINOR, method: { type: "boleto" } });
});

describe("saved cards", () => {
  test("cards differ, unless the same number is typed in", async () => {
    const fingerprint = async () => {
      const { attempt } = await rig.open({ kind: "widget", saveCard: true });
      simulator.pay(attempt.id);
      return (await rig.snapshotOf(attempt)).card.fingerprint;
    };
    expect(await fingerprint()).not.toBe(await fingerprint());
    simulator.quirks.cardNumber = "5555555555554444";
    expect(await fingerprint()).toBe(await fingerprint());
  });

  test("a cancelled mandate is final, and its text for developers is not for the buyer", async () => {
    const { attempt, send } = await prepareCharge(rig, await saveCard(rig));
    simulator.quirks.finalDecline = "mandate_canceled";
    simulator.cardOutcome = "declined_for_good";
    const declines = [{ retry: "never", message: "The payment was declined." }];
    expect(await send()).toMatchObject({ state: "failed", declines });
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "failed", declines });
  });

  test.each(["before", "after"])("a card detached %s its charge is prepared is unusable", async (when) => {
    const card = await saveCard(rig);
    if (when === "before") await rig.adapter.cards.remove(card, rig.io);
    const charging = prepareCharge(rig, card).then(async ({ send }) => {
      await rig.adapter.cards.remove(card, rig.io);
      return send();
    });
    await expect(charging).rejects.toMatchObject({ kind: "unusable_card" });
  });

  test.each(["hosted", "widget"] as const)("a %s checkout says when its customer was deleted", async (kind) => {
    const ada = { id: "ada", email: "ada@example.com" };
    const providerId = await rig.adapter.cards.createCustomer({ key: "k", ...ada }, rig.io);
    simulator.deleteCustomer(ada.email);
    const opening = rig.open({ kind, saveCard: true, customer: { ...ada, providerId } });
    await expect(opening).rejects.toBeInstanceOf(UnknownCustomer);
  });
});

describe("disputes", () => {
  const disputeOf = async (attempt) => (await rig.payment(attempt, false)).disputes[0];

  test("an inquiry takes nothing until it becomes a chargeback", async () => {
    const { attempt, payment } = await rig.paid();
    const reference = simulator.inquire(payment.reference);
    expect(await disputeOf(attempt)).toMatchObject({ status: "open", inquiry: true, withdrawnMinor: 0 });
    simulator.escalateDispute(reference);
    expect(await disputeOf(attempt)).toMatchObject({ status: "open", inquiry: false, withdrawnMinor: AMOUNT_MINOR });
  });

  test("one that is settled in another currency takes its whole sum, and a win gives it all back", async () => {
    simulator.quirks.convertsDisputes = true;
    const { attempt, payment } = await rig.paid();
    const reference = simulator.dispute(payment.reference);
    simulator.settleDispute(reference, "lost");
    expect(await disputeOf(attempt)).toMatchObject({ withdrawnMinor: AMOUNT_MINOR, fee: { currency: "GBP" } });
    simulator.settleDispute(reference, "won");
    expect(await disputeOf(attempt)).toMatchObject({ withdrawnMinor: 0 });
  });
});

describe("a restricted key", () => {
  const page = readFileSync(new URL("../../../../docs/providers/stripe.md", import.meta.url), "utf8");
  const documented = Object.fromEntries(
    page.matchAll(/`rak_(\w+)_(read|write)`/g).map(([, permission, level]) => [permission, level]),
  );

  async function useEverything(permissions) {
    const secretKey = simulator.restrictedKey(permissions);
    rig.intercept = (request) =>
      simulator.handle({ ...request, headers: { ...request.headers, authorization: `Bearer ${secretKey}` } });
    await rig.adapter.identify(rig.io);
    const { attempt, payment } = await rig.paid();
    const refund = { operationId: "r1", amountMinor: PART_MINOR, currency: "USD", reason: null, paymentDetails: {} };
    await rig.adapter.refunds.send({ ...refund, paymentReference: payment.reference }, rig.io);
    await rig.snapshotOf(attempt, true);
    await rig.open({ kind: "widget", saveCard: true, amountMinor: 0 });
    const card = await saveCard(rig);
    await (await prepareCharge(rig, card)).send();
    await rig.adapter.cards.remove(card, rig.io);
    await allPages(rig.adapter.listSnapshots(today(), rig.io));
    return activity();
  }

  test("made as the manual says does everything", async () => {
    expect(await useEverything(documented)).toHaveLength(simulator.books().length + 1);
  });

  test("that can't read the sources of balance transactions is refused by that name", async () => {
    await expect(useEverything({ ...documented, balance_transaction_source: undefined })).rejects.toMatchObject({
      kind: "credentials",
      message: expect.stringContaining("rak_balance_transaction_source_read"),
    });
  });
});
