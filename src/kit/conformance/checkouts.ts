import assert from "node:assert/strict";
import { DAY } from "../../platform/time.ts";
import { AMOUNT_MINOR, assertHas, PART_MINOR, type Rig, type Rule } from "./rig.ts";
import { assertUnpaid, LINES } from "./stand-in.ts";

async function paysAndBinds(rig: Rig, kind: "hosted" | "widget"): Promise<void> {
  const { attempt, checkout } = await rig.open({ kind });
  assert.equal(checkout.action.kind === "widget", kind === "widget");
  const before = await rig.lookUp(attempt);
  assertUnpaid(before);
  if (before) assertHas(before, { state: "open", payable: true });

  const { payment } = await rig.pay(attempt);
  const [booked] = rig.simulator.books();
  assertHas(payment, { reference: booked?.reference, amountMinor: AMOUNT_MINOR, currency: rig.simulator.currency });
  const after = await rig.snapshotOf(attempt);
  assertHas(after, { attemptId: attempt.id, state: "succeeded", payable: false });
  assert.ok(after.mode === null || after.mode === rig.adapter.mode);
  if (attempt.checkoutId) assert.equal(after.checkoutId, attempt.checkoutId);
  assert.deepEqual(after.oddities ?? [], []);
  rig.assertNoSecret(JSON.stringify(after));
}

export const checkoutRules: Rule[] = [
  {
    name: "declares itself, and takes its provider's currency",
    async run({ adapter, simulator, io }) {
      assert.equal(adapter.provider, simulator.provider);
      assert.ok(adapter.label && adapter.requestsPerSecond > 0);
      assert.ok(adapter.secrets.length > 0 && adapter.secrets.every(Boolean));
      assert.equal(adapter.refuses({ amountMinor: AMOUNT_MINOR, currency: simulator.currency }), null);
      assert.equal(await adapter.identify(io), await adapter.identify(io));
    },
  },
  {
    name: "keeps to the currencies that the account names",
    async run({ subject, settings, simulator }) {
      const adapter = subject.adapter({ ...settings, currencies: [simulator.currency] } as never);
      const currency = simulator.currency === "USD" ? "EUR" : "USD";
      assert.match(adapter.refuses({ amountMinor: AMOUNT_MINOR, currency }) ?? "", /\w/);
    },
  },
  {
    name: "refuses a setting that it doesn't know, by name",
    async run(rig) {
      const make = (): unknown => rig.subject.adapter({ ...rig.settings, secretKye: rig.adapter.secrets[0] } as never);
      assert.throws(make, (error: Error) => {
        rig.assertNoSecret(error.message);
        return error.message.includes("secretKye");
      });
    },
  },
  { name: "a paid checkout is bound by our attempt id", run: (rig) => paysAndBinds(rig, "hosted") },
  {
    name: "a paid widget is bound by our attempt id",
    applies: (adapter) => adapter.checkouts.widget,
    run: (rig) => paysAndBinds(rig, "widget"),
  },
  {
    name: "takes an order with lines",
    async run(rig) {
      assert.equal((await rig.paid({ lines: LINES })).payment.amountMinor, AMOUNT_MINOR);
    },
  },
  {
    name: "never copies the attempt id from the query",
    async run(rig) {
      const { attempt, payment } = await rig.paid();
      const other = { ...attempt, id: rig.newId() };
      const snapshot = await rig.lookUp(other, { paymentReference: payment.reference });
      assert.notEqual(snapshot?.attemptId, other.id);
    },
  },
  {
    name: "reports the sum that was taken, not the sum that was asked for",
    applies: (adapter) => adapter.reservations?.when !== "always",
    async run(rig) {
      const { attempt } = await rig.open();
      rig.simulator.pay(attempt.id, { amountMinor: PART_MINOR });
      assert.equal((await rig.payment(attempt)).amountMinor, PART_MINOR);
    },
  },
  {
    name: "gives the fee",
    applies: (adapter) => adapter.reportsFees,
    async run(rig) {
      const { attempt } = await rig.paid();
      rig.clock.advance(7 * DAY);
      assert.equal((await rig.payment(attempt)).fee?.amountMinor, rig.simulator.books()[0]?.feeMinor);
    },
  },
  {
    name: "a checkout that the provider never saw is null",
    async run(rig) {
      const { attempt } = await rig.open();
      const id = rig.newId();
      const checkoutId = attempt.checkoutId?.replace(attempt.id, id).replace(/.{4}$/, "9999") ?? null;
      assert.equal(await rig.lookUp({ ...attempt, id, checkoutId, details: {} }), null);
    },
  },
  {
    name: "a decline is no payment, and a later success still counts",
    async run(rig) {
      const { attempt } = await rig.open();
      rig.simulator.pay(attempt.id, { outcome: "declined" });
      const snapshot = await rig.lookUp(attempt, { thorough: true });
      assertUnpaid(snapshot);
      // Some providers never tell of a decline.
      if (snapshot?.state === "failed") {
        assert.equal(snapshot.declines?.length, 1);
        assert.ok(snapshot.declines[0]?.message);
        assert.equal((await rig.snapshotOf(attempt)).declines?.[0]?.reference, snapshot.declines[0].reference);
      }
      if (snapshot?.payable === false) assert.equal(rig.simulator.pay(attempt.id), null);
      else assert.equal((await rig.pay(attempt)).payment.amountMinor, AMOUNT_MINOR);
    },
  },
  ...(["succeeded", "failed"] as const).map(
    (outcome): Rule => ({
      name: `slow money, where the provider has any, counts only if it clears: ${outcome}`,
      async run(rig) {
        const { attempt } = await rig.open();
        const result = rig.simulator.pay(attempt.id, { outcome: "slow" });
        if (!result || result.paymentReference) return;
        const waiting = await rig.lookUp(attempt);
        assertUnpaid(waiting);
        if (waiting) assert.equal(waiting.state, "processing");
        rig.simulator.clear(attempt.id, outcome);
        const cleared = await rig.lookUp(attempt);
        if (outcome === "succeeded")
          assert.ok(cleared?.state === "succeeded" || cleared?.reservation?.status === "held");
        else {
          assertUnpaid(cleared);
          assert.notEqual(cleared?.state, "processing");
        }
      },
    }),
  ),
  {
    name: "a closed checkout can't be paid, and closing twice is quiet",
    applies: (adapter) => adapter.checkouts.close,
    async run(rig) {
      const { attempt } = await rig.open();
      await rig.adapter.checkouts.close?.(attempt, rig.io);
      await rig.adapter.checkouts.close?.(attempt, rig.io);
      assertHas(await rig.snapshotOf(attempt), { state: "closed", payable: false, payments: [] });
      if (rig.adapter.checkouts.watchAfterCloseMs === 0) assert.equal(rig.simulator.pay(attempt.id), null);
    },
  },
  {
    name: "closing too late is quiet, and leaves the payment",
    applies: (adapter) => adapter.checkouts.close,
    async run(rig) {
      const { attempt, payment } = await rig.paid();
      await rig.adapter.checkouts.close?.(attempt, rig.io);
      assert.equal((await rig.payment(attempt)).reference, payment.reference);
    },
  },
];
