import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { reserve } from "../../../kit/conformance/reservations.ts";
import { AMOUNT_MINOR, PART_MINOR, present, Rig } from "../../../kit/conformance/rig.ts";
import { type NetworkRequest, systemNetwork } from "../../../platform/network.ts";
import { DAY, HOUR } from "../../../platform/time.ts";
import type { PaymentSnapshot } from "../../contract/snapshot.ts";
import { klarna } from "./index.ts";
import { type KlarnaQuirks, klarnaSimulator } from "./simulator/index.ts";

const subject = (quirks: Partial<KlarnaQuirks> = {}) => ({
  adapter: klarna,
  simulator: (options: object) => klarnaSimulator({ ...options, quirks }),
});
const newRig = () => new Rig(subject());
const stranger = { attempt: null, thorough: false, deliveries: async () => [] };
const moneyCalls = (rig: Rig) =>
  rig.simulator.calls.filter(({ kind }) => kind === "money").map(({ path }) => path.split("/").at(-1));

function refund(rig: Rig, payment: PaymentSnapshot | undefined, amountMinor: number, operationId = rig.newId()) {
  const { reference: paymentReference, details: paymentDetails = {}, currency } = present(payment, "payment");
  const request = { operationId, paymentReference, paymentDetails, amountMinor, currency, reason: null };
  return present(rig.adapter.refunds, "refunds").send(request, rig.io);
}

describe("conformance, if Klarna behaves the other way", () => {
  const checks = conformanceChecks(
    subject({
      releasedStatus: "PART_CAPTURED",
      keepsErrors: false,
      pageErrorBodies: true,
      signedSettlements: true,
      pageSizeMax: 2,
    }),
  );
  for (const { name, run } of checks) it(name, run);
});

describe("sessions", () => {
  it("keep the order id, so that the order outlives its session at one call a look-up", async () => {
    const rig = newRig();
    const { attempt, capture } = await reserve(rig);
    const orderId = rig.simulator.reservation(attempt.id)?.reference;
    expect(attempt.details.orderId).toBe(orderId);
    rig.clock.advance(3 * DAY);
    await capture(PART_MINOR)();
    const before = rig.simulator.calls.length;
    expect(await rig.payment(attempt, false)).toMatchObject({ details: { orderId }, method: { type: "pay_later" } });
    expect(rig.simulator.calls.length - before).toBe(1);
    expect([rig.adapter.verify, rig.simulator.webhooks.raised]).toEqual([undefined, []]);
  });

  it("keep the order id when the order doesn't show yet", async () => {
    const rig = newRig();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id);
    const missing = { status: 404, headers: {}, body: '{"error_code":"NO_SUCH_ORDER"}' };
    rig.intercept = ({ url }) => (url.includes("/orders/") ? missing : undefined);
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", payable: false });
    rig.intercept = undefined;
    rig.clock.advance(47 * HOUR);
    expect((await rig.snapshotOf(attempt)).reservation?.status).toBe("held");
  });

  it("ask for a person if they expire unseen, but not if they were seen closed", async () => {
    const rig = newRig();
    const [unseen, closed] = [(await rig.open()).attempt, (await rig.open()).attempt];
    rig.simulator.pay(unseen.id);
    await rig.adapter.checkouts.close?.(closed, rig.io);
    await rig.snapshotOf(closed);
    rig.clock.advance(47 * HOUR);
    await rig.adapter.checkouts.close?.(unseen, rig.io);
    expect(await rig.snapshotOf(unseen)).toMatchObject({
      state: "closed",
      oddities: [expect.stringContaining(unseen.id)],
    });
    expect(await rig.snapshotOf(closed)).not.toHaveProperty("oddities");
  });

  it("lead to the order after a restore, as does a payment's reference, but an attempt id can't", async () => {
    const rig = newRig();
    const { attempt, payment } = await rig.paid();
    for (const id of [{ checkoutId: attempt.checkoutId ?? "" }, { paymentReference: payment.reference }]) {
      const snapshot = await rig.adapter.lookUp({ ...stranger, ...id }, rig.io);
      expect(snapshot).toMatchObject({ attemptId: attempt.id, payments: [payment] });
    }
    expect(await rig.adapter.lookUp({ ...stranger, attemptId: attempt.id }, rig.io)).toBeNull();
  });

  it("take any text, and a discount", async () => {
    const rig = newRig();
    const text = fc.string({ unit: "binary", maxLength: 300, size: "max" });
    const property = fc.asyncProperty(text, async (name) => {
      const lines = [
        { name, quantity: 1, unitAmountMinor: AMOUNT_MINOR + 100 },
        { name: "Voucher", quantity: 1, unitAmountMinor: -100 },
      ];
      expect((await rig.paid({ description: name, reference: name, lines })).payment.amountMinor).toBe(AMOUNT_MINOR);
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it("are paid on the simulator's page and captured, over HTTP", async () => {
    const rig = newRig();
    await rig.simulator.listen({ manualWebhooks: true });
    try {
      const io = { now: rig.clock.now, request: (request: NetworkRequest) => systemNetwork(request, 5000) };
      Object.assign(rig, { io, adapter: klarna(rig.simulator.settings as never) });
      const { attempt, checkout } = await rig.open();
      const { url } = checkout.action as { url: string };
      expect((await io.request({ method: "POST", url, body: "outcome=declined" })).status).toBe(303);
      expect(await refund(rig, (await rig.pay(attempt)).payment, 100)).toMatchObject({ status: "succeeded" });
    } finally {
      await rig.simulator.close();
    }
  });
});

describe("reservations", () => {
  it("exist only once Klarna accepts the risk, and a rejected order is never captured", async () => {
    const rig = newRig();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { outcome: "slow" });
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "processing", reservation: undefined });
    rig.simulator.clear(attempt.id, "failed");
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "failed", payable: false, reservation: undefined });
    const held = { attempt, reservationReference: String(attempt.details.orderId), capturedMinor: 0 };
    const request = { ...held, operationId: rig.newId(), amountMinor: 1, currency: "EUR" };
    await rig.fails(present(rig.adapter.reservations, "reservations").capture(request, rig.io), "rejected");
    rig.simulator.capture(attempt.id, 1);
    expect((await rig.snapshotOf(attempt)).oddities).toEqual([expect.stringMatching(/risk of fraud/)]);
  });

  it("show the sum that was reserved, not the sum that was asked for", async () => {
    const rig = newRig();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { amountMinor: 7, currency: "SEK" });
    expect((await rig.snapshotOf(attempt)).reservation).toMatchObject({ amountMinor: 7, currency: "SEK" });
  });

  it.each([
    [0, ["cancel"]],
    [PART_MINOR, ["release-remaining-authorization"]],
    [AMOUNT_MINOR, []],
  ])("end by %i captured in the portal: %j", async (capturedMinor, calls) => {
    const rig = newRig();
    const { attempt, release } = await reserve(rig);
    rig.simulator.capture(attempt.id, capturedMinor);
    await release(0)();
    expect(moneyCalls(rig)).toEqual(calls);
    expect(rig.simulator.reservation(attempt.id)).toMatchObject({ status: "ended", capturedMinor });
  });

  it("are released on a second try, when staff capture just before our cancel", async () => {
    const rig = newRig();
    const { attempt, release } = await reserve(rig);
    const send = release(0);
    rig.intercept = ({ url }) => void (url.endsWith("/cancel") && rig.simulator.capture(attempt.id, PART_MINOR));
    await rig.fails(send(), "unavailable");
    await send();
    expect(rig.simulator.reservation(attempt.id)?.releasedMinor).toBe(AMOUNT_MINOR - PART_MINOR);
  });

  it("keep earlier captures when they lapse", async () => {
    const rig = newRig();
    const { attempt, capture } = await reserve(rig);
    await capture(PART_MINOR)();
    rig.clock.advance(28 * DAY);
    const payments = [{ amountMinor: PART_MINOR, refunds: [] }];
    expect(await rig.snapshotOf(attempt)).toMatchObject({ reservation: { status: "lapsed" }, payments });
  });

  it("are captured and refunded once: by the key while reads lag, and by our id after the key has expired", async () => {
    const rig = newRig();
    const { attempt, capture } = await reserve(rig);
    const thrice = async (send: () => Promise<unknown>) => {
      rig.clock.advance(HOUR);
      rig.simulator.faults.lagMs = 1000;
      await send();
      await send();
      rig.clock.advance(2 * DAY);
      await send();
    };
    await thrice(capture(PART_MINOR));
    const payment = await rig.payment(attempt);
    expect(payment.operationId).toMatch(/^conf01-/);
    await thrice(() => refund(rig, payment, 100, "refund-1"));
    expect(moneyCalls(rig)).toEqual(["captures", "captures", "refunds", "refunds"]);
    expect(rig.simulator.books()).toMatchObject([{ refunds: [{ operationId: "refund-1" }] }]);
  });
});

describe("refunds", () => {
  it("repeat their capture's line reference, by which Klarna finds the buyer's invoice", async () => {
    const rig = newRig();
    const { attempt, capture } = await reserve(rig);
    const references: string[] = [];
    rig.intercept = ({ body }) => void (body && references.push(JSON.parse(body).order_lines[0].reference));
    await capture(PART_MINOR)();
    const payment = await rig.payment(attempt);
    await refund(rig, payment, 1);
    expect(references).toEqual([payment.operationId, payment.operationId]);
  });

  it("are refused for a capture that staff have refunded, though the order has more", async () => {
    const rig = newRig();
    const { attempt, capture } = await reserve(rig);
    await capture(PART_MINOR)();
    await capture(PART_MINOR, PART_MINOR)();
    const [, second] = (await rig.snapshotOf(attempt)).payments;
    rig.simulator.refund(second?.reference ?? "", PART_MINOR);
    await rig.fails(refund(rig, second, 1), "rejected");
    expect((await rig.snapshotOf(attempt)).payments.map(({ refunds }) => refunds?.length)).toEqual([0, 1]);
  });

  it("never move between captures, and match Klarna's books, whatever we and staff do", async () => {
    const kind = fc.constantFrom("capture", "staff capture", "refund", "staff refund");
    const step = fc.record({ kind, amountMinor: fc.integer({ min: 1, max: 4000 }), pick: fc.nat(), waitMs: fc.nat(1) });
    const told = (payments: Pick<PaymentSnapshot, "reference" | "refunds">[]) =>
      payments.flatMap(({ reference, refunds = [] }) =>
        refunds.map((each) => `${reference} ${each.reference} ${each.operationId} ${each.amountMinor}`),
      );
    const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 12 }), async (steps) => {
      const rig = newRig();
      const { attempt, capture } = await reserve(rig);
      let payments: PaymentSnapshot[] = [];
      for (const { kind, amountMinor, pick, waitMs } of steps) {
        rig.clock.advance(waitMs);
        const payment = payments[pick % payments.length];
        if (kind === "capture" || !payment) await capture(amountMinor)();
        else if (kind === "staff capture") rig.simulator.capture(attempt.id, amountMinor);
        else if (kind === "staff refund") rig.simulator.refund(payment.reference, amountMinor);
        else await refund(rig, payment, amountMinor).catch((error) => expect(error.kind).toBe("rejected"));
        const snapshot = await rig.snapshotOf(attempt);
        expect(told(snapshot.payments)).toEqual(expect.arrayContaining(told(payments)));
        expect(snapshot.oddities).toEqual([]);
        payments = snapshot.payments;
      }
      expect(told(payments)).toEqual(told(rig.simulator.books()));
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
